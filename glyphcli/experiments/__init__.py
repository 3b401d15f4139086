"""`glyph compare`: from an experiment file to runs, and from runs to a table."""
