"""The likeliest path through a lattice, by beam search. Of readings that end alike, only the best goes on."""

from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel, step_kernel
from glyphcli.spelling.channel import KEPT
from glyphcli.spelling.lattice import END, KIND, MEANT, STEP_COLUMNS, Lattice
from glyphcli.spelling.trigrams import Trigrams, follow, nats
from glyphcli.text.ngrams import BOUNDARY

# A reading's columns: the trigram state, and the place, reading and step that it came by.
_STATE, _PLACE, _READING, _STEP = range(4)


class Frame(NamedTuple):
    """A passage as typed: its length, whether the text ends with it, and its places' states and surprisals."""

    length: int
    ends_text: bool
    states: np.ndarray
    surprisals: np.ndarray


class Beam(NamedTuple):
    """For each place, the readings that have reached it."""

    sizes: np.ndarray
    scores: np.ndarray  # (places, readings)
    readings: np.ndarray  # (places, readings, 4)
    # The score that a newcomer must beat.
    floors: np.ndarray
    width: float
    # The step that the best reading takes at each place; 0 where it passes over one.
    path: np.ndarray


@step_kernel
def empty_beam(places: int, size: int, width: float) -> Beam:
    sizes, path = np.empty(places + 1, np.int64), np.empty(places + 1, np.int64)
    scores, readings = np.empty((places + 1, size)), np.empty((places + 1, size, 4), np.int64)
    return Beam(sizes, scores, readings, np.empty(places + 1), width, path)


@inner_kernel
def best_path(model: Trigrams, lattice: Lattice, frame: Frame, barred: int, beam: Beam) -> float:
    """Find the beam's path, and return its log-chance. `barred` has a bit for each kind not to take."""
    path = beam.path
    for place in range(frame.length + 1):
        beam.sizes[place], beam.floors[place], path[place] = 0, -np.inf, 0
    _offer(beam, 0, 0.0, frame.states[0], 0, 0, 0)
    for place in range(frame.length):
        for step in range(lattice.counts[place]):
            kind = lattice.steps[place, step, KIND]
            if kind == KEPT or not barred >> int(kind) & 1:
                _advance(model, lattice, frame, place, step, beam)
    place, reading, best = frame.length, 0, -np.inf
    for nth in range(beam.sizes[place]):
        score = beam.scores[place, nth] + _closing(model, frame, beam.readings[place, nth, _STATE])
        if score > best:
            reading, best = nth, score
    while place > 0:
        step = beam.readings[place, reading, _STEP]
        place, reading = beam.readings[place, reading, _PLACE], beam.readings[place, reading, _READING]
        path[place] = step
    return best


@inner_kernel
def score_without(model: Trigrams, lattice: Lattice, frame: Frame, path: np.ndarray, kind: int) -> float:
    """The log-chance of `path`, had its steps of this kind kept their characters."""
    place, state, total = 0, frame.states[0], 0.0
    while place < frame.length:
        step = 0 if lattice.steps[place, path[place], KIND] == kind else path[place]
        score, state = _take(model, lattice, frame, place, step, state)
        place, total = lattice.steps[place, step, END], total + score
    return total + _closing(model, frame, state)


@inner_kernel
def _advance(model: Trigrams, lattice: Lattice, frame: Frame, place: int, step: int, beam: Beam) -> None:
    end = lattice.steps[place, step, END]
    for reading in range(beam.sizes[place]):
        before = beam.scores[place, reading]
        if before >= beam.floors[place] and before + lattice.log_odds[place, step] > beam.floors[end]:
            score, state = _take(model, lattice, frame, place, step, beam.readings[place, reading, _STATE])
            if before + score > beam.floors[end]:
                _offer(beam, end, before + score, state, place, reading, step)


@inner_kernel
def _take(model: Trigrams, lattice: Lattice, frame: Frame, place: int, step: int, state: int) -> tuple[float, int]:
    if step == 0 and state == frame.states[place]:
        return -frame.surprisals[place], frame.states[place + 1]
    total = lattice.log_odds[place, step]
    for column in range(MEANT, STEP_COLUMNS):
        point = lattice.steps[place, step, column]
        # A kept character may be NUL.
        if point == 0 and (step or column > MEANT):
            break
        chance, state = follow(model, state, point)
        total += nats(chance)
    return total, state


@inner_kernel
def _offer(beam: Beam, end: int, score: float, state: int, place: int, reading: int, step: int) -> None:
    """It takes the slot of the reading in the same state, or a free one, or the worst one's."""
    size, slot = beam.sizes[end], 0
    for nth in range(size):
        if beam.readings[end, nth, _STATE] == state:
            slot = nth
            break
        if beam.scores[end, nth] < beam.scores[end, slot]:
            slot = nth
    else:
        if size < beam.scores.shape[1]:
            slot, beam.scores[end, size], beam.sizes[end] = size, -np.inf, size + 1
    if score > beam.scores[end, slot]:
        beam.scores[end, slot], beam.floors[end] = score, max(beam.floors[end], score - beam.width)
        beam.readings[end, slot, _STATE], beam.readings[end, slot, _PLACE] = state, place
        beam.readings[end, slot, _READING], beam.readings[end, slot, _STEP] = reading, step


@inner_kernel
def _closing(model: Trigrams, frame: Frame, state: int) -> float:
    return nats(follow(model, state, BOUNDARY)[0]) if frame.ends_text else 0.0
