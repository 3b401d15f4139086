"""Showing why: `glyph explain`, `glyph inspect`, and the HTML report with its explained mistakes."""
