"""Equal forms: spellings that differ in nothing but convention. Members only ever see one of them."""

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.compiled import inner_kernel, kernel
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.ragged import Ragged

# A pair's key has its first character above these bits.
PAIR_BITS = 21
LONGEST_REWRITE = 3
_INVISIBLE, _MAY_END_PAIR = 1, 2


class Forms:
    """`invisible` points go, each of `pairs` becomes its row of `rewritten`, and then `points` become `folded`."""

    def __init__(self, arrays: Arrays) -> None:
        self._pairs, self._rewritten = arrays["pairs"], arrays["rewritten"]
        self._shifts, self._marks = np.zeros(CODE_POINTS, np.int32), np.zeros(CODE_POINTS, np.uint8)
        self._shifts[arrays["points"]] = arrays["folded"] - arrays["points"]
        self._marks[seconds_of(self._pairs)] = _MAY_END_PAIR
        self._marks[arrays["invisible"]] = _INVISIBLE
        # For `str.translate`.
        self.hiding = dict.fromkeys(arrays["invisible"].tolist())

    def of(self, points: np.ndarray) -> np.ndarray:
        """Each character's form on its own."""
        return points + self._shifts[points]

    def visible(self, texts: Ragged) -> Ragged:
        hidden = np.flatnonzero(self._marks[texts.values] == _INVISIBLE)
        if not len(hidden):
            return texts
        return Ragged(np.delete(texts.values, hidden), texts.offsets - np.searchsorted(hidden, texts.offsets))

    def fold(self, visible: Ragged) -> Ragged:
        points, offsets = _rewrite_pairs(visible.values, visible.offsets, self._marks, self._pairs, self._rewritten)
        return Ragged(self.of(points), offsets)


def seconds_of(pairs: np.ndarray) -> np.ndarray:
    return pairs & (1 << PAIR_BITS) - 1


@inner_kernel
def row_of_pair(pairs: np.ndarray, first: int, second: int) -> int:
    """Its place among the ascending keys, or -1."""
    key, low, high = np.int64(first) << PAIR_BITS | np.int64(second), 0, len(pairs)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if pairs[middle] < key else (low, middle)
    return low if low < len(pairs) and pairs[low] == key else -1


@kernel
def _rewrite_pairs(
    points: np.ndarray, offsets: np.ndarray, marks: np.ndarray, pairs: np.ndarray, new: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    out, ends, used = np.empty(2 * len(points) + 1, np.int32), np.zeros(len(offsets), np.int64), 0
    for row in range(len(offsets) - 1):
        for place in range(offsets[row], offsets[row + 1]):
            out[used] = points[place]
            used += 1
            # A pair that becomes one character may pair again, as a spacing `゛` does: it is a space and a mark.
            while marks[out[used - 1]] == _MAY_END_PAIR and used - ends[row] >= 2:
                rule = row_of_pair(pairs, out[used - 2], out[used - 1])
                if rule < 0:
                    break
                used -= 2
                for point in new[rule]:
                    out[used], used = point, used + int(point != 0)
                if new[rule, 1]:
                    break
        ends[row + 1] = used
    return out[:used], ends
