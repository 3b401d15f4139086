"""How likely a text is: a character trigram model of the training text, smoothed as Kneser and Ney do."""

import math
from typing import Any, NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel
from glyphcli.simd import prefetch
from glyphcli.spelling.channel import Channel
from glyphcli.text.ngrams import BOUNDARY, NgramTrie, child, fetch_child
from glyphcli.text.ragged import Ragged

ORDER = 3
# A state is the node of the last two characters, above these bits, and of the last one. Unknown ones are 0.
_BITS = 21
_SINGLE = (1 << _BITS) - 1
# A hint is a byte of its pair's hash, above a byte that is higher the likelier the pair, in so many steps a nat.
_BYTE, _STEPS_A_NAT = 0xFF, 8
# So many places for each known pair keep clashes rare.
_HINTS_A_PAIR, _MULTIPLIER = 4, 0x1E3779B97F4A7C15


class Trigrams(NamedTuple):
    unigrams: np.ndarray
    slots: np.ndarray
    shift: np.uint64
    # For each node, its discounted chance after its parent, and the mass that it leaves to shorter n-grams.
    chances: np.ndarray
    # For the single characters, `chances` in nats.
    single_surprisals: np.ndarray
    # By the hash of each known pair. Most pairs that a search tries are unknown, and this fits in the cache.
    hints: np.ndarray

    @classmethod
    def of(cls, trie: NgramTrie, counts: np.ndarray, totals: np.ndarray, channel: Channel) -> "Trigrams":
        """`totals` are of all that followed each node that has children. Node 0 is any unseen character."""
        parents, chances = trie.parents, np.ones((len(trie), 2), np.float32)
        chances[1:, 0] = (counts[1:] - np.float32(channel.discount)).clip(0) / totals[parents[1:]].clip(1)
        chances[: len(totals), 1] = (1 - np.bincount(parents[1:], chances[1:, 0], len(totals))).clip(1e-6)
        singles = chances[: len(trie.alphabet) + 2, 0]
        singles[0] = 0
        np.maximum(singles, channel.unseen_count / max(totals[0], 1), out=singles)
        pairs = np.flatnonzero((parents > 0) & (parents < len(singles)))
        firsts, seconds = parents[pairs], trie.unigrams[trie.last_points[pairs]]
        surprisals = -np.log(singles[seconds] * chances[firsts, 1] + chances[pairs, 0]) - channel.context_allowance
        single_surprisals = -np.log(chances[: len(singles)])
        single_surprisals[0, 1] = 0
        hints = _hints(firsts, seconds, surprisals)
        return cls(trie.unigrams, trie.slots, trie.shift, chances, single_surprisals, hints)


def _hints(firsts: np.ndarray, seconds: np.ndarray, surprisals: np.ndarray) -> np.ndarray:
    """Where pairs clash, the hint has no byte of a hash, and says that any pair is likely."""
    hints = np.zeros(1 << (_HINTS_A_PAIR * len(firsts)).bit_length(), np.uint16)
    places, checks = _pair_hash(firsts, seconds, len(hints))
    own = checks << 8 | _BYTE - (surprisals * _STEPS_A_NAT).clip(0, _BYTE - 1).astype(np.int64)
    hints[places] = own
    hints[places[hints[places] != own]] = _BYTE
    return hints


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
    single, pair, node = last_single(state), state >> _BITS, np.int64(model.unigrams[np.uint32(point)])
    new_pair = child(model.slots, model.shift, single, point) if single and _hint(model, single, node) else 0
    triple = child(model.slots, model.shift, pair, point) if pair and new_pair else 0
    after = np.int64(new_pair) << _BITS | node
    return _chance(model, state, after, triple), after  # type: ignore[return-value]


@inner_kernel
def follow_text(model: Trigrams, text: np.ndarray, states: np.ndarray, surprisals: np.ndarray) -> None:
    """`follow` from the first of `states` to the boundary, in passes that fetch what the next one reads."""
    slots, shift, single = model.slots, model.shift, last_single(states[0])
    for place in range(len(text)):
        fetch_child(slots, shift, single, text[place])
        states[place + 1] = single = np.int64(model.unigrams[np.uint32(text[place])])
    for place in range(len(text)):
        single, pair = last_single(states[place]), states[place] >> _BITS
        new_pair = child(slots, shift, single, text[place]) * (single != 0)
        states[place + 1] |= np.int64(new_pair) << _BITS
        prefetch(model.chances, new_pair)
        fetch_child(slots, shift, pair, text[place])
    for place in range(len(text)):
        pair, after = states[place] >> _BITS, states[place + 1]
        triple = child(slots, shift, pair, text[place]) * (min(pair, after >> _BITS) != 0)
        surprisals[place] = _chance(model, states[place], after, triple)
    surprisals[len(text)] = follow(model, states[len(text)], BOUNDARY)[0]
    for place in range(len(text) + 1):
        surprisals[place] = -nats(surprisals[place])


@inner_kernel
def _chance(model: Trigrams, before: int, after: int, triple: int) -> float:
    """Of the character between two states. `triple` is the node of all three characters."""
    chance = np.float64(model.chances[np.uint32(last_single(after)), 0])
    chance = _with_context(model, chance, last_single(before), after >> _BITS)
    return _with_context(model, chance, before >> _BITS, triple)


@inner_kernel
def _with_context(model: Trigrams, shorter: float, context: int, node: int) -> float:
    """Without a branch, which would keep the loads of several characters from overlapping."""
    left = model.chances[np.uint32(context), 1] * (context != 0) + (context == 0)
    return shorter * left + model.chances[np.uint32(node), 0] * (node != 0)


@inner_kernel
def nats(chance: float) -> float:
    """Its logarithm, in single precision, which is twice as quick."""
    return math.log(np.float32(chance))


@inner_kernel
def guess(model: Trigrams, first: int, second: int) -> np.float32:
    """About the least surprisal of one node's character after another's. It takes a tenth of the time of `follow`."""
    unknown = model.single_surprisals[np.uint32(first), 1] + model.single_surprisals[np.uint32(second), 0]
    return min(unknown, np.float32(_BYTE - _hint(model, first, second)) * np.float32(1 / _STEPS_A_NAT))


@inner_kernel
def last_single(state: int) -> int:
    return state & _SINGLE


@inner_kernel
def _hint(model: Trigrams, first: int, second: int) -> int:
    """0 for a pair that is surely unknown."""
    place, check = _pair_hash(first, second, len(model.hints))
    hint = np.int64(model.hints[np.uint32(place)])
    return (hint & _BYTE) * ((hint >> 8 == check) | (hint >> 8 == 0))


@inner_kernel
def _pair_hash(first: Any, second: Any, size: int) -> tuple[Any, Any]:
    """A place, and a byte that is not 0: of two nodes, or of two arrays of them."""
    mixed = (np.int64(first) << _BITS | np.int64(second)) * _MULTIPLIER
    return mixed >> 40 & size - 1, mixed >> 32 & _BYTE | 1
