"""Listing the steps that may be taken from each character of a passage."""

from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel, step_kernel
from glyphcli.spelling.channel import FILLER, FIRST_DISGUISE, FORM, JOIN, KANA, KEPT, Channel, Effort
from glyphcli.spelling.characters import Met
from glyphcli.spelling.forms import LONGEST_REWRITE, row_of_pair
from glyphcli.spelling.joins import PART_POINTS, SIDES, Joins
from glyphcli.spelling.shelter import is_mark
from glyphcli.spelling.trigrams import Trigrams, follow, guess, last_single, nats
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
    # While a place's rivals are listed, what each gains between its typed neighbours.
    gains: np.ndarray


@step_kernel
def empty_lattice(size: int) -> Lattice:
    steps = np.empty((size, MOST_STEPS, STEP_COLUMNS), np.int32)
    return Lattice(np.empty(size, np.int32), steps, np.empty((size, MOST_STEPS)), np.empty(MOST_STEPS))


class Reach(NamedTuple):
    """Rivals and parts are tried only where there is so much to gain, and then only so many rivals."""

    least_gain: float
    rivals: int
    # How far behind the typed text any step may be, between its typed neighbours.
    margin: float


class _Gap(NamedTuple):
    """Typed characters that one step would replace."""

    start: int
    end: int
    # The nodes of their neighbours; and the surprisal that they and the one after them have.
    before: int
    after: int
    typed: float


class Tables(NamedTuple):
    """All that a search reads."""

    model: Trigrams
    met: Met
    joins: Joins
    channel: Channel
    effort: Effort


@inner_kernel
def list_steps(text: np.ndarray, reach: Reach, tables: Tables, places: Places, lattice: Lattice) -> int:
    """Returns how many steps are changes."""
    changes = 0
    for place in range(len(text)):
        lattice.counts[place] = 0
        _add(lattice, place, place + 1, text[place], KEPT, 0.0)
        _add_filler(text, place, reach, tables, places, lattice)
        _add_pairs(text, place, tables, places, lattice)
        if most_gain(places, place, place + 1) >= reach.least_gain:
            _add_rivals(text, place, reach, tables, places, lattice)
            _add_parts(text, place, reach, tables, places, lattice)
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
def _gap(text: np.ndarray, start: int, end: int, model: Trigrams, places: Places) -> _Gap:
    typed = 0.0
    for place in range(start, end + 1):
        typed += places.surprisals[place]
    after = model.unigrams[text[end] if end < len(text) else BOUNDARY]
    return _Gap(start, end, last_single(places.states[start]), after, typed)


@inner_kernel
def _guessed_gain(gap: _Gap, meant: int, model: Trigrams) -> float:
    """About the most that the trigrams gain if this character fills the gap."""
    node = model.unigrams[np.uint32(meant)]
    return gap.typed - guess(model, gap.before, node) - guess(model, node, gap.after)


@inner_kernel
def _add_filler(text: np.ndarray, place: int, reach: Reach, tables: Tables, places: Places, lattice: Lattice) -> None:
    """It runs on for as long as the character does."""
    end, log_odds = place + 1, places.as_filler[place] - places.protections[place]
    while end < len(text) and text[end] == text[place]:
        end, log_odds = end + 1, log_odds - places.protections[end]
    # Only the next character is left to cost anything.
    if places.as_filler[place] + most_gain(places, place, end) <= tables.effort.least_surprisal / 2:
        return
    gap = _gap(text, place, end, tables.model, places)
    if log_odds + gap.typed - guess(tables.model, gap.before, gap.after) > -reach.margin:
        _add(lattice, place, end, 0, FILLER, log_odds)
    may_be_blank = tables.channel.spaced and is_mark(places.roles[place]) and text[place] != _BLANK
    if may_be_blank and log_odds + _guessed_gain(gap, _BLANK, tables.model) > -reach.margin:
        _add(lattice, place, end, _BLANK, FILLER, log_odds)


@inner_kernel
def _add_rivals(text: np.ndarray, place: int, reach: Reach, tables: Tables, places: Places, lattice: Lattice) -> None:
    """Equal forms, and the best of the others that are not far behind the typed character."""
    model, met, effort, row = tables.model, tables.met, tables.effort, tables.met.rows[text[place]]
    gap, floor, first = (
        _gap(text, place, place + 1, model, places),
        -min(reach.margin, effort.margin),
        lattice.counts[place],
    )
    protection = places.protections[place] + tables.channel.mark_protection * is_mark(places.roles[place])
    after = text[place + 1] if place + 1 < len(text) else BOUNDARY
    for nth in range(
        np.uint32(met.offsets[row]), np.uint32(min(met.offsets[row + 1], met.offsets[row] + reach.rivals))
    ):
        rival, kind, log_odds = met.rivals[nth], met.kinds[nth], met.log_odds[nth]
        if log_odds < effort.least_surprisal - gap.typed:
            return
        guessed = log_odds + _guessed_gain(gap, rival, model)
        if kind < FIRST_DISGUISE:
            if guessed > -reach.margin:
                lattice.gains[min(lattice.counts[place], MOST_STEPS - 1)] = np.inf
                _add(lattice, place, place + 1, rival, kind, log_odds)
        elif guessed - protection > floor:
            chance, state = follow(model, places.states[place], rival)
            gain = log_odds - protection + gap.typed + nats(chance * follow(model, state, after)[0])
            if gain > floor:
                lattice.gains[min(lattice.counts[place], MOST_STEPS - 1)] = gain
                _add(lattice, place, place + 1, rival, kind, log_odds - protection)
                floor = max(floor, _drop_worst(lattice, place, first, effort.listed_rivals))


@inner_kernel
def _drop_worst(lattice: Lattice, place: int, first: int, most: int) -> float:
    """If there are more than so many steps from the `first` on, the last one takes the worst one's slot.

    Returns the gain that was dropped.
    """
    worst = last = lattice.counts[place] - 1
    if last - first < most:
        return -np.inf
    for nth in range(first, last):
        worst = nth if lattice.gains[nth] < lattice.gains[worst] else worst
    dropped, lattice.gains[worst] = lattice.gains[worst], lattice.gains[last]
    lattice.log_odds[place, worst], lattice.counts[place] = lattice.log_odds[place, last], last
    for column in range(STEP_COLUMNS):
        lattice.steps[place, worst, column] = lattice.steps[place, last, column]
    return dropped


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
def _add_parts(text: np.ndarray, place: int, reach: Reach, tables: Tables, places: Places, lattice: Lattice) -> None:
    channel, skipped = tables.channel, -places.protections[place]
    margin = min(reach.margin, tables.effort.margin)
    for other in range(place + 1, min(place + 2 + _MOST_MARKS, len(text))):
        gap = _gap(text, place, other + 1, tables.model, places)
        for way in range(2 if max(text[place], text[other]) < PART_POINTS else 0):
            log_odds = skipped - places.protections[other] - channel.join_costs[way]
            first, second = text[place] * SIDES + 2 * way, text[other] * SIDES + 2 * way + 1
            _add_wholes(first, second, gap, log_odds, margin, tables, lattice)
        if not is_mark(places.roles[other]):
            return
        skipped += _as_skipped(text, other, places)


@inner_kernel
def _add_wholes(
    first: int, second: int, gap: _Gap, log_odds: float, margin: float, tables: Tables, lattice: Lattice
) -> None:
    """Those that the second part is in. The first, a radical as a rule, may be typed unlike it, as `水` for `氵`."""
    joins, channel = tables.joins, tables.channel
    least = max(tables.effort.least_surprisal - gap.typed - log_odds, -channel.worst_fit)
    left, left_end = joins.starts[first], joins.starts[first + 1]
    if left == left_end and joins.unlike[first] <= least:
        return
    for right in range(joins.starts[second], joins.starts[second + 1]):
        whole = joins.wholes[right]
        while left < left_end and joins.wholes[left] < whole:
            left += 1
        is_like = left < left_end and joins.wholes[left] == whole
        fit = joins.log_chances[right] + max(joins.log_chances[left] if is_like else -np.inf, joins.unlike[first])
        if fit > least and log_odds + fit + _guessed_gain(gap, whole, tables.model) > -margin:
            _add(lattice, gap.start, gap.end, whole, JOIN, log_odds + fit)
