"""Documents of different lengths as one array, and windows over them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from glyphcli.compiled import kernel


@dataclass(frozen=True)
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
        lengths = self.lengths
        if lengths.max(initial=0) <= width:
            return self, np.arange(len(self))
        starts, rows = self._cuts(np.maximum(-(-lengths // width), 1))
        return Ragged(self.values, np.append(starts, self.offsets[-1])), rows

    def samples(self, width: int, most: int) -> tuple["Ragged", np.ndarray]:
        """`windows`, but of a long row only so many, evenly spread from its start on."""
        pieces = np.clip(-(-self.lengths // width), 1, most)
        starts, rows = self._cuts(pieces)
        return self.spans(starts, np.minimum(starts + width, np.append(starts[1:], self.offsets[-1]))), rows

    def followed_by(self, other: "Ragged") -> "Ragged":
        return Ragged.from_lengths(np.append(self.values, other.values), np.append(self.lengths, other.lengths))

    def strings(self) -> list[str]:
        """Rows of code points as text again."""
        joined = self.values.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        return [joined[start:end] for start, end in pairwise(self.offsets.tolist())]

    def _cuts(self, pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each of so many even `pieces` of each row starts, and its row."""
        rows = np.repeat(np.arange(len(self)), pieces)
        nth = np.arange(len(rows)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
        return self.offsets[rows] + self.lengths[rows] * nth // pieces[rows], rows


def distinct(values: np.ndarray, size: int) -> np.ndarray:
    """`np.unique` without the sort, for values below `size`."""
    present = np.zeros(size, bool)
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
