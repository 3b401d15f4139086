"""`glyph inspect`: the analyses of the first paper's section 4."""
