"""Judging each passage: whether it is disguised at all, in which ways, and what was meant."""

from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel, kernel, step_kernel
from glyphcli.spelling.channel import FIRST_DISGUISE, FORM, KEPT, KINDS, Effort
from glyphcli.spelling.lattice import (
    END,
    KIND,
    MEANT,
    MOST_STEPS,
    STEP_COLUMNS,
    Lattice,
    Reach,
    Tables,
    empty_lattice,
    list_steps,
)
from glyphcli.spelling.search import Beam, Frame, best_path, empty_beam, score_without
from glyphcli.spelling.trigrams import follow
from glyphcli.spelling.weighing import Places, empty_places, most_gain, off_topic_odds, suspicion, weigh
from glyphcli.text.ngrams import BOUNDARY
from glyphcli.text.ragged import cut_windows

# An edit's columns are a step's, then where it starts, and its passage. Places count through all the texts.
START, PASSAGE = STEP_COLUMNS, STEP_COLUMNS + 1
_KIND_COUNT = len(KINDS)


class Scratch(NamedTuple):
    places: Places
    lattice: Lattice
    beam: Beam


@step_kernel
def empty_scratch(size: int, effort: Effort) -> Scratch:
    return Scratch(empty_places(size), empty_lattice(size), empty_beam(size, effort.beam, effort.beam_width))


class Findings(NamedTuple):
    # A row for each edit, in order.
    edits: np.ndarray
    # Each (passages, kinds), in nats. The evidence is the gain, but no more than the whole reading has over clean
    # text on any topic.
    gains: np.ndarray
    evidence: np.ndarray
    # For each passage, a character.
    suspicions: np.ndarray


@kernel
def find_edits(points: np.ndarray, offsets: np.ndarray, tables: Tables, skim: bool) -> Findings:
    """Every edit that earns its fee. A long text has evidence to spare, so one may `skim` it for plain ones."""
    channel, scratch = tables.channel, empty_scratch(min(tables.channel.passage, len(points)), tables.effort)
    cuts, rows = cut_windows(offsets, channel.passage, len(points))
    edits, used = np.empty((len(points), PASSAGE + 1), np.int32), 0
    gains, evidence = np.zeros((len(rows), _KIND_COUNT), np.float32), np.zeros((len(rows), _KIND_COUNT), np.float32)
    suspicions, opening = np.empty(len(rows)), follow(tables.model, 0, BOUNDARY)[1]
    for passage in range(len(rows)):
        start, end = offsets[rows[passage]], offsets[rows[passage] + 1]
        text, state = points[cuts[passage] : cuts[passage + 1]], opening if cuts[passage] == start else 0
        frame = Frame(len(text), cuts[passage + 1] == end, scratch.places.states, scratch.places.surprisals)
        suspicions[passage] = suspicion(text, state, tables.model, channel, scratch.places) / max(len(text), 1)
        least = channel.plain_suspicion if skim and end - start > channel.long_text else channel.least_suspicion
        gain = _read(text, frame, tables, scratch, gains[passage]) if suspicions[passage] > least else 0.0
        if gain > 0:
            used = _record(scratch, len(text), cuts[passage], passage, edits, used)
            _fill_evidence(text, gain, gains[passage], tables, scratch.places, evidence[passage])
    return Findings(edits[:used], gains, evidence, suspicions)


@inner_kernel
def _fill_evidence(
    text: np.ndarray, gain: float, gains: np.ndarray, tables: Tables, places: Places, evidence: np.ndarray
) -> None:
    """An old form is one on any topic, and says nothing of other disguises."""
    disguised = 0.0
    for kind in range(_KIND_COUNT):
        disguised += gains[kind] * (kind != FORM)
    most = min(gain, disguised) - max(off_topic_odds(text, tables.met, tables.channel, places), 0.0)
    for kind in range(_KIND_COUNT):
        evidence[kind] = gains[kind] if kind == FORM else min(gains[kind], most)


@inner_kernel
def _read(text: np.ndarray, frame: Frame, tables: Tables, scratch: Scratch, gains: np.ndarray) -> float:
    """How much likelier the beam's path is than the typed passage; 0 if that is to stay."""
    model, effort, (places, lattice, beam) = tables.model, tables.effort, scratch
    weigh(text, model, tables.met, tables.channel, places)
    typed = -places.surprisals[len(text)] * frame.ends_text
    for place in range(len(text)):
        typed -= places.surprisals[place]
    # First comes a probe, then the whole lattice, and then that again without each kind that did not earn its fee.
    reach = Reach(_least_probed(places, len(text), effort.probes), effort.probed_rivals, effort.probe_margin)
    probing, barred = True, 0
    while barred or list_steps(text, reach, tables, places, lattice):
        best = best_path(model, lattice, frame, barred, beam)
        if best - typed < effort.least_probed_gain:
            break
        if probing:
            probing, reach = False, Reach(-np.inf, MOST_STEPS, np.inf)
            continue
        weakest = _weakest_kind(best, frame, tables, scratch, gains)
        if weakest == KEPT:
            return best - typed
        barred |= 1 << weakest
    for kind in range(_KIND_COUNT):
        gains[kind] = 0
    return 0.0


@inner_kernel
def _least_probed(places: Places, length: int, count: int) -> float:
    """What each of the `count` most promising places has to gain."""
    least = np.inf
    for _ in range(count):
        next_best = -np.inf
        for place in range(length):
            gain = most_gain(places, place, place + 1)
            next_best = max(next_best, gain) if gain < least else next_best
        least = next_best
    return least


@inner_kernel
def _weakest_kind(best: float, frame: Frame, tables: Tables, scratch: Scratch, gains: np.ndarray) -> int:
    """Fill in what each kind gains on the path, and name the one that is furthest from earning its fee, if any.

    Equal forms are never barred, or a look-alike would stand in for one.
    """
    lattice, path, used = scratch.lattice, scratch.beam.path, 0
    for place in range(frame.length):
        used |= 1 << int(lattice.steps[place, path[place], KIND]) if path[place] else 0
    weakest, shortfall = KEPT, 0.0
    for kind in range(_KIND_COUNT):
        gains[kind] = 0
        if used >> kind & 1:
            gains[kind] = best - score_without(tables.model, lattice, frame, path, kind)
            if kind >= FIRST_DISGUISE and tables.channel.fees[kind] - gains[kind] > shortfall:
                weakest, shortfall = kind, tables.channel.fees[kind] - gains[kind]
    return weakest


@inner_kernel
def _record(scratch: Scratch, length: int, start: int, passage: int, edits: np.ndarray, used: int) -> int:
    """Add the path's changes to the `used` edits, and note each place's kind. Returns how many there are then."""
    lattice, path = scratch.lattice, scratch.beam.path
    for place in range(length):
        scratch.places.kinds[place] = lattice.steps[place, path[place], KIND]
        if path[place]:
            for column in range(KIND, STEP_COLUMNS):
                is_past_end = column > MEANT and edits[used, column - 1] == 0
                edits[used, column] = 0 if is_past_end else lattice.steps[place, path[place], column]
            edits[used, START], edits[used, PASSAGE] = start + place, passage
            edits[used, END] = start + lattice.steps[place, path[place], END]
            used += 1
    return used
