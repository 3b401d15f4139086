"""Disguised and variant text, respelled as the training text would have it. Nothing here knows of labels."""
