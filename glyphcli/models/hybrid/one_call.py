"""A model of a speller and n-grams alone, from code points to probabilities in one compiled call.

It strings together the kernels that `Panel` calls one by one. Going back to Python between them takes several times
as long as a title does, and holds the interpreter lock.
"""

from typing import Any, NamedTuple

import numpy as np

from glyphcli.compiled import kernel
from glyphcli.models.hybrid.blend import Blend, blended
from glyphcli.models.hybrid.calibration import Calibration, correct, doubt
from glyphcli.models.hybrid.ngrams.member import NgramMember, ngram_opinion
from glyphcli.models.hybrid.teaching.guessed import Guessed, recall
from glyphcli.spelling.characters import has_met
from glyphcli.spelling.forms import Forms, without_invisible
from glyphcli.spelling.lattice import Tables
from glyphcli.spelling.passages import find_edits
from glyphcli.spelling.speller import both_readings
from glyphcli.text.normalising import NormalForms, by_table


class Parts(NamedTuple):
    normal_forms: NormalForms
    forms: Forms
    speller: Tables
    ngrams: NgramMember
    guessed: Guessed
    blend: Blend
    calibration: Calibration


@kernel
def scored_at_once(points: np.ndarray, offsets: np.ndarray, is_normal: bool, held: Any) -> np.ndarray:
    """No rows at all if a text needs Python: to be normalised, or for the rivals of a new character."""
    parts, nothing = held.tables, np.empty((0, 0), np.float32)
    if not is_normal:
        points, offsets, left = by_table(points, offsets, parts.normal_forms)
        if left.any():
            return nothing
    points, offsets = without_invisible(points, offsets, parts.forms)
    if not has_met(parts.speller.met, points):
        return nothing
    edits = find_edits(points, offsets, parts.speller, np.bool_(True)).edits
    typed, meant, respelled = both_readings(points, offsets, edits, parts.forms)
    logits, familiarity = ngram_opinion(typed, meant, respelled, parts.ngrams)
    recall(meant, parts.guessed, logits, familiarity)
    scores = blended(logits.reshape((1, len(logits), logits.shape[1])), parts.blend)
    correct(scores, parts.calibration)
    doubt(scores, familiarity, scores.shape[1], parts.calibration)
    return scores
