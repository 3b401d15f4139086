"""Honest opinions of the very texts whose labels were guessed, which are what users go on to predict.

The n-grams have learnt each guess by heart, and would be some 15 points too sure of it. So the model keeps, under a
hash of each such text, the opinion of n-grams that were fitted without it.
"""

import numpy as np

from glyphcli.artifacts import Part
from glyphcli.compiled import kernel
from glyphcli.models.hybrid.member import Opinion
from glyphcli.text.ragged import Ragged, rows_of


class Guessed:
    def __init__(self, part: Part) -> None:
        self._keys, self._logits, self._familiarity = (part.arrays[name] for name in ("keys", "logits", "familiarity"))

    @staticmethod
    def part(keys: np.ndarray, opinion: Opinion) -> Part:
        assert opinion.familiarity is not None
        ascending, rows = np.unique(keys, return_index=True)
        logits, familiarity = (each[rows].astype(np.float16) for each in (opinion.logits, opinion.familiarity))
        return Part({}, {"keys": ascending, "logits": logits, "familiarity": familiarity})

    def correct(self, opinion: Opinion, meant: Ragged) -> None:
        assert opinion.familiarity is not None
        places, is_known = rows_of(self._keys, keys_of(meant))
        opinion.logits[is_known] = self._logits[places[is_known]]
        opinion.familiarity[is_known] = self._familiarity[places[is_known]]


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
