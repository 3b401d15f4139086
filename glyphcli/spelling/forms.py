"""Equal forms: spellings that differ in nothing but convention. Members only ever see one of them."""

from typing import NamedTuple

import numpy as np

from glyphcli.artifacts import Arrays, Artifact
from glyphcli.compiled import inner_kernel, kernel
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.ragged import Ragged, place_of

# A pair's key has its first character above these bits.
PAIR_BITS = 21
LONGEST_REWRITE = 3
_INVISIBLE, _MAY_END_PAIR = 1, 2


class Forms(NamedTuple):
    """Invisible characters go, each of `pairs` becomes its row of `rewritten`, and then each character is shifted."""

    pairs: np.ndarray
    rewritten: np.ndarray
    # For each code point.
    shifts: np.ndarray
    marks: np.ndarray

    @classmethod
    def stored(cls, arrays: Arrays) -> "Forms":
        shifts, marks = np.zeros(CODE_POINTS, np.int32), np.zeros(CODE_POINTS, np.uint8)
        shifts[arrays["points"]] = arrays["folded"] - arrays["points"]
        marks[seconds_of(arrays["pairs"])] = _MAY_END_PAIR
        marks[arrays["invisible"]] = _INVISIBLE
        return cls(arrays["pairs"], arrays["rewritten"], shifts, marks)

    @classmethod
    def stored_in(cls, model: Artifact) -> "Forms":
        return cls.stored(model.part("speller.forms").arrays)

    def of(self, points: np.ndarray) -> np.ndarray:
        """Each character's form on its own."""
        return points + self.shifts[points]

    def visible(self, texts: Ragged) -> Ragged:
        return Ragged(*without_invisible(texts.values, texts.offsets, self))

    def fold(self, visible: Ragged) -> Ragged:
        return Ragged(*folded(visible.values, visible.offsets, self))


def seconds_of(pairs: np.ndarray) -> np.ndarray:
    return pairs & (1 << PAIR_BITS) - 1


@inner_kernel
def row_of_pair(pairs: np.ndarray, first: int, second: int) -> int:
    """Its place among the ascending keys, or -1."""
    return place_of(pairs, np.int64(first) << PAIR_BITS | np.int64(second))


@kernel
def without_invisible(points: np.ndarray, offsets: np.ndarray, forms: Forms) -> tuple[np.ndarray, np.ndarray]:
    out, ends, used = np.empty(len(points), np.int32), np.zeros(len(offsets), np.int64), 0
    for row in range(len(offsets) - 1):
        for place in range(offsets[row], offsets[row + 1]):
            out[used] = point = points[np.uint64(place)]
            used += int(forms.marks[np.uint32(point)] != _INVISIBLE)
        ends[row + 1] = used
    return out[:used], ends


@kernel
def folded(points: np.ndarray, offsets: np.ndarray, forms: Forms) -> tuple[np.ndarray, np.ndarray]:
    out, ends, used = np.empty(2 * len(points) + 1, np.int32), np.zeros(len(offsets), np.int64), 0
    for row in range(len(offsets) - 1):
        for place in range(offsets[row], offsets[row + 1]):
            out[used] = point = points[np.uint64(place)]
            used += 1
            if forms.marks[np.uint32(point)] == _MAY_END_PAIR:
                used = _rewrite_last_pair(out, ends[row], used, forms)
        ends[row + 1] = used
    for place in range(used):
        out[place] += forms.shifts[np.uint32(out[place])]
    return out[:used], ends


@inner_kernel
def _rewrite_last_pair(out: np.ndarray, start: int, end: int, forms: Forms) -> int:
    """Returns the new end. A pair that becomes one character may pair again: a spacing `゛` is a space and a mark."""
    while end - start >= 2 and forms.marks[out[end - 1]] == _MAY_END_PAIR:
        rule = row_of_pair(forms.pairs, out[end - 2], out[end - 1])
        if rule < 0:
            break
        end -= 2
        for point in forms.rewritten[rule]:
            out[end], end = point, end + int(point != 0)
        if forms.rewritten[rule, 1]:
            break
    return end
