"""How alike two characters look, from their codes and shapes alone. There is no table of pairs."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.glyphs.shapes import PART_ENDS
from glyphcli.text.ragged import rows_of

# Vectors are whole numbers of at most this length. Their products are then exact in single precision, so a result
# never depends on its batch.
_LENGTH = 4000


@dataclass(frozen=True)
class LikenessRule:
    # Of the autoencoder's code, the whole shape, the best-matching half, and the mean of the halves.
    weights: tuple[float, ...] = (0.15, 0.35, 0.0, 0.5)
    # Where the whole shape's columns end, and then each half's.
    part_ends: tuple[int, ...] = PART_ENDS


class Likeness:
    """Compares any character with those of one alphabet."""

    def __init__(self, glyphs: Arrays, alphabet: np.ndarray, rule: LikenessRule) -> None:
        self._glyphs, self._rule = glyphs, rule
        self._alphabet = self._vectors(alphabet)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """(points, alphabet): 1 for the same picture, and about 0 for unrelated ones or without a glyph."""
        whole, *halves = (mine @ theirs.T for mine, theirs in zip(self._vectors(points), self._alphabet, strict=True))
        if halves:
            whole += reduce(np.maximum, halves)
        whole *= np.float32(_LENGTH**-2)
        return whole

    def _vectors(self, points: np.ndarray) -> list[np.ndarray]:
        """One vector whose product is the weighted sum of the parts' cosines; then the halves, if the best counts."""
        rows, known = rows_of(self._glyphs["codepoints"], points)
        codes, shapes = (self._glyphs[name][rows * known] * known[:, None] for name in ("codes", "shapes"))
        parts = [codes, *np.split(shapes, self._rule.part_ends[:-1], axis=1)]
        of_code, of_whole, of_best, of_mean = self._rule.weights
        summed = map(_scaled, parts, (of_code, of_whole, *[of_mean / 4] * 4))
        return [np.hstack(list(summed)), *(_scaled(half, of_best) for half in parts[2:] if of_best)]


def _scaled(part: np.ndarray, weight: float) -> np.ndarray:
    part = part.astype(np.float32)
    return np.rint(part * (np.float32(_LENGTH * weight**0.5) / (np.linalg.norm(part, axis=1, keepdims=True) + 1e-6)))
