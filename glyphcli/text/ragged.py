"""Documents of different lengths as one array, and windows over them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from glyphcli.compiled import inner_kernel, kernel

# A `Ragged` as kernels pass it on: its values and its offsets.
Rows = tuple[np.ndarray, np.ndarray]


@dataclass(slots=True)
class Ragged:
    """Rows of different lengths: row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: np.ndarray  # int32
    offsets: np.ndarray  # int64

    @classmethod
    def from_lengths(cls, values: np.ndarray, lengths: Sequence[int] | np.ndarray) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(values, offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def rows_at(self, places: np.ndarray) -> np.ndarray:
        """The row that holds each of these places in `values`."""
        return np.searchsorted(self.offsets, places, "right") - 1

    def with_values(self, values: np.ndarray) -> "Ragged":
        return Ragged(values, self.offsets)

    def take(self, rows: np.ndarray) -> "Ragged":
        return self.spans(self.offsets[rows], self.offsets[rows + 1])

    def spans(self, starts: np.ndarray, ends: np.ndarray) -> "Ragged":
        """A row for each `values[start:end]`."""
        return Ragged(*_copy_spans(self.values, starts, ends))

    def heads(self, width: int) -> "Ragged":
        """At most the first `width` of each row."""
        return self.spans(self.offsets[:-1], np.minimum(self.offsets[1:], self.offsets[:-1] + width))

    def windows(self, width: int) -> tuple["Ragged", np.ndarray]:
        """The rows cut into even pieces of at most `width`, and each piece's row. No row is lost."""
        cuts, rows = cut_windows(self.offsets, width, len(self.values))
        return Ragged(self.values, cuts), rows

    def samples(self, width: int, most: int) -> tuple["Ragged", np.ndarray]:
        """`windows`, but of a long row only so many, evenly spread from its start on."""
        cuts, rows = cut_windows(self.offsets, width, most)
        return self.spans(cuts[:-1], np.minimum(cuts[:-1] + width, cuts[1:])), rows

    def followed_by(self, other: "Ragged") -> "Ragged":
        return Ragged.from_lengths(np.append(self.values, other.values), np.append(self.lengths, other.lengths))

    def strings(self) -> list[str]:
        """Rows of code points as text again."""
        joined = self.values.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        return [joined[start:end] for start, end in pairwise(self.offsets.tolist())]


def distinct(values: np.ndarray) -> np.ndarray:
    """`np.unique` without the sort, for code points and other small numbers."""
    present = np.zeros(values.max(initial=0) + 1, bool)
    present[values] = True
    return np.flatnonzero(present)


def rows_of(ascending: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each value stands in `ascending`, and whether it is really there."""
    rows = np.searchsorted(ascending, values)
    return rows, (ascending.take(rows, mode="clip") == values if len(ascending) else np.zeros(len(values), bool))


def sample_rows(count: int, excess: float) -> np.ndarray:
    """Of `count` rows that are `excess` times too many, enough; ascending, and the same every time.

    They are drawn at random: every nth row of a file that cycles through its labels has one label.
    """
    return np.sort(np.random.default_rng(0).permutation(count)[: math.ceil(count / max(excess, 1))])


def row_means(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The mean of `values` over each row's windows."""
    if len(rows) == 0 or rows[-1] + 1 == len(rows):
        return values
    counts = np.bincount(rows)
    return np.add.reduceat(values, np.cumsum(counts) - counts) / counts[:, None].astype(values.dtype)


@inner_kernel
def place_of(ascending: np.ndarray, key: int) -> int:
    """Or -1."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < key else (low, middle)
    return low if low < len(ascending) and ascending[low] == key else -1


@kernel
def cut_windows(offsets: np.ndarray, width: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of each row's even pieces, at most so many of at most `width`; and each piece's row."""
    room = len(offsets) - 1 + (offsets[-1] - offsets[0]) // width
    cuts, rows, used = np.empty(room + 1, np.int64), np.empty(room, np.int64), 0
    for row in range(len(offsets) - 1):
        length = offsets[row + 1] - offsets[row]
        pieces = 1 if length <= width else min(-(-length // width), most)
        for nth in range(pieces):
            cuts[used], rows[used], used = offsets[row] + length * nth // pieces, row, used + 1
    cuts[used] = offsets[-1]
    return cuts[: used + 1], rows[:used]


@kernel
def _copy_spans(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.zeros(len(starts) + 1, np.int64)
    offsets[1:] = np.cumsum(ends - starts)
    out = np.empty(offsets[-1], np.int32)
    for row in range(len(starts)):
        source, target = values[starts[row] : ends[row]], out[offsets[row] : offsets[row + 1]]
        for nth in range(len(source)):
            target[nth] = source[nth]
    return out, offsets
