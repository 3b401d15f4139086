"""Texts as sparse vectors: sublinear counts of a trie's n-grams, weighted, and of unit length."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.text.ngrams import BOUNDARY, WILDCARD, NgramTrie, child
from glyphcli.text.ragged import Ragged

# These define the features, so changing them changes the artifact format.
_SUBLINEAR = np.array([0, *(1 + math.log(count) for count in range(1, 256))], np.float32)
_FAMILIAR_LENGTHS = 3
FAMILIARITY_MEASURES = _FAMILIAR_LENGTHS + 2
# In cohesion, the log-count of an unknown bigram, and the bounds on one bigram's say, in nats.
_UNKNOWN_COUNT, _LEAST_COHESION, _MOST_COHESION = -1.6, -2.0, 3.0
# Idf knows only of the rows that have an n-gram, and of those a little over half. This many nats make up for it.
_HALVED = 1.0


class Features(NamedTuple):
    """A sparse matrix with a row for each text and a column for each node."""

    nodes: np.ndarray
    values: np.ndarray
    offsets: np.ndarray


@dataclass(frozen=True)
class TfIdf:
    trie: NgramTrie
    # How far apart the characters of a wildcard pair may be.
    reach: int
    # For each node. One whose weight is 0, as node 0's must be, counts as unknown.
    weights: np.ndarray
    # The weight of an unknown n-gram of each length, and last of an unknown pair.
    unknown_weights: np.ndarray

    def __call__(self, texts: Ragged) -> tuple[Features, np.ndarray]:
        """The features, and how familiar each row is. Unknown n-grams count towards the length, as a validation
        row's own n-grams do in training.

        The measures are the known share of its characters, bigrams and trigrams, where a row too short for one
        repeats the last; its cohesion; and its brevity, since a short text says little by being unknown.
        """
        trie = self.trie.unigrams, self.trie.slots, self.trie.shift
        weighing = self.reach, self.weights, self.unknown_weights, self._log_total
        *features, known = _tf_idf(texts.values, texts.offsets, *trie, *weighing)
        return Features(*features), np.column_stack([known, 1 / np.sqrt(texts.lengths + 1, dtype=np.float32)])

    @cached_property
    def _log_total(self) -> float:
        """Of the characters' counts, as their weights, the roots of idf, tell them."""
        weights = self.weights[1 : len(self.trie.alphabet) + 1]
        return math.log(np.exp(self.unknown_weights[0] ** 2 - weights[weights != 0] ** 2.0).sum() + 1) - _HALVED


@kernel
def _tf_idf(
    points: np.ndarray,
    offsets: np.ndarray,
    unigrams: np.ndarray,
    slots: np.ndarray,
    shift: np.uint64,
    reach: int,
    weights: np.ndarray,
    unknown_weights: np.ndarray,
    log_total: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    rows, order = len(offsets) - 1, len(unknown_weights) - 1
    room = (order + reach) * (offsets[-1] - offsets[0] + rows) + 1
    nodes, values, ends = np.empty(room, np.int32), np.empty(room, np.float32), np.zeros(rows + 1, np.int64)
    known, counts = np.zeros((rows, _FAMILIAR_LENGTHS + 1), np.float32), np.zeros(len(weights), np.uint8)
    longest = np.max(offsets[1:] - offsets[:-1]) + 2 if rows else 0
    singles, found = np.empty(longest, np.int32), np.empty(longest, np.int32)
    for row in range(rows):
        text = points[offsets[row] : offsets[row + 1]]
        framed = len(text) + 2
        singles[0] = singles[framed - 1] = unigrams[BOUNDARY]
        for nth in range(len(text)):
            singles[nth + 1] = unigrams[text[nth]]
        used, unknown = ends[row], 0.0
        for length in range(1, min(order, framed) + 1):
            if length > 1:
                _lengthen(singles if length == 2 else found, text[length - 2 :], slots, shift, found)
            ngrams = singles[1:framed] if length == 1 else found[: framed - length + 1]
            used, missing = _tally(ngrams, weights, counts, nodes, used)
            unknown += missing * unknown_weights[length - 1] ** 2
            if length <= _FAMILIAR_LENGTHS:
                # Without the boundaries, or a word that is known would be unfamiliar for standing alone.
                inside = ngrams[:-1] if length == 1 else ngrams[1:-1]
                if len(inside):
                    known[row, length - 1 : _FAMILIAR_LENGTHS + (length == 1)] = _known_share(inside, weights)
                if len(inside) and length == 2:
                    known[row, -1] = _cohesion(singles[1:], inside, weights, unknown_weights[0] ** 2, log_total)
        for distance in range(1, min(reach + 1, framed)):
            _pair(singles[: framed - distance], singles[distance:framed], slots, shift, found)
            used, missing = _tally(found[: framed - distance], weights, counts, nodes, used)
            unknown += missing * unknown_weights[order] ** 2
        _weigh(nodes[ends[row] : used], counts, weights, unknown, values[ends[row] : used])
        ends[row + 1] = used
    return nodes[: ends[-1]], values[: ends[-1]], ends, known


@inner_kernel
def _lengthen(prefixes: np.ndarray, text: np.ndarray, slots: np.ndarray, shift: np.uint64, out: np.ndarray) -> None:
    """Each prefix extended by its character of `text`, and one more by the boundary."""
    for nth in range(len(text) + 1):
        point = text[nth] if nth < len(text) else BOUNDARY
        out[nth] = child(slots, shift, prefixes[nth], point) if prefixes[nth] else 0


@inner_kernel
def _pair(firsts: np.ndarray, seconds: np.ndarray, slots: np.ndarray, shift: np.uint64, out: np.ndarray) -> None:
    for nth in range(len(firsts)):
        out[nth] = child(slots, shift, firsts[nth], WILDCARD + seconds[nth]) if firsts[nth] else 0


@inner_kernel
def _tally(found: np.ndarray, weights: np.ndarray, counts: np.ndarray, nodes: np.ndarray, used: int) -> tuple[int, int]:
    """Count `found`, and list each new node after the `used` ones. Returns how many are listed, and unknown."""
    missing = 0
    for nth in range(len(found)):
        node = np.uint32(found[nth])
        # Without branches, which the processor could not predict here.
        nodes[used] = node
        is_known = weights[node] != 0
        used += int((counts[node] == 0) & is_known)
        missing += int(not is_known)
        counts[node] += (counts[node] < 255) & is_known
    return used, missing


@inner_kernel
def _known_share(found: np.ndarray, weights: np.ndarray) -> float:
    known = 0
    for nth in range(len(found)):
        known += int(weights[np.uint32(found[nth])] != 0)
    return known / len(found)


@inner_kernel
def _cohesion(singles: np.ndarray, pairs: np.ndarray, weights: np.ndarray, rarest: float, log_total: float) -> float:
    """From 0 to 1: how much commoner the bigrams are than their characters make them by chance.

    Nearly any two kana have been seen together, so being known is not enough. `rarest` is the idf of a count of 1.
    """
    total = 0.0
    for nth in range(len(pairs)):
        first, second, both = weights[singles[nth]], weights[singles[nth + 1]], weights[pairs[nth]]
        expected = 2 * rarest - first**2 - second**2 - log_total if first != 0 and second != 0 else _UNKNOWN_COUNT
        found = rarest - both**2 if both != 0 else _UNKNOWN_COUNT
        total += min(max(found - max(expected, _UNKNOWN_COUNT), _LEAST_COHESION), _MOST_COHESION)
    return (total / len(pairs) - _LEAST_COHESION) / (_MOST_COHESION - _LEAST_COHESION)


@inner_kernel
def _weigh(nodes: np.ndarray, counts: np.ndarray, weights: np.ndarray, unknown: float, values: np.ndarray) -> None:
    """Fill in one row's `values`, and clear its counts."""
    square = np.float32(0)
    for nth in range(len(nodes)):
        node = np.uint32(nodes[nth])
        values[nth] = _SUBLINEAR[counts[node]] * weights[node]
        square += values[nth] * values[nth]
        counts[node] = 0
    scale = np.float32(1 / math.sqrt(square + unknown + 1e-12))
    for nth in range(len(nodes)):
        values[nth] *= scale
