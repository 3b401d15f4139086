"""The member for a list with about one row a label, such as names: the entry that a text aligns with best."""
