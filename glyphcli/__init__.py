"""Classify Japanese, Chinese and Korean text by how its characters look."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from glyphcli.errors import GlyphError

if TYPE_CHECKING:
    from glyphcli.corpus.files.loading import read_corpus
    from glyphcli.models.estimator import GlyphClassifier
    from glyphcli.models.loading import load

__version__ = "0.3.0"
__all__ = ["GlyphClassifier", "GlyphError", "load", "read_corpus"]

# OpenMP's threads otherwise spin for milliseconds between steps, and any other busy process, as
# under `make -j`, then slows training tenfold. It is read when torch is first imported.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")

# Imported on first use, so that `glyph --help` loads neither NumPy nor scikit-learn.
_HOMES = {"GlyphClassifier": "models.estimator", "load": "models.loading", "read_corpus": "corpus.files.loading"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'glyphcli' has no attribute {name!r}")
    return getattr(import_module(f"glyphcli.{_HOMES[name]}"), name)
