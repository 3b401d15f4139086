"""How alike two characters look, from their codes and shapes alone. There is no table of pairs."""

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.glyphs.codes import rows_of
from glyphcli.glyphs.shapes import PART_COLUMNS


class Likeness:
    """Compares any character with those of one alphabet."""

    def __init__(self, glyphs: Arrays, alphabet: np.ndarray) -> None:
        self._glyphs = glyphs
        self._alphabet = self._parts(alphabet)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """(points, alphabet): 1 for the same picture, and about 0 for unrelated ones or without a glyph."""
        code, whole, *halves = (
            _cosines(mine, theirs) for mine, theirs in zip(self._parts(points), self._alphabet, strict=True)
        )
        best_half = np.maximum(np.maximum(halves[0], halves[1]), np.maximum(halves[2], halves[3]))
        return 0.25 * code + 0.25 * whole + 0.5 * best_half

    def _parts(self, points: np.ndarray) -> list[np.ndarray]:
        rows, known = rows_of(self._glyphs["codepoints"], points)
        codes, shapes = (self._glyphs[name][rows * known] * known[:, None] for name in ("codes", "shapes"))
        return [part.astype(np.float32) for part in (codes, *(shapes[:, columns] for columns in PART_COLUMNS))]


def _cosines(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    # The products of small integers are exact, so a result never depends on its batch.
    products = left @ right.T
    products *= 1 / (np.linalg.norm(left, axis=1, keepdims=True) + 1e-6)
    products *= 1 / (np.linalg.norm(right, axis=1) + 1e-6)
    return products
