"""How alike two characters look, from their codes and shapes alone. There is no table of pairs."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.glyphs.shapes import PART_ENDS
from glyphcli.text.ragged import rows_of

# A vector for each character, and one over its length.
_Part = tuple[np.ndarray, np.ndarray]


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
        self._alphabet = self._parts(alphabet)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """(points, alphabet): 1 for the same picture, and about 0 for unrelated ones or without a glyph."""
        code, whole, *halves = (
            _cosines(mine, theirs) for mine, theirs in zip(self._parts(points), self._alphabet, strict=True)
        )
        of_code, of_whole, of_best, of_mean = self._rule.weights
        return of_code * code + of_whole * whole + of_best * reduce(np.maximum, halves) + of_mean / 4 * sum(halves)

    def _parts(self, points: np.ndarray) -> list[_Part]:
        rows, known = rows_of(self._glyphs["codepoints"], points)
        codes, shapes = (self._glyphs[name][rows * known] * known[:, None] for name in ("codes", "shapes"))
        parts = (part.astype(np.float32) for part in (codes, *np.split(shapes, self._rule.part_ends[:-1], axis=1)))
        return [(part, 1 / (np.linalg.norm(part, axis=1) + 1e-6)) for part in parts]


def _cosines(left: _Part, right: _Part) -> np.ndarray:
    # The products of small integers are exact, so a result never depends on its batch.
    products = left[0] @ right[0].T
    products *= left[1][:, None]
    products *= right[1]
    return products
