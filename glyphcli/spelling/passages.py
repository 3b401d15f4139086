"""Judging each passage: whether it is disguised at all, in which ways, and what was meant."""

from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.spelling.channel import FIRST_DISGUISE, FORM, KEPT, KINDS, Channel
from glyphcli.spelling.lattice import END, KIND, MEANT, MOST_STEPS, STEP_COLUMNS, Lattice, Reach, Tables, list_steps
from glyphcli.spelling.search import Beam, Frame, best_path, score_without
from glyphcli.spelling.trigrams import follow
from glyphcli.spelling.weighing import Places, most_gain, off_topic_odds, suspicion, weigh
from glyphcli.text.ngrams import BOUNDARY

# An edit's columns are a step's, then where it starts, and its passage. Places count through all the texts.
START, PASSAGE = STEP_COLUMNS, STEP_COLUMNS + 1
_KIND_COUNT = len(KINDS)


class Scratch(NamedTuple):
    places: Places
    lattice: Lattice
    beam: Beam

    @classmethod
    def empty(cls, channel: Channel) -> "Scratch":
        size = channel.passage
        return cls(Places.empty(size), Lattice.empty(size), Beam.empty(size, channel.beam, channel.beam_width))


@kernel
def find_edits(
    points: np.ndarray, cuts: np.ndarray, rows: np.ndarray, suspicions: np.ndarray, tables: Tables, scratch: Scratch
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edits in order; and for each passage and kind, its gain and its evidence. `rows` are the passages' texts.

    A passage is searched only if it is more suspicious than `suspicions` says, which then gets its own figure.
    The evidence is the gain, but no more than the whole reading has over clean text on any topic. An old
    form is one on any topic, and says nothing of other disguises.
    """
    edits, used = np.empty((len(points), PASSAGE + 1), np.int32), 0
    gains, evidence = np.zeros((len(rows), _KIND_COUNT), np.float32), np.zeros((len(rows), _KIND_COUNT), np.float32)
    for passage in range(len(rows)):
        text = points[cuts[passage] : cuts[passage + 1]]
        starts_text = passage == 0 or rows[passage - 1] != rows[passage]
        ends_text = passage + 1 == len(rows) or rows[passage + 1] != rows[passage]
        frame = Frame(len(text), follow(tables.model, 0, BOUNDARY)[1] if starts_text else 0, ends_text)
        own = suspicion(text, frame.first_state, tables.model, tables.channel, scratch.places) / max(len(text), 1)
        gain = _read(text, frame, tables, scratch, gains[passage]) if own > suspicions[passage] else 0.0
        suspicions[passage] = own
        if gain > 0:
            used = _record(scratch, len(text), cuts[passage], passage, edits, used)
            gain = min(gain, gains[passage].sum() - gains[passage, FORM])
            gain -= max(off_topic_odds(text, tables.met, tables.channel, scratch.places), 0.0)
            for kind in range(_KIND_COUNT):
                evidence[passage, kind] = gains[passage, kind] if kind == FORM else min(gains[passage, kind], gain)
    return edits[:used].copy(), gains, evidence


@inner_kernel
def _read(text: np.ndarray, frame: Frame, tables: Tables, scratch: Scratch, gains: np.ndarray) -> float:
    """How much likelier the beam's path is than the typed passage; 0 if that is to stay."""
    model, channel, (places, lattice, beam) = tables.model, tables.channel, scratch
    weigh(text, model, tables.met, channel, places)
    typed = -places.surprisals[len(text)] * frame.ends_text
    for place in range(len(text)):
        typed -= places.surprisals[place]
    # First comes a probe, then the whole lattice, and then that again without each kind that did not earn its fee.
    reach = Reach(_least_probed(places, len(text), channel.probes), channel.probed_rivals)
    probing, barred = True, 0
    while barred or list_steps(text, reach, tables, places, lattice):
        best = best_path(model, lattice, frame, barred, beam)
        if best - typed < channel.least_probed_gain:
            break
        if probing:
            probing, reach = False, Reach(-np.inf, MOST_STEPS)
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
