"""Turning files, as people really save them, into rows."""
