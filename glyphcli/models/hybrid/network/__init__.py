"""The member that `--network` adds: a wide CNN on glyph codes, plus a learned residual for each character."""
