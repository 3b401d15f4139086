"""`glyph predict`: from a file, a pipe or Parquet partitions to rows of labels."""
