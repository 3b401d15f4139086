"""Text as arrays: ragged rows of code points, normalising, and n-grams."""
