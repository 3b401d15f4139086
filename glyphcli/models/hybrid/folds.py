"""Which training rows are scored by models that did not see them, to tune, blend and calibrate on."""

import math

import numpy as np

from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.split import validation_folds

_FOLDS = 5
# Folds are added until so many rows, or rows × classes, are scored, or so many characters are trained on.
_ROWS, _SCORES, _CHARACTERS = 6_000, 3_000_000, 12_000_000


def fold_masks(rows: Corpus, classes: int, seed: int) -> list[np.ndarray]:
    """Masks that do not overlap. They are empty if no label has a row to spare."""
    wanted = min(_ROWS, _SCORES / classes) / len(rows)
    count = min(math.ceil(wanted * _FOLDS), _CHARACTERS // sum(map(len, rows.texts)), _FOLDS)
    return validation_folds(rows, min(1 / _FOLDS, wanted), seed, max(count, 1))
