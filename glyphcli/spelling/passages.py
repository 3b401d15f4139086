"""Judging each passage: whether it is disguised at all, in which ways, and what was meant."""

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.spelling.channel import FORM, KEPT, KINDS, Channel
from glyphcli.spelling.characters import Met
from glyphcli.spelling.joins import Joins
from glyphcli.spelling.lattice import END, KIND, MEANT, STEP_COLUMNS, Lattice, list_steps
from glyphcli.spelling.search import Beam, Frame, best_path, score_without
from glyphcli.spelling.trigrams import Trigrams, follow
from glyphcli.spelling.weighing import SURPRISAL
from glyphcli.text.ngrams import BOUNDARY

# An edit's columns are a step's, then where it starts, and its passage. Places count through all the texts.
START, PASSAGE = STEP_COLUMNS, STEP_COLUMNS + 1
_KIND_COUNT = len(KINDS)


@kernel
def find_edits(
    points: np.ndarray,
    cuts: np.ndarray,
    rows: np.ndarray,
    model: Trigrams,
    met: Met,
    joins: Joins,
    channel: Channel,
    lattice: Lattice,
    beam: Beam,
) -> tuple[np.ndarray, np.ndarray]:
    """The edits in order, and what each kind of them gains in each passage. `rows` says whose text a passage is."""
    edits, used = np.empty((len(points), PASSAGE + 1), np.int32), 0
    gains, barred = np.zeros((len(rows), _KIND_COUNT), np.float32), np.zeros(_KIND_COUNT, np.bool_)
    path = np.zeros(channel.passage + 1, np.int64)
    for passage in range(len(rows)):
        text = points[cuts[passage] : cuts[passage + 1]]
        starts_text = passage == 0 or rows[passage - 1] != rows[passage]
        ends_text = passage + 1 == len(rows) or rows[passage + 1] != rows[passage]
        frame = Frame(len(text), follow(model, 0, BOUNDARY)[1] if starts_text else 0, ends_text)
        if _suspicion(text, frame, model, channel, lattice.places[:, SURPRISAL]) < channel.least_suspicion:
            continue
        list_steps(text, model, met, joins, channel, lattice)
        if _settle(model, lattice, frame, channel, beam, barred, path, gains[passage]):
            used = _record(lattice, path, len(text), cuts[passage], passage, edits, used)
    return edits[:used].copy(), gains


@inner_kernel
def _suspicion(text: np.ndarray, frame: Frame, model: Trigrams, channel: Channel, surprisals: np.ndarray) -> float:
    """Fill in the `surprisals`, and add up how far they are beyond the ordinary."""
    state, suspicion = frame.first_state, 0.0
    for place in range(len(text) + 1):
        score, state = follow(model, state, text[place] if place < len(text) else BOUNDARY)
        surprisals[place] = -score if place < len(text) or frame.ends_text else channel.ordinary_surprisal
        suspicion += max(surprisals[place] - channel.ordinary_surprisal, 0.0)
    return suspicion


@inner_kernel
def _settle(
    model: Trigrams,
    lattice: Lattice,
    frame: Frame,
    channel: Channel,
    beam: Beam,
    barred: np.ndarray,
    path: np.ndarray,
    gains: np.ndarray,
) -> bool:
    """Search, and bar the kind of step that is furthest from earning its fee, until all earn theirs.

    Equal forms are never barred, or a look-alike would stand in for one. Returns whether `path` changes anything.
    """
    for kind in range(_KIND_COUNT):
        barred[kind] = False
    while True:
        best = best_path(model, lattice, frame, barred, beam, path)
        used, worst, shortfall = _kinds_in(lattice, path, frame.length), KEPT, 0.0
        for kind in range(_KIND_COUNT):
            gains[kind] = best - score_without(model, lattice, frame, path, kind) if used >> kind & 1 else 0.0
            if used >> kind & 1 and kind != FORM and channel.fees[kind] - gains[kind] > shortfall:
                worst, shortfall = kind, channel.fees[kind] - gains[kind]
        if worst == KEPT:
            return used != 0
        if used == 1 << worst:
            gains[worst] = 0
            return False
        barred[worst] = True


@inner_kernel
def _kinds_in(lattice: Lattice, path: np.ndarray, length: int) -> int:
    """A bit for each."""
    used = 0
    for place in range(length):
        if path[place]:
            used |= 1 << int(lattice.steps[place, path[place], KIND])
    return used


@inner_kernel
def _record(lattice: Lattice, path: np.ndarray, length: int, start: int, passage: int, edits: np.ndarray, used: int) -> int:
    for place in range(length):
        if path[place]:
            for column in range(KIND, STEP_COLUMNS):
                is_past_end = column > MEANT and edits[used, column - 1] == 0
                edits[used, column] = 0 if is_past_end else lattice.steps[place, path[place], column]
            edits[used, START], edits[used, PASSAGE] = start + place, passage
            edits[used, END] = start + lattice.steps[place, path[place], END]
            used += 1
    return used


@kernel
def apply_edits(points: np.ndarray, offsets: np.ndarray, edits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """No edit makes a text more than one character longer."""
    out, ends, used, nth = np.empty(len(points) + len(edits), np.int32), np.zeros(len(offsets), np.int64), 0, 0
    for row in range(len(offsets) - 1):
        place = offsets[row]
        while place < offsets[row + 1]:
            if nth < len(edits) and edits[nth, START] == place:
                for column in range(MEANT, STEP_COLUMNS):
                    if edits[nth, column]:
                        out[used], used = edits[nth, column], used + 1
                place, nth = np.int64(edits[nth, END]), nth + 1
            else:
                out[used], used, place = points[place], used + 1, place + 1
        ends[row + 1] = used
    return out[:used], ends
