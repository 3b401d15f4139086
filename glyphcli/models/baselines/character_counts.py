"""The counts of scikit-learn's `CountVectorizer(analyzer="char")`, without a string for each n-gram.

That class spends a microsecond and some 80 bytes on every n-gram that it meets. Here an n-gram of up to three
characters is one integer, which sorts as its string does, and NumPy counts a batch at a time.
"""

import re

import numpy as np
from scipy import sparse

from glyphcli.text.batches import in_batches
from glyphcli.text.normalising import code_points
from glyphcli.text.ragged import Ragged, rows_of
from glyphcli.threads import thread_map

_BITS = 21
_SHIFTS = np.array([2 * _BITS, _BITS, 0])
_SPACES = re.compile(r"\s\s+")


class CharacterCounter:
    """Has the part of `CountVectorizer`'s interface that the baselines use."""

    def __init__(self, orders: tuple[int, ...], vocabulary: list[str] | None = None) -> None:
        self._orders = orders
        self.max_features: int | None = None
        terms = code_points(vocabulary or [])
        self._keys = _keys_at(terms.values, terms.offsets[:-1], terms.lengths)

    def fit_transform(self, texts: list[str]) -> sparse.csr_array:
        batches = thread_map(self._count, list(in_batches(texts)))
        keys = np.zeros(0, np.int64)
        totals: np.ndarray = np.zeros(0)
        # A few batches at a time, as most of their n-grams are the same ones.
        for group in (batches[first : first + 8] for first in range(0, len(batches), 8)):
            keys, places = np.unique(np.concatenate([keys, *(own for own, _ in group)]), return_inverse=True)
            totals = np.bincount(places, np.concatenate([totals, *(counts.sum(axis=0) for _, counts in group)]))
        if not len(keys):
            raise ValueError("empty vocabulary")
        self._keys = keys[np.sort(np.argsort(-totals.astype(np.float32))[: self.max_features])]
        return sparse.vstack([self._in_vocabulary(*batches.pop(0)) for _ in range(len(batches))], "csr")

    def transform(self, texts: list[str]) -> sparse.csr_array:
        return sparse.vstack([self._in_vocabulary(*self._count(batch)) for batch in in_batches(texts)], "csr")

    def get_feature_names_out(self) -> list[str]:
        places = (self._keys[:, None] >> _SHIFTS & (1 << _BITS) - 1).astype(np.int32)
        return Ragged.from_lengths(places[places > 0] - 1, (places > 0).sum(axis=1)).strings()

    def _count(self, texts: list[str]) -> tuple[np.ndarray, sparse.csr_array]:
        """The batch's own n-grams, ascending, and each text's counts of them."""
        points = code_points([_SPACES.sub(" ", text) for text in texts])
        rows = np.repeat(np.arange(len(texts), dtype=np.int32), points.lengths)
        left = points.offsets[1:][rows] - np.arange(len(rows))
        starts = {order: np.flatnonzero(left >= order) for order in self._orders}
        found = np.concatenate([_keys_at(points.values, at, order) for order, at in starts.items()])
        keys, columns = np.unique(found, return_inverse=True)
        cells = rows[np.concatenate(list(starts.values()))], columns.astype(np.int32)
        return keys, sparse.csr_array((np.ones(len(found), np.float32), cells), (len(texts), len(keys)))

    def _in_vocabulary(self, keys: np.ndarray, counts: sparse.csr_array) -> sparse.csr_array:
        columns, known = rows_of(self._keys, keys)
        kept = counts[:, np.flatnonzero(known)]
        indices = columns[known].astype(np.int32)[kept.indices]
        return sparse.csr_array((kept.data, indices, kept.indptr), (counts.shape[0], len(self._keys)))


def _keys_at(points: np.ndarray, starts: np.ndarray, lengths: np.ndarray | int) -> np.ndarray:
    """Each character plus 1, from the high bits down; 0 follows a short n-gram."""
    keys = np.zeros(len(starts), np.int64)
    for nth, shift in enumerate(_SHIFTS[: np.max(lengths, initial=0)]):
        keys |= (points.take(starts + nth, mode="clip") + 1) * (nth < lengths) << shift
    return keys
