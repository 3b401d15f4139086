"""How alike two characters look, from their codes and shapes alone. There is no table of pairs."""

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.glyphs.shapes import PART_COLUMNS
from glyphcli.text.ragged import rows_of

# A vector for each character, and one over its length.
_Part = tuple[np.ndarray, np.ndarray]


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

    def _parts(self, points: np.ndarray) -> list[_Part]:
        rows, known = rows_of(self._glyphs["codepoints"], points)
        codes, shapes = (self._glyphs[name][rows * known] * known[:, None] for name in ("codes", "shapes"))
        parts = (part.astype(np.float32) for part in (codes, *(shapes[:, columns] for columns in PART_COLUMNS)))
        return [(part, 1 / (np.linalg.norm(part, axis=1) + 1e-6)) for part in parts]


def _cosines(left: _Part, right: _Part) -> np.ndarray:
    # The products of small integers are exact, so a result never depends on its batch.
    products = left[0] @ right[0].T
    products *= left[1][:, None]
    products *= right[1]
    return products
