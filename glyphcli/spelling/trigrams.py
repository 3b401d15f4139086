"""How likely a text is: a character trigram model of the training text, smoothed as Kneser and Ney do."""

from typing import Any, NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel
from glyphcli.spelling.channel import Channel
from glyphcli.text.ngrams import BOUNDARY, NgramTrie, child
from glyphcli.text.ragged import Ragged

ORDER = 3
# A state is the node of the last two characters, above these bits, and of the last one. Unknown ones are 0.
_BITS = 21
_SINGLE = (1 << _BITS) - 1
_PAIR_HASHES, _MULTIPLIER = 1 << 22, 2_654_435_761


class Trigrams(NamedTuple):
    unigrams: np.ndarray
    slots: np.ndarray
    shift: np.uint64
    # For each node, its discounted chance after its parent, and the mass that it leaves to shorter n-grams.
    chances: np.ndarray
    # A bit for the hash of each known pair. Most pairs that a search tries are unknown, and this fits in the cache.
    pair_bits: np.ndarray

    @classmethod
    def of(cls, trie: NgramTrie, counts: np.ndarray, totals: np.ndarray, channel: Channel) -> "Trigrams":
        """`totals` are of all that followed each node that has children. Node 0 is any unseen character."""
        parents, chances = trie.parents, np.ones((len(trie), 2), np.float32)
        chances[1:, 0] = (counts[1:] - np.float32(channel.discount)).clip(0) / totals[parents[1:]].clip(1)
        chances[: len(totals), 1] = (1 - np.bincount(parents[1:], chances[1:, 0], len(totals))).clip(1e-6)
        singles = chances[: len(trie.alphabet) + 2, 0]
        singles[0] = 0
        np.maximum(singles, channel.unseen_count / max(totals[0], 1), out=singles)
        is_pair = (parents > 0) & (parents < len(singles))
        is_known = np.zeros(_PAIR_HASHES, bool)
        is_known[_pair_hash(parents[is_pair], trie.unigrams[trie.last_points[is_pair]].astype(np.int64))] = True
        return cls(trie.unigrams, trie.slots, trie.shift, chances, np.packbits(is_known, bitorder="little"))


def count_trigrams(texts: Ragged) -> tuple[NgramTrie, np.ndarray]:
    """The trie, and `trie.occurrences(texts, ORDER)` without counting again."""
    trie, by_length = NgramTrie.count(texts, ORDER)
    counts = np.concatenate(by_length)
    counts[[0, trie.unigrams[BOUNDARY]]] -= 1
    return trie, counts


def smoothed_counts(trie: NgramTrie, shorter: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Counts and totals, in which an n-gram counts once for each character that has come before it.

    `shorter` is each node without its first character. Whatever the trie had no room for counts as seen once.
    """
    parents = trie.parents[1:]
    repeats = np.bincount(shorter[1:], (counts[1:] - 1).clip(0), len(trie))
    totals = counts[: parents.max(initial=0) + 1] - np.bincount(parents, repeats[1:])
    return (counts - repeats).clip(0).astype(np.uint32), totals.clip(0).astype(np.uint32)


@inner_kernel
def follow(model: Trigrams, state: int, point: int) -> tuple[float, int]:
    """The chance of `point` in this `state`, and the next state."""
    single, pair, node = state & _SINGLE, state >> _BITS, np.int64(model.unigrams[point])
    chance, new_pair = np.float64(model.chances[node, 0]), np.int64(0)
    if single:
        bit = _pair_hash(single, node)
        if model.pair_bits[bit >> 3] >> (bit & 7) & 1:
            new_pair = child(model.slots, model.shift, single, point)
        chance = chance * model.chances[single, 1] + (model.chances[new_pair, 0] if new_pair else 0.0)
    if pair:
        triple = child(model.slots, model.shift, pair, point) if new_pair else np.int64(0)
        chance = chance * model.chances[pair, 1] + (model.chances[triple, 0] if triple else 0.0)
    return chance, new_pair << _BITS | node  # type: ignore[return-value]


@inner_kernel
def _pair_hash(first: Any, second: Any) -> Any:
    """Of two nodes, or of two arrays of them."""
    return (first * _MULTIPLIER + second) & _PAIR_HASHES - 1
