"""The convolutional networks that the character, title and recommended models share."""
