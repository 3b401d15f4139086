"""Listing the steps that may be taken from each character of a passage."""

from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel
from glyphcli.spelling.channel import FILLER, FORM, JOIN, KEPT, Channel
from glyphcli.spelling.characters import Met
from glyphcli.spelling.forms import LONGEST_REWRITE, row_of_pair
from glyphcli.spelling.hangul import SYLLABLES
from glyphcli.spelling.joins import PART_POINTS, SIDES, Joins
from glyphcli.spelling.trigrams import Trigrams
from glyphcli.spelling.weighing import AS_FILLER, BLANK, COLUMNS, PROTECTION, SURPRISAL, is_mark, weigh_places

MOST_STEPS = 128
# A step's columns: the place that it leads to, its kind, and the characters that were meant, ended by 0.
END, KIND, MEANT = range(3)
STEP_COLUMNS = MEANT + LONGEST_REWRITE
# Between two parts of a character.
_MOST_MARKS = 3
_FIRST_SYLLABLE = SYLLABLES.start


class Lattice(NamedTuple):
    """For each place in a passage. Its first step keeps the typed character."""

    counts: np.ndarray
    steps: np.ndarray  # (places, MOST_STEPS, STEP_COLUMNS)
    log_odds: np.ndarray  # (places, MOST_STEPS)
    # With the columns that `weighing` names.
    places: np.ndarray

    @classmethod
    def empty(cls, places: int) -> "Lattice":
        steps = np.empty((places, MOST_STEPS, STEP_COLUMNS), np.int32), np.empty((places, MOST_STEPS))
        return cls(np.zeros(places, np.int32), *steps, np.zeros((places + 1, COLUMNS)))


@inner_kernel
def list_steps(text: np.ndarray, model: Trigrams, met: Met, joins: Joins, channel: Channel, lattice: Lattice) -> None:
    """The places' surprisals must be filled in."""
    weigh_places(text, model, met, channel, lattice.places)
    for place in range(len(text)):
        lattice.counts[place] = 0
        _add(lattice, place, place + 1, text[place], KEPT, 0.0)
        _add_filler(text, place, channel, lattice)
        _add_rivals(text[place], place, met, channel, lattice)
        _add_pairs(text, place, model, joins, channel, lattice)
        _add_parts(text, place, joins, channel, lattice)


@inner_kernel
def _add(lattice: Lattice, place: int, end: int, meant: int, kind: int, log_odds: float) -> None:
    """A place that is full forgets its last step."""
    nth = min(lattice.counts[place], MOST_STEPS - 1)
    lattice.steps[place, nth, END], lattice.steps[place, nth, KIND] = end, kind
    lattice.steps[place, nth, MEANT], lattice.steps[place, nth, MEANT + 1] = meant, 0
    lattice.log_odds[place, nth], lattice.counts[place] = log_odds, nth + 1


@inner_kernel
def _most_gain(places: np.ndarray, start: int, end: int) -> float:
    """About the most that changing these characters can gain: their surprisal, and the next one's."""
    gain = places[end, SURPRISAL]
    for place in range(start, end):
        gain += places[place, SURPRISAL] - places[place, PROTECTION]
    return gain


@inner_kernel
def _protection(places: np.ndarray, start: int, end: int) -> float:
    total = 0.0
    for place in range(start, end):
        total += places[place, PROTECTION]
    return total


@inner_kernel
def _add_filler(text: np.ndarray, place: int, channel: Channel, lattice: Lattice) -> None:
    """It runs on for as long as the character does."""
    places, end = lattice.places, place + 1
    while end < len(text) and text[end] == text[place]:
        end += 1
    log_odds = places[place, AS_FILLER] - channel.filler_cost
    if log_odds + _most_gain(places, place, end) > channel.least_surprisal / 2:
        log_odds -= _protection(places, place, end)
        _add(lattice, place, end, 0, FILLER, log_odds)
        if channel.spaced and is_mark(places, place) and text[place] != BLANK:
            _add(lattice, place, end, BLANK, FILLER, log_odds)


@inner_kernel
def _add_rivals(point: int, place: int, met: Met, channel: Channel, lattice: Lattice) -> None:
    row, protection = met.rows[point], lattice.places[place, PROTECTION]
    least = channel.least_surprisal - _most_gain(lattice.places, place, place + 1)
    for nth in range(met.offsets[row], met.offsets[row + 1]):
        log_odds, kind = met.log_odds[nth], met.kinds[nth]
        if log_odds < least - protection:
            break
        if kind == FORM or log_odds >= least:
            _add(lattice, place, place + 1, met.rivals[nth], kind, log_odds - (kind != FORM) * protection)


@inner_kernel
def _add_pairs(text: np.ndarray, place: int, model: Trigrams, joins: Joins, channel: Channel, lattice: Lattice) -> None:
    """What a pair becomes may pair again, as the letters of a syllable do."""
    joined, log_odds, marks = text[place], -channel.pair_cost, 0
    for other in range(place + 1, len(text)):
        rule = row_of_pair(joins.pairs, joined, text[other])
        if rule < 0:
            if marks == _MOST_MARKS or not is_mark(lattice.places, other):
                return
            log_odds, marks = log_odds + _as_skipped(text, other, lattice.places), marks + 1
            continue
        joined, marks = joins.rewritten[rule, 0], 0
        if joined < _FIRST_SYLLABLE:
            _add(lattice, place, other + 1, joined, FORM, log_odds - channel.rewrite_cost * (joins.rewritten[rule, 1] != 0))
            for nth in range(1, LONGEST_REWRITE):
                lattice.steps[place, lattice.counts[place] - 1, MEANT + nth] = joins.rewritten[rule, nth]
            return
        if model.unigrams[joined]:
            _add(lattice, place, other + 1, joined, JOIN, log_odds)


@inner_kernel
def _as_skipped(text: np.ndarray, place: int, places: np.ndarray) -> float:
    """The log-odds of a filler inside a character."""
    return (places[place, AS_FILLER] if text[place] != text[place - 1] else 0.0) - places[place, PROTECTION]


@inner_kernel
def _add_parts(text: np.ndarray, place: int, joins: Joins, channel: Channel, lattice: Lattice) -> None:
    places, skipped = lattice.places, 0.0
    for other in range(place + 1, min(place + 2 + _MOST_MARKS, len(text))):
        if max(text[place], text[other]) < PART_POINTS:
            log_odds = skipped - channel.join_cost - channel.part_protection * (places[place, PROTECTION] + places[other, PROTECTION])
            gain = _most_gain(places, place, other + 1) + _protection(places, place, other + 1)
            least = max(channel.least_surprisal - gain - log_odds, -channel.worst_fit)
            for side in range(0, SIDES, 2):
                first, second = text[place] * SIDES + side, text[other] * SIDES + side + 1
                _add_wholes(first, second, least, joins, lattice, place, other + 1, log_odds - channel.stacked_cost * (side == 0))
        if not is_mark(places, other):
            return
        skipped += _as_skipped(text, other, places)


@inner_kernel
def _add_wholes(
    first: int, second: int, least: float, joins: Joins, lattice: Lattice, place: int, end: int, log_odds: float
) -> None:
    """Those that the second part is in. The first, a radical as a rule, may be typed unlike it, as `水` for `氵`."""
    left = joins.starts[first]
    for right in range(joins.starts[second], joins.starts[second + 1]):
        whole = joins.wholes[right]
        while left < joins.starts[first + 1] and joins.wholes[left] < whole:
            left += 1
        is_like = left < joins.starts[first + 1] and joins.wholes[left] == whole
        fit = joins.log_chances[right] + max(joins.log_chances[left] if is_like else -np.inf, joins.unlike[first])
        if fit > least:
            _add(lattice, place, end, whole, JOIN, log_odds + fit)
