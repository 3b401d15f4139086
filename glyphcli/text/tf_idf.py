"""Texts as sparse vectors: sublinear counts of a trie's n-grams, weighted, and of unit length.

Each step runs over all of a text's n-grams before the next begins, and fetches what that one will read.
"""

import math
from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel, kernel, step_kernel
from glyphcli.simd import prefetch
from glyphcli.text.ngrams import BOUNDARY, WILDCARD, NgramTrie, child, fetch_child
from glyphcli.text.ragged import Ragged

# These define the features, so changing them changes the artifact format.
_SUBLINEAR = np.array([0, *(1 + math.log(count) for count in range(1, 256))], np.float32)
# Idf knows only of the rows that have an n-gram, and of those a little over half. This many nats make up for it.
_HALVED = 1.0
# A tally's entry is a node above its count. So many entries for each n-gram keep clashes rare.
_COUNT_BITS, _MOST_COUNTED, _ENTRIES_AN_NGRAM = 8, 255, 8


class Features(NamedTuple):
    """A sparse matrix with a row for each text and a column for each node."""

    nodes: np.ndarray
    values: np.ndarray
    offsets: np.ndarray


class TfIdf(NamedTuple):
    unigrams: np.ndarray
    slots: np.ndarray
    shift: np.uint64
    # How far apart the characters of a wildcard pair may be.
    reach: int
    # For each node. One whose weight is 0, as node 0's must be, counts as unknown.
    weights: np.ndarray
    # The weight of an unknown n-gram of each length, and last of an unknown pair.
    unknown_weights: np.ndarray
    # Of the characters' counts, as their weights, the roots of idf, tell them.
    log_total: float

    @classmethod
    def of(cls, trie: NgramTrie, reach: int, weights: np.ndarray, unknown_weights: np.ndarray) -> "TfIdf":
        singles = weights[1 : len(trie.alphabet) + 1]
        log_total = math.log(np.exp(unknown_weights[0] ** 2 - singles[singles != 0] ** 2.0).sum() + 1) - _HALVED
        return cls(trie.unigrams, trie.slots, trie.shift, reach, weights, unknown_weights, log_total)

    def features(self, texts: Ragged) -> Features:
        return self.weighed(*self.counts(texts))

    def counts(self, texts: Ragged) -> tuple[Features, np.ndarray]:
        """Sublinear counts of the known n-grams, and each row's sum of the unknown ones' squared weights."""
        return _count_rows(texts.values, texts.offsets, self)

    def weighed(self, counts: Features, unknown: np.ndarray) -> Features:
        """Overwrites `counts`."""
        _weigh_rows(counts, unknown, self.weights)
        return counts


class Found(NamedTuple):
    """One text's nodes, with 0 for an unknown n-gram, and room to count them."""

    # The text's characters, between two boundaries.
    singles: np.ndarray
    # Those of each length in turn, and last the pairs; and where each of these kinds begins.
    nodes: np.ndarray
    starts: np.ndarray
    # A hash table, which is empty between texts.
    tally: np.ndarray


@step_kernel
def room_for(offsets: np.ndarray, tf_idf: TfIdf) -> Found:
    """For the longest of these rows."""
    framed = 2
    for row in range(len(offsets) - 1):
        framed = max(framed, offsets[row + 1] - offsets[row] + 2)
    kinds = len(tf_idf.unknown_weights)
    most = (kinds - 1 + tf_idf.reach) * framed
    tally = np.zeros(_tally_size(most, tf_idf), np.int32)
    return Found(np.empty(framed, np.int32), np.empty(most, np.int32), np.zeros(kinds + 1, np.int64), tally)


@inner_kernel
def find_ngrams(text: np.ndarray, tf_idf: TfIdf, found: Found) -> None:
    framed, order, starts = len(text) + 2, len(tf_idf.unknown_weights) - 1, found.starts
    singles = found.singles[:framed]
    singles[0] = singles[framed - 1] = found.nodes[len(text)] = tf_idf.unigrams[BOUNDARY]
    for nth in range(len(text)):
        singles[nth + 1] = found.nodes[nth] = tf_idf.unigrams[np.uint32(text[nth])]
    starts[1] = framed - 1
    for length in range(2, order + 1):
        starts[length] = starts[length - 1] + max(framed - length + 1, 0)
        prefixes = singles if length == 2 else found.nodes[starts[length - 2] :]
        _lengthen(prefixes, text[length - 2 :], tf_idf, found.nodes[starts[length - 1] : starts[length]])
    starts[order + 1] = starts[order] + _pair(singles, tf_idf, found.nodes[starts[order] :])


@inner_kernel
def _lengthen(prefixes: np.ndarray, text: np.ndarray, tf_idf: TfIdf, out: np.ndarray) -> None:
    """Each prefix extended by its character of `text`, or after those by the boundary."""
    for nth in range(len(out)):
        fetch_child(tf_idf.slots, tf_idf.shift, prefixes[nth], text[nth] if nth < len(text) else BOUNDARY)
    for nth in range(len(out)):
        node = child(tf_idf.slots, tf_idf.shift, prefixes[nth], text[nth] if nth < len(text) else BOUNDARY)
        out[nth] = node * (prefixes[nth] != 0)
        prefetch(tf_idf.weights, node)


@inner_kernel
def _pair(singles: np.ndarray, tf_idf: TfIdf, out: np.ndarray) -> int:
    """Returns how many pairs there are. No pair's key begins with node 0."""
    used, distances = 0, range(1, min(tf_idf.reach + 1, len(singles)))
    for distance in distances:
        seconds = singles[distance:]
        for nth in range(len(seconds)):
            fetch_child(tf_idf.slots, tf_idf.shift, singles[nth], WILDCARD + seconds[nth])
    for distance in distances:
        seconds, pairs = singles[distance:], out[used:]
        for nth in range(len(seconds)):
            pairs[nth] = child(tf_idf.slots, tf_idf.shift, singles[nth], WILDCARD + seconds[nth])
            prefetch(tf_idf.weights, pairs[nth])
        used += len(seconds)
    return used


@inner_kernel
def count_ngrams(found: Found, tf_idf: TfIdf, nodes: np.ndarray, values: np.ndarray) -> tuple[int, float]:
    """List each known node once, with its sublinear count. Returns how many, and the others' squared weights."""
    known, unknown = 0, 0.0
    for kind in range(len(tf_idf.unknown_weights)):
        own, before = found.nodes[found.starts[kind] : found.starts[kind + 1]], known
        for nth in range(len(own)):
            nodes[np.uint32(known)] = own[nth]
            known += int(tf_idf.weights[np.uint32(own[nth])] != 0)
        unknown += (len(own) - known + before) * tf_idf.unknown_weights[kind] ** 2
    listed = _tally(nodes[:known], found.tally[: _tally_size(known, tf_idf)])
    for nth in range(listed):
        place = np.uint32(nodes[nth])
        entry, found.tally[place] = found.tally[place], 0
        nodes[nth], values[nth] = entry >> _COUNT_BITS, _SUBLINEAR[np.uint32(entry & _MOST_COUNTED)]
    return listed, unknown


@inner_kernel
def _tally(nodes: np.ndarray, tally: np.ndarray) -> int:
    """Count `nodes`, and overwrite them with the place in `tally` of each distinct one. Returns how many."""
    listed, mask = 0, len(tally) - 1
    for nth in range(len(nodes)):
        node = nodes[nth]
        place = np.uint32(node & mask)
        while (tally[place] != 0) & (tally[place] >> _COUNT_BITS != node):
            place = np.uint32(place + 1 & mask)
        count = tally[place] & _MOST_COUNTED
        tally[place] = node << _COUNT_BITS | min(count + 1, _MOST_COUNTED)
        nodes[np.uint32(listed)] = place
        listed += int(count == 0)
    return listed


@inner_kernel
def _tally_size(ngrams: int, tf_idf: TfIdf) -> int:
    """A power of two. With a place for every node, there are no clashes."""
    size = 64
    while size < min(_ENTRIES_AN_NGRAM * ngrams, len(tf_idf.weights)):
        size *= 2
    return size


@inner_kernel
def weigh(nodes: np.ndarray, values: np.ndarray, weights: np.ndarray, unknown: float) -> None:
    """Unknown n-grams count towards the length, as a validation row's own n-grams do in training."""
    square = np.float32(0)
    for nth in range(len(nodes)):
        values[nth] *= weights[np.uint32(nodes[nth])]
        square += values[nth] * values[nth]
    scale = np.float32(1 / math.sqrt(square + unknown + 1e-12))
    for nth in range(len(nodes)):
        values[nth] *= scale


@kernel
def _count_rows(points: np.ndarray, offsets: np.ndarray, tf_idf: TfIdf) -> tuple[Features, np.ndarray]:
    rows, found = len(offsets) - 1, room_for(offsets, tf_idf)
    room = (len(tf_idf.unknown_weights) - 1 + tf_idf.reach) * (offsets[-1] - offsets[0] + 2 * rows)
    nodes, values = np.empty(room, np.int32), np.empty(room, np.float32)
    ends, unknown = np.zeros(rows + 1, np.int64), np.empty(rows)
    for row in range(rows):
        find_ngrams(points[offsets[row] : offsets[row + 1]], tf_idf, found)
        listed, unknown[row] = count_ngrams(found, tf_idf, nodes[ends[row] :], values[ends[row] :])
        ends[row + 1] = ends[row] + listed
    return Features(nodes[: ends[-1]], values[: ends[-1]], ends), unknown


@kernel
def _weigh_rows(features: Features, unknown: np.ndarray, weights: np.ndarray) -> None:
    for row in range(len(unknown)):
        start, end = features.offsets[row], features.offsets[row + 1]
        weigh(features.nodes[start:end], features.values[start:end], weights, unknown[row])
