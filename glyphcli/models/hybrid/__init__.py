"""The recommended model: look-alike reading, then a linear n-gram model, then a glyph CNN where that is unsure."""
