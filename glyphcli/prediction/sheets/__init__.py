"""The user's own table handed back, with columns of answers added."""
