"""The search for the spelling that was probably meant, over a trigram model in an n-gram trie."""

import math

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.text.ngrams import BOUNDARY, child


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
def best_spellings(
    points: np.ndarray,
    offsets: np.ndarray,
    choices: np.ndarray,
    rivals: np.ndarray,
    odds: np.ndarray,
    unigrams: np.ndarray,
    slots: np.ndarray,
    shift: np.uint64,
    chances: np.ndarray,
    beam: int,
    beam_width: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest spelling of each row by beam search, and how many nats likelier it is than the typed one.

    Where `choices` is not 0, it names a row of `rivals` (code points, ended by 0) and their `odds`
    of having been meant.
    """
    meant, gains = points.copy(), np.zeros(len(offsets) - 1, np.float32)
    longest = np.max(offsets[1:] - offsets[:-1]) + 1
    chosen, came_from = np.zeros((longest, beam), np.int32), np.zeros((longest, beam), np.int32)
    # Two generations of the beam. Scores are chances relative to the typed text's.
    scores, singles, pairs = (
        np.zeros((2, beam)),
        np.zeros((2, beam), np.int64),
        np.zeros((2, beam), np.int64),
    )
    narrowest = math.exp(-beam_width)
    for row in range(len(gains)):
        start, end = offsets[row], offsets[row + 1]
        position = start
        while position < end:
            if not choices[position]:
                position += 1
                continue
            # A stretch runs from a doubtful character until two sure ones have made all spellings agree.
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
                        floor = scores[new, grown - 1] if grown == beam else scores[new, 0] * narrowest * (grown > 0)
                        if nth >= 0 and (point == 0 or score <= floor):
                            break
                        chance, pair = _extend(
                            slots, shift, chances, singles[now, old], pairs[now, old], point, unigrams[point]
                        )
                        score *= chance
                        if score <= floor:
                            continue
                        grown = min(grown + 1, beam)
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
                    meant[back] = chosen[back - first, at]
                at = came_from[back - first, at]
    return meant, gains
