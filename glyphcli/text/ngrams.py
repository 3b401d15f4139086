"""The character n-grams of a text collection, as a trie in one hash table.

An n-gram is a node, numbered from 1, whose key is its prefix's node and its last character. Texts
are framed by a boundary mark, so `^東` and `駅$` are n-grams too. A wildcard pair, `東*駅`, is two
characters with any few others between them.
"""

from typing import Any

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.simd import prefetch, zero_rows
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.ragged import Ragged

BOUNDARY = CODE_POINTS
# A pair's key is its first character's node, and this plus its second character's node.
WILDCARD = BOUNDARY + 1
# A node and a code point take 21 bits each; a slot holds a key and its node.
_BITS = 21
_MASK = (1 << _BITS) - 1
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# A look-up reads so many slots without a branch, which the processor could not predict.
_PROBED = 4
_FETCHED_AHEAD = 16
_MOST_NGRAMS = 2_000_000
# Pairs, and n-grams longer than this, are so many that only those that recur are kept.
ALWAYS_KEPT = 3


class NgramTrie:
    def __init__(self, keys: np.ndarray) -> None:
        """`keys` begin with the root's, -1, and the single characters' in ascending order."""
        self.keys = keys
        singles = keys[1 : np.count_nonzero(keys < 1 << _BITS)]
        self.alphabet, self.unigrams = singles[singles != BOUNDARY], _unigrams(keys)
        self.slots, self.shift = _hash_table(keys[1:], 1)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def parents(self) -> np.ndarray:
        return (self.keys >> _BITS).clip(0)

    @property
    def last_points(self) -> np.ndarray:
        return self.keys & _MASK

    def without_first(self) -> np.ndarray:
        """For each node of a trie without pairs, the node of all but its first character, or 0."""
        return _suffixes(self.keys, self.slots, self.shift)

    def occurrences(self, texts: Ragged, order: int) -> np.ndarray:
        """How often these texts have each node's n-gram. The boundary counts once for each text."""
        stream = np.insert(texts.values, texts.offsets, BOUNDARY)
        found, prefixes = [], np.zeros(len(stream), np.int32)
        for length in range(1, order + 1):
            last = stream[length - 1 :]
            found.append(_children(self.slots, self.shift, prefixes, last, length))
            prefixes = _extendable(found[-1], last, length)
        counts = np.bincount(np.concatenate(found)[1:], minlength=len(self))
        counts[0] = len(stream) - 1
        return counts

    def has(self, text: str) -> bool:
        node = 0
        with np.errstate(over="ignore"):  # the hash wraps around
            return all(node := child(self.slots, self.shift, node, ord(character)) for character in text)

    def packed(self) -> np.ndarray:
        """The steps from key to key, with a row for each of their eight bytes, which compresses well."""
        return np.diff(self.keys, prepend=0).astype("<i8").view(np.uint8).reshape(-1, 8).T.copy()

    @classmethod
    def unpack(cls, steps: np.ndarray) -> "NgramTrie":
        return cls(np.cumsum(np.stack(list(steps), axis=1).view("<i8")))

    @classmethod
    def count(cls, texts: Ragged, order: int, reach: int = 0) -> tuple["NgramTrie", list[np.ndarray]]:
        """The commonest n-grams up to `order`, and pairs at most `reach` apart; and their counts.

        The counts come in the order of the nodes: the root's, those of each length, and the pairs'.
        """
        limit = most_ngrams(len(texts))
        stream = np.insert(texts.values, texts.offsets, BOUNDARY)
        keys, counts = np.array([-1]), [np.array([len(stream)])]
        prefixes = np.zeros(len(stream), np.int32)
        for length in range(1, order + 1):
            last = stream[length - 1 :]
            room = (limit - len(keys)) // (1 if length == order else 2)
            new, found = _commonest(_keys_of(prefixes[: len(last)], last, length), room, 1 + (length > ALWAYS_KEPT))
            if length < order:
                slots, shift = _hash_table(new, len(keys))
                prefixes = _extendable(_children(slots, shift, prefixes, last, length), last, length)
            keys, counts = np.concatenate([keys, new]), [*counts, found]
        if reach:
            pairs = _pair_keys(stream, _unigrams(keys), reach)
            new, found = _commonest(pairs, min(limit, _MOST_NGRAMS - len(keys)), 2)
            keys, counts = np.concatenate([keys, new]), [*counts, found]
        return cls(keys), counts


def _unigrams(keys: np.ndarray) -> np.ndarray:
    """Each code point's node."""
    unigrams, singles = np.zeros(CODE_POINTS + 1, np.int32), np.count_nonzero(keys < 1 << _BITS)
    unigrams[keys[1:singles]] = np.arange(1, singles)
    return unigrams


def most_ngrams(texts: int) -> int:
    """Long texts have n-grams to spare; in titles even one seen once is worth keeping."""
    return min(_MOST_NGRAMS, 400_000 + 5 * texts)


@inner_kernel
def child(slots: np.ndarray, shift: np.uint64, parent: int, point: int) -> int:
    """The node that extends `parent` by `point`, or 0."""
    key = np.int64(parent) << _BITS | np.int64(point)
    place = _home(key, shift)
    while True:
        node = 0
        for nth in range(_PROBED):
            slot = slots[np.uint32(place + nth)]
            node |= (slot & _MASK) * (slot >> _BITS == key)
        # The slots fill in order, so the key can be further on only if the last of them is taken, which is rare.
        if slot * (node == 0) == 0:
            return node
        place += _PROBED


@inner_kernel
def fetch_child(slots: np.ndarray, shift: np.uint64, parent: int, point: int) -> None:
    """Start loading what `child` will read. Many such loads overlap, which look-ups with branches do not."""
    prefetch(slots, _home(np.int64(parent) << _BITS | np.int64(point), shift))


@inner_kernel
def _home(key: Any, shift: np.uint64) -> Any:
    """Of a key, or of an array of them. The slots that are read together then share a cache line."""
    return np.int64((np.uint64(key) * _MULTIPLIER) >> shift) & -_PROBED


@kernel
def _keys_of(prefixes: np.ndarray, last: np.ndarray, length: int) -> np.ndarray:
    keys = np.empty(len(last), np.int64)
    count = 0
    for nth in range(len(last)):
        if length == 1 or prefixes[nth]:
            keys[count] = np.int64(prefixes[nth]) << _BITS | last[nth]
            count += 1
    return keys[:count]


@kernel
def _children(slots: np.ndarray, shift: np.uint64, prefixes: np.ndarray, last: np.ndarray, length: int) -> np.ndarray:
    nodes = np.zeros(len(last), np.int32)
    for nth in range(len(last)):
        ahead = min(nth + _FETCHED_AHEAD, len(last) - 1)
        fetch_child(slots, shift, prefixes[ahead], last[ahead])
        if length == 1 or prefixes[nth]:
            nodes[nth] = child(slots, shift, prefixes[nth], last[nth])
    return nodes


def _extendable(nodes: np.ndarray, last: np.ndarray, length: int) -> np.ndarray:
    """The n-grams that longer ones may extend: none that has reached the end of its text."""
    return nodes if length == 1 else nodes * (last != BOUNDARY)


@kernel
def _suffixes(keys: np.ndarray, slots: np.ndarray, shift: np.uint64) -> np.ndarray:
    suffixes = np.zeros(len(keys), np.int32)
    for node in range(1, len(keys)):
        parent = keys[node] >> _BITS
        if parent and (suffixes[parent] or keys[parent] >> _BITS == 0):
            suffixes[node] = child(slots, shift, suffixes[parent], keys[node] & _MASK)
    return suffixes


@kernel
def _pair_keys(stream: np.ndarray, unigrams: np.ndarray, reach: int) -> np.ndarray:
    keys = np.empty(reach * len(stream), np.int64)
    count = 0
    for first in range(len(stream)):
        for second in range(first + 1, min(first + reach + 1, len(stream))):
            left, right = unigrams[stream[first]], unigrams[stream[second]]
            keys[count] = np.int64(left) << _BITS | WILDCARD + right
            count += int(left != 0 and right != 0)
            if stream[second] == BOUNDARY:
                break
    return keys[:count]


def _commonest(keys: np.ndarray, limit: int, least: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `limit` distinct keys that occur at `least` so often, ascending, and their counts."""
    keys.sort()
    keys, counts = _runs(keys, least)
    kept = np.ones(len(keys), bool)
    if kept.sum() > limit:
        kept = counts > np.partition(counts, -limit - 1)[-limit - 1]
        if kept.sum() < limit // 2:  # most are tied at the cut, so take an even spread of those
            tied = np.flatnonzero(counts == counts[~kept].max())
            kept[tied[np.linspace(0, len(tied) - 1, limit - kept.sum()).astype(int)]] = True
    return keys[kept], counts[kept]


@kernel
def _runs(ascending: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The keys that occur at `least` so often, written over the first ones, and their counts."""
    counts, used, run = np.empty(len(ascending), np.int32), 0, 0
    for nth in range(len(ascending)):
        is_last = nth + 1 == len(ascending) or ascending[nth + 1] != ascending[nth]
        ascending[used], counts[used] = ascending[nth], run + 1
        used, run = used + (is_last & (run + 1 >= least)), (run + 1) * (not is_last)
    return ascending[:used], counts[:used]


def _hash_table(keys: np.ndarray, first_node: int) -> tuple[np.ndarray, np.uint64]:
    """Linear probing, laid out without a loop: in hash order, each entry takes the next free slot."""
    bits = (2 * len(keys) + 1).bit_length()
    shift, ranks = np.uint64(64 - bits), np.arange(len(keys))
    ordered = _home(keys, shift) << _BITS
    ordered |= ranks
    ordered.sort()
    places = np.maximum.accumulate((ordered >> _BITS) - ranks) + ranks
    ordered &= _MASK
    slots = zero_rows(1, max(1 << bits, places.max(initial=0) + 1) + _PROBED, np.int64)[0]
    slots[places] = keys[ordered] << _BITS | ordered + first_node
    return slots, shift
