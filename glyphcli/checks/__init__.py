"""`glyph check`: what was read, and what will hurt training."""
