"""How much of a text is known to a collection's n-grams, by five measures from 0 to 1.

They are the known share of its characters, bigrams and trigrams, where a text too short for one repeats the last; its
cohesion; and its brevity, since a short text says little by being unknown. Changing them changes the artifact format.
"""

import math

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.text.tf_idf import Found, TfIdf, find_ngrams, room_for

_LENGTHS = 3
MEASURES = _LENGTHS + 2
# In cohesion, the log-count of an unknown bigram, and the bounds on one bigram's say, in nats.
_UNKNOWN_COUNT, _LEAST_COHESION, _MOST_COHESION = -1.6, -2.0, 3.0


@kernel
def familiarity_of_rows(points: np.ndarray, offsets: np.ndarray, tf_idf: TfIdf) -> np.ndarray:
    measures, found = np.zeros((len(offsets) - 1, MEASURES), np.float32), room_for(offsets, tf_idf)
    for row in range(len(measures)):
        find_ngrams(points[offsets[row] : offsets[row + 1]], tf_idf, found)
        add_familiarity(found, tf_idf, 1.0, measures[row])
    return measures


@inner_kernel
def add_familiarity(found: Found, tf_idf: TfIdf, share: float, measures: np.ndarray) -> None:
    """Add this `share` of each measure."""
    known = 0.0
    for length in range(1, _LENGTHS + 1):
        # Without the boundaries, or a word that is known would be unfamiliar for standing alone.
        inside = found.nodes[found.starts[length - 1] + int(length > 1) : found.starts[length] - 1]
        if len(inside):
            known = _known_share(inside, tf_idf.weights)
        if len(inside) and length == 2:
            measures[_LENGTHS] += share * _cohesion(found.singles[1:], inside, tf_idf)
        measures[length - 1] += share * known
    measures[_LENGTHS + 1] += share / math.sqrt(found.starts[1])


@inner_kernel
def _known_share(nodes: np.ndarray, weights: np.ndarray) -> float:
    known = 0
    for nth in range(len(nodes)):
        known += int(weights[np.uint32(nodes[nth])] != 0)
    return known / len(nodes)


@inner_kernel
def _cohesion(singles: np.ndarray, pairs: np.ndarray, tf_idf: TfIdf) -> float:
    """How much commoner the bigrams are than their characters make them by chance.

    Nearly any two kana have been seen together, so being known is not enough.
    """
    weights, rarest, total = tf_idf.weights, tf_idf.unknown_weights[0] ** 2, 0.0  # the idf of a count of 1
    for nth in range(len(pairs)):
        first, second = weights[np.uint32(singles[nth])], weights[np.uint32(singles[nth + 1])]
        both = weights[np.uint32(pairs[nth])]
        by_chance = 2 * rarest - first**2 - second**2 - tf_idf.log_total
        expected = max(by_chance, _UNKNOWN_COUNT) if first * second != 0 else _UNKNOWN_COUNT
        found = rarest - both**2 if both != 0 else _UNKNOWN_COUNT
        total += min(max(found - expected, _LEAST_COHESION), _MOST_COHESION)
    return (total / len(pairs) - _LEAST_COHESION) / (_MOST_COHESION - _LEAST_COHESION)
