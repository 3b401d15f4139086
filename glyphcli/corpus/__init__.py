"""Reading labelled files, label trees, splits, and text as arrays."""
