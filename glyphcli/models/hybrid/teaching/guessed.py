"""Honest opinions of the very texts whose labels were guessed, which are what users go on to predict.

The n-grams have learnt each guess by heart, and would be some 15 points too sure of it. So the model keeps, under a
hash of each such text, the opinion of n-grams that were fitted without it.
"""

from typing import NamedTuple

import numpy as np

from glyphcli.artifacts import Part
from glyphcli.compiled import kernel
from glyphcli.models.hybrid.member import Opinion
from glyphcli.text.ragged import Ragged, Rows, place_of


class Guessed(NamedTuple):
    keys: np.ndarray  # ascending
    logits: np.ndarray
    familiarity: np.ndarray

    @classmethod
    def stored(cls, part: Part) -> "Guessed":
        """Most models have no such part, and so no keys."""
        keys, rows = part.arrays.get("keys", np.zeros(0, np.uint64)), np.zeros((0, 0))
        return cls(keys, *(part.arrays.get(name, rows).astype(np.float32) for name in cls._fields[1:]))

    @staticmethod
    def part(keys: np.ndarray, opinion: Opinion) -> Part:
        assert opinion.familiarity is not None
        ascending, rows = np.unique(keys, return_index=True)
        logits, familiarity = (each[rows].astype(np.float16) for each in (opinion.logits, opinion.familiarity))
        return Part({}, {"keys": ascending, "logits": logits, "familiarity": familiarity})


@kernel
def recall(meant: Rows, guessed: Guessed, logits: np.ndarray, familiarity: np.ndarray) -> None:
    """Overwrite the opinion of each text that has one stored."""
    if not len(guessed.keys):
        return
    for row, key in enumerate(_hashes(meant[0], meant[1])):
        place = place_of(guessed.keys, key)
        for label in range(logits.shape[1] if place >= 0 else 0):
            logits[row, label] = guessed.logits[place, label]
        for measure in range(familiarity.shape[1] if place >= 0 else 0):
            familiarity[row, measure] = guessed.familiarity[place, measure]


def keys_of(texts: Ragged) -> np.ndarray:
    return _hashes(texts.values, texts.offsets)


@kernel
def _hashes(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """FNV-1a, a code point at a time."""
    keys = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(keys)):
        key = np.uint64(0xCBF29CE484222325)
        for point in points[offsets[row] : offsets[row + 1]]:
            key = (key ^ np.uint64(point)) * np.uint64(0x100000001B3)
        keys[row] = key
    return keys
