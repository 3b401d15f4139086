"""`glyph predict`: from a file, a pipe or Parquet partitions to rows of labels, or to the same table with answers."""
