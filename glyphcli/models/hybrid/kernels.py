"""Everything that walks the n-gram trie: counting, tf-idf features, and the search for a reading."""

import math

import numpy as np

from glyphcli.compiled import inner_kernel, kernel

ORDER = 3
BOUNDARY = 0x110000
# A node and a code point take 21 bits each; a slot holds a key and its node.
BITS = 21
MASK = (1 << BITS) - 1
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SUBLINEAR = np.array([0, *(1 + math.log(count) for count in range(1, 256))], np.float32)
_BEAM = 6
# A reading this far behind the best, in nats, is given up.
_BEAM_WIDTH = 7.0


@inner_kernel
def child(slots: np.ndarray, shift: np.uint64, parent: int, point: int) -> int:
    """The node that extends `parent` by `point`, or 0."""
    key = np.int64(parent) << BITS | np.int64(point)
    place = np.int64((np.uint64(key) * MULTIPLIER) >> shift)
    while slots[place] != 0 and slots[place] >> BITS != key:
        place += 1
    return slots[place] & MASK


@kernel
def keys_of(prefixes: np.ndarray, last: np.ndarray, order: int) -> np.ndarray:
    keys = np.empty(len(last), np.int64)
    count = 0
    for nth in range(len(last)):
        if order == 1 or prefixes[nth]:
            keys[count] = np.int64(prefixes[nth]) << BITS | last[nth]
            count += 1
    return keys[:count]


@kernel
def children(slots: np.ndarray, shift: np.uint64, prefixes: np.ndarray, last: np.ndarray, order: int) -> np.ndarray:
    """The n-grams that longer ones may extend: none that has reached the end of its text."""
    nodes = np.zeros(len(last), np.int32)
    for nth in range(len(last)):
        if order == 1 or (prefixes[nth] and last[nth] != BOUNDARY):
            nodes[nth] = child(slots, shift, prefixes[nth], last[nth])
    return nodes


@kernel
def tf_idf(
    points: np.ndarray,
    offsets: np.ndarray,
    unigrams: np.ndarray,
    slots: np.ndarray,
    shift: np.uint64,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = len(offsets) - 1
    room = ORDER * (offsets[-1] - offsets[0] + rows) + 1
    nodes, values, ends = np.empty(room, np.int32), np.empty(room, np.float32), np.zeros(rows + 1, np.int64)
    counts = np.zeros(len(weights), np.uint8)
    used = 0
    for row in range(rows):
        single, pair = np.int64(unigrams[BOUNDARY]), np.int64(0)
        unknown = -1  # the first character ends no trigram
        for position in range(offsets[row], offsets[row + 1] + 1):
            point = points[position] if position < offsets[row + 1] else BOUNDARY
            triple = child(slots, shift, pair, point) if pair else np.int64(0)
            pair = child(slots, shift, single, point) if single else np.int64(0)
            single = np.int64(unigrams[point])
            for node in (single, pair, triple):
                # Without branches, which the processor could not predict here.
                nodes[used] = node
                used += int((counts[node] == 0) & (node != 0))
                unknown += int(node == 0)
                counts[node] += counts[node] < 255
        # Unknown n-grams count towards the length, as a validation row's own n-grams do in training.
        square = np.float32(unknown * weights[0] * weights[0] + 1e-12)
        for nth in range(ends[row], used):
            values[nth] = _SUBLINEAR[counts[nodes[nth]]] * weights[nodes[nth]]
            square += values[nth] * values[nth]
            counts[nodes[nth]] = 0
        scale = np.float32(1 / math.sqrt(square))
        for nth in range(ends[row], used):
            values[nth] *= scale
        ends[row + 1] = used
    return nodes[:used], values[:used], ends


@kernel
def doubtful(
    points: np.ndarray, offsets: np.ndarray, unigrams: np.ndarray, slots: np.ndarray, shift: np.uint64
) -> np.ndarray:
    """True for each character that the training text never showed beside one of its neighbours.

    New words make such pairs all the time, so a row counts only if some character fits neither neighbour.
    """
    doubts = np.zeros(len(points), np.bool_)
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        single, after_break, stranded = unigrams[BOUNDARY], False, False
        for position in range(start, end + 1):
            point = points[position] if position < end else BOUNDARY
            breaks = start < end and not (single and child(slots, shift, single, point))
            if breaks:
                doubts[max(position - 1, start)] = doubts[min(position, end - 1)] = True
                stranded |= after_break
            single, after_break = unigrams[point], breaks
        if not stranded:
            for position in range(start, end):
                doubts[position] = False
    return doubts


@inner_kernel
def _extend(
    slots: np.ndarray, shift: np.uint64, chances: np.ndarray, single: int, pair: int, point: int, node: int
) -> tuple[np.float64, np.int64]:
    """The chance of `point`, whose unigram is `node`, after these n-grams; and the new last pair.

    `chances` holds, for each node, its discounted chance after its parent and the mass left to shorter n-grams.
    """
    chance, new_pair = np.float64(chances[node, 0]), np.int64(0)
    if single:
        new_pair = child(slots, shift, single, point) if node else np.int64(0)
        chance = chance * chances[single, 1] + (chances[new_pair, 0] if new_pair else 0.0)
    if pair:
        triple = child(slots, shift, pair, point) if new_pair else np.int64(0)
        chance = chance * chances[pair, 1] + (chances[triple, 0] if triple else 0.0)
    return chance, new_pair


@kernel
def best_readings(
    points: np.ndarray,
    offsets: np.ndarray,
    choices: np.ndarray,
    rivals: np.ndarray,
    odds: np.ndarray,
    unigrams: np.ndarray,
    slots: np.ndarray,
    shift: np.uint64,
    chances: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest spelling of each row by beam search, and how many nats likelier it is than the typed one.

    Where `choices` is not 0, it names a row of `rivals` (code points, ended by 0) and their `odds`
    of having been meant.
    """
    read, gains = points.copy(), np.zeros(len(offsets) - 1, np.float32)
    longest = np.max(offsets[1:] - offsets[:-1]) + 1
    chosen, came_from = np.zeros((longest, _BEAM), np.int32), np.zeros((longest, _BEAM), np.int32)
    # Two generations of the beam. Scores are chances relative to the typed text's.
    scores, singles, pairs = (
        np.zeros((2, _BEAM)),
        np.zeros((2, _BEAM), np.int64),
        np.zeros((2, _BEAM), np.int64),
    )
    narrowest = math.exp(-_BEAM_WIDTH)
    for row in range(len(gains)):
        start, end = offsets[row], offsets[row + 1]
        position = start
        while position < end:
            if not choices[position]:
                position += 1
                continue
            # A stretch runs from a doubtful character until two sure ones have made all readings agree.
            first = position
            before = points[first - 1] if first > start else BOUNDARY
            earlier = unigrams[points[first - 2] if first > start + 1 else BOUNDARY] if first > start else 0
            typed_single = np.int64(unigrams[before])
            typed_pair = child(slots, shift, earlier, before) if earlier else np.int64(0)
            now, size, sure = 0, 1, 0
            scores[0, 0], singles[0, 0], pairs[0, 0] = 1.0, typed_single, typed_pair
            while position <= end and sure < 2:
                typed = points[position] if position < end else BOUNDARY
                choice = choices[position] if position < end else 0
                sure = 0 if choice else sure + 1
                base, typed_pair = _extend(slots, shift, chances, typed_single, typed_pair, typed, unigrams[typed])
                typed_single = np.int64(unigrams[typed])
                step, new, grown = position - first, 1 - now, 0
                for old in range(size):
                    for nth in range(-1, rivals.shape[1]):
                        point = typed if nth < 0 else rivals[choice, nth]
                        score = scores[now, old] / base * (1.0 if nth < 0 else odds[choice, nth])
                        floor = scores[new, grown - 1] if grown == _BEAM else scores[new, 0] * narrowest * (grown > 0)
                        if nth >= 0 and (point == 0 or score <= floor):
                            break
                        chance, pair = _extend(
                            slots, shift, chances, singles[now, old], pairs[now, old], point, unigrams[point]
                        )
                        score *= chance
                        if score <= floor:
                            continue
                        grown = min(grown + 1, _BEAM)
                        at = grown - 1
                        while at > 0 and scores[new, at - 1] < score:
                            scores[new, at], singles[new, at] = scores[new, at - 1], singles[new, at - 1]
                            pairs[new, at] = pairs[new, at - 1]
                            chosen[step, at], came_from[step, at] = (
                                chosen[step, at - 1],
                                came_from[step, at - 1],
                            )
                            at -= 1
                        scores[new, at], singles[new, at], pairs[new, at] = score, unigrams[point], pair
                        chosen[step, at], came_from[step, at] = point, old
                now, size, position = new, grown, position + 1
                best = scores[now, 0]
                gains[row] += math.log(best)
                for nth in range(size):
                    scores[now, nth] /= best
            at = 0
            for back in range(position - 1, first - 1, -1):
                if back < end:
                    read[back] = chosen[back - first, at]
                at = came_from[back - first, at]
    return read, gains
