"""Listing the steps that may be taken from each character of a passage."""

import math
from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel
from glyphcli.spelling.channel import FILLER, FIRST_DISGUISE, FORM, JOIN, KANA, KEPT, Channel
from glyphcli.spelling.characters import Met
from glyphcli.spelling.forms import LONGEST_REWRITE, row_of_pair
from glyphcli.spelling.joins import PART_POINTS, SIDES, Joins
from glyphcli.spelling.shelter import is_mark
from glyphcli.spelling.trigrams import Trigrams, follow
from glyphcli.spelling.weighing import Places, most_gain
from glyphcli.text.ngrams import BOUNDARY
from glyphcli.text.scripts import SYLLABLES

# A step's columns: the place that it leads to, its kind, and the characters that were meant, ended by 0.
END, KIND, MEANT = range(3)
STEP_COLUMNS = MEANT + LONGEST_REWRITE
MOST_STEPS = 128
# Between two parts of a character.
_MOST_MARKS = 3
_FIRST_SYLLABLE, _BLANK = SYLLABLES.start, ord(" ")


class Lattice(NamedTuple):
    """For each place in a passage. Its first step keeps the typed character."""

    counts: np.ndarray
    steps: np.ndarray  # (places, steps, columns)
    # Of what was typed, where that was meant.
    log_odds: np.ndarray  # (places, steps)

    @classmethod
    def empty(cls, size: int) -> "Lattice":
        shape = (size, MOST_STEPS)
        return cls(np.zeros(size, np.int32), np.empty((*shape, STEP_COLUMNS), np.int32), np.empty(shape))


class Reach(NamedTuple):
    """Rivals and parts are tried only where there is so much to gain, and then only so many rivals."""

    least_gain: float
    rivals: int


class Tables(NamedTuple):
    """All that a search reads."""

    model: Trigrams
    met: Met
    joins: Joins
    channel: Channel


@inner_kernel
def list_steps(text: np.ndarray, reach: Reach, tables: Tables, places: Places, lattice: Lattice) -> int:
    """Returns how many steps are changes."""
    changes = 0
    for place in range(len(text)):
        lattice.counts[place] = 0
        _add(lattice, place, place + 1, text[place], KEPT, 0.0)
        _add_filler(text, place, tables.channel, places, lattice)
        _add_pairs(text, place, tables, places, lattice)
        if most_gain(places, place, place + 1) >= reach.least_gain:
            _add_rivals(text, place, reach, tables, places, lattice)
            _add_parts(text, place, tables, places, lattice)
        changes += lattice.counts[place] - 1
    return changes


@inner_kernel
def _add(lattice: Lattice, place: int, end: int, meant: int, kind: int, log_odds: float) -> None:
    """A place that is full forgets its last step."""
    nth = min(lattice.counts[place], MOST_STEPS - 1)
    lattice.steps[place, nth, END], lattice.steps[place, nth, KIND] = end, kind
    lattice.steps[place, nth, MEANT], lattice.steps[place, nth, MEANT + 1] = meant, 0
    lattice.log_odds[place, nth], lattice.counts[place] = log_odds, nth + 1


@inner_kernel
def _add_filler(text: np.ndarray, place: int, channel: Channel, places: Places, lattice: Lattice) -> None:
    """It runs on for as long as the character does."""
    end = place + 1
    while end < len(text) and text[end] == text[place]:
        end += 1
    # Only the next character is left to cost anything.
    if places.as_filler[place] + most_gain(places, place, end) > channel.least_surprisal / 2:
        log_odds = places.as_filler[place]
        for each in range(place, end):
            log_odds -= places.protections[each]
        _add(lattice, place, end, 0, FILLER, log_odds)
        if channel.spaced and is_mark(places.roles[place]) and text[place] != _BLANK:
            _add(lattice, place, end, _BLANK, FILLER, log_odds)


@inner_kernel
def _add_rivals(text: np.ndarray, place: int, reach: Reach, tables: Tables, places: Places, lattice: Lattice) -> None:
    """Equal forms, and others that are not far behind the typed character between its typed neighbours."""
    met, channel, row = tables.met, tables.channel, tables.met.rows[text[place]]
    typed = places.surprisals[place] + places.surprisals[place + 1]
    protection = places.protections[place] + channel.mark_protection * is_mark(places.roles[place])
    after = text[place + 1] if place + 1 < len(text) else BOUNDARY
    least_odds, least_chance = math.exp(channel.least_surprisal - typed), math.exp(protection - channel.margin - typed)
    for nth in range(met.offsets[row], min(met.offsets[row + 1], met.offsets[row] + reach.rivals)):
        rival, kind, odds = met.rivals[nth], met.kinds[nth], met.odds[nth]
        if odds < least_odds:
            return
        if kind < FIRST_DISGUISE:
            _add(lattice, place, place + 1, rival, kind, math.log(odds))
            continue
        chance, state = follow(tables.model, places.states[place], rival)
        if odds * chance > least_chance and odds * chance * follow(tables.model, state, after)[0] > least_chance:
            _add(lattice, place, place + 1, rival, kind, math.log(odds) - protection)


@inner_kernel
def _add_pairs(text: np.ndarray, place: int, tables: Tables, places: Places, lattice: Lattice) -> None:
    """What a pair becomes may pair again, as the letters of a syllable do."""
    joins, channel = tables.joins, tables.channel
    joined, skipped, marks = text[place], 0.0, 0
    for other in range(place + 1, len(text)):
        may_pair = text[other] < PART_POINTS and joins.ends_pair[text[other]]
        rule = row_of_pair(joins.pairs, joined, text[other]) if may_pair else -1
        if rule < 0:
            if marks == _MOST_MARKS or not is_mark(places.roles[other]):
                return
            skipped, marks = skipped + _as_skipped(text, other, places), marks + 1
            continue
        joined, marks = joins.rewritten[rule, 0], 0
        if joins.rewritten[rule, 1]:
            _add(lattice, place, other + 1, joined, KANA, skipped - channel.pre_war_cost)
            for nth in range(1, LONGEST_REWRITE):
                lattice.steps[place, lattice.counts[place] - 1, MEANT + nth] = joins.rewritten[rule, nth]
            return
        if joined < _FIRST_SYLLABLE:
            _add(lattice, place, other + 1, joined, FORM, skipped - channel.pair_cost)
        # A doubled jamo is no final, but laughter: `좋아ㅎㅎ`.
        elif tables.model.unigrams[joined] and not (other + 1 < len(text) and text[other + 1] == text[other]):
            _add(lattice, place, other + 1, joined, JOIN, skipped - channel.pair_cost)


@inner_kernel
def _as_skipped(text: np.ndarray, place: int, places: Places) -> float:
    """The log-odds of a filler inside a character."""
    return (places.as_filler[place] if text[place] != text[place - 1] else 0.0) - places.protections[place]


@inner_kernel
def _add_parts(text: np.ndarray, place: int, tables: Tables, places: Places, lattice: Lattice) -> None:
    channel, skipped, typed = tables.channel, -places.protections[place], places.surprisals[place]
    for other in range(place + 1, min(place + 2 + _MOST_MARKS, len(text))):
        typed += places.surprisals[other]
        for way in range(2 if max(text[place], text[other]) < PART_POINTS else 0):
            log_odds = skipped - places.protections[other] - channel.join_costs[way]
            least = max(channel.least_surprisal - typed - places.surprisals[other + 1] - log_odds, -channel.worst_fit)
            first, second = text[place] * SIDES + 2 * way, text[other] * SIDES + 2 * way + 1
            _add_wholes(first, second, least, tables.joins, lattice, place, other + 1, log_odds)
        if not is_mark(places.roles[other]):
            return
        skipped += _as_skipped(text, other, places)


@inner_kernel
def _add_wholes(
    first: int, second: int, least: float, joins: Joins, lattice: Lattice, place: int, end: int, log_odds: float
) -> None:
    """Those that the second part is in. The first, a radical as a rule, may be typed unlike it, as `水` for `氵`."""
    left = joins.starts[first]
    for right in range(
        joins.starts[second],
        joins.starts[second + 1] if joins.starts[first + 1] > left or joins.unlike[first] > least else 0,
    ):
        whole = joins.wholes[right]
        while left < joins.starts[first + 1] and joins.wholes[left] < whole:
            left += 1
        is_like = left < joins.starts[first + 1] and joins.wholes[left] == whole
        fit = joins.log_chances[right] + max(joins.log_chances[left] if is_like else -np.inf, joins.unlike[first])
        if fit > least:
            _add(lattice, place, end, whole, JOIN, log_odds + fit)
