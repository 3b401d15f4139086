"""The character n-grams of the training text, as a trie in one hash table.

An n-gram is a node, numbered from 1, whose key is its prefix's node and its last character. Texts
are framed by a boundary mark, so `^東` and `駅$` are n-grams too.
"""

from dataclasses import dataclass

import numpy as np

from glyphcli.models.hybrid import kernels
from glyphcli.models.hybrid.kernels import BITS, BOUNDARY, MASK, ORDER
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.ragged import Ragged


@dataclass(frozen=True)
class Features:
    """A sparse matrix, a row for each text: tf-idf weights of n-gram nodes, of unit length."""

    nodes: np.ndarray
    values: np.ndarray
    offsets: np.ndarray


class NgramIndex:
    def __init__(self, keys: np.ndarray) -> None:
        """`keys` ascend, and begin with the root's, -1."""
        self.keys = keys
        self.parents = (keys >> BITS).clip(0)
        singles = keys[1 : np.searchsorted(keys, 1 << BITS)]
        self.alphabet = singles[singles != BOUNDARY]
        self.unigrams = np.zeros(CODE_POINTS + 1, np.int32)
        self.unigrams[singles] = np.arange(1, len(singles) + 1)
        self.slots, self.shift = _hash_table(keys)

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def count(cls, points: Ragged, limit: int) -> tuple["NgramIndex", np.ndarray]:
        """The commonest n-grams of `points`, at most `limit`, and each one's count."""
        stream = np.insert(points.values, points.offsets, BOUNDARY)
        keys, counts = np.array([-1]), np.array([len(stream)])
        prefixes = np.zeros(len(stream), np.int32)
        for order in range(1, ORDER + 1):
            last = stream[order - 1 :]
            candidates = kernels.keys_of(prefixes[: len(last)], last, order)
            new_keys, new_counts = _commonest(candidates, (limit - len(keys)) // (1 if order == ORDER else 2))
            index = cls(keys := np.concatenate([keys, new_keys]))
            counts = np.concatenate([counts, new_counts])
            if order < ORDER:
                prefixes = kernels.children(index.slots, index.shift, prefixes[: len(last)], last, order)
        return index, counts

    def features(self, points: Ragged, weights: np.ndarray) -> Features:
        return Features(*kernels.tf_idf(points.values, points.offsets, self.unigrams, self.slots, self.shift, weights))


def _commonest(keys: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    keys.sort()
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)])
    counts = np.diff(starts, append=len(keys))
    if len(starts) > limit:
        kept = counts > np.partition(counts, -limit - 1)[-limit - 1]
        if kept.sum() < limit // 2:  # most are tied at the cut, so take an even spread of those
            tied = np.flatnonzero(counts == counts[~kept].max())
            kept[tied[np.linspace(0, len(tied) - 1, limit - kept.sum()).astype(int)]] = True
        starts, counts = starts[kept], counts[kept]
    return keys[starts], counts


def _hash_table(keys: np.ndarray) -> tuple[np.ndarray, np.uint64]:
    """Linear probing, laid out without a loop: in hash order, each entry takes the next free slot."""
    bits = (2 * len(keys)).bit_length()
    shift = np.uint64(64 - bits)
    nodes = np.arange(1, len(keys))
    homes = ((keys[1:].astype(np.uint64) * kernels.MULTIPLIER) >> shift).astype(np.int64)
    ordered = np.sort(homes << BITS | nodes)
    places = np.maximum.accumulate((ordered >> BITS) - nodes) + nodes
    slots = np.zeros(max(1 << bits, places.max(initial=0)) + 2, np.int64)
    slots[places] = keys[ordered & MASK] << BITS | ordered & MASK
    return slots, shift
