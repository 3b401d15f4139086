"""From the blend's probabilities to the model's.

The blend fits all classes' probabilities at once, and can leave the best one, which users act on, a few points
off; that is corrected. Then a text is believed only as far as it is familiar: the blend has seen nothing
but text like the training text, and would be as sure of gibberish that holds one telling n-gram.
"""

from typing import Any, NamedTuple

import numpy as np

from glyphcli.artifacts import Part
from glyphcli.compiled import inner_kernel, kernel
from glyphcli.models.hybrid.score_rows import best_of, scale_by, total_of


class Blended(NamedTuple):
    scores: np.ndarray  # (rows, classes)
    familiarity: np.ndarray  # (rows, measures)


class Calibration(NamedTuple):
    multi_label: bool
    least_rest: float
    nearest_tie: float
    belief_bias: float
    least_lead: float
    knots: np.ndarray
    corrections: np.ndarray
    belief_weights: np.ndarray
    belief_knots: np.ndarray
    caps: np.ndarray
    # Empty unless the classes are balanced.
    class_factors: np.ndarray

    @classmethod
    def stored(cls, part: Part, multi_label: bool) -> "Calibration":
        fields: dict[str, Any] = {name: float(number) for name, number in part.numbers.items()}
        fields |= {name: array.astype(float) for name, array in ({"class_factors": np.zeros(0)} | part.arrays).items()}
        return cls(multi_label, **fields)

    def __call__(self, blended: Blended) -> np.ndarray:
        """Overwrites the scores."""
        correct(blended.scores, self)
        doubt(blended.scores, blended.familiarity, blended.scores.shape[1], self)
        return blended.scores


@kernel
def correct(scores: np.ndarray, calibration: Calibration) -> None:
    for row in range(len(scores)):
        if not calibration.multi_label:
            _correct_best(scores[row], calibration)
        if len(calibration.class_factors):
            for label in range(scores.shape[1]):
                scores[row, label] *= calibration.class_factors[label]
            scale_by(scores[row], 1 / total_of(scores[row]))


@inner_kernel
def _correct_best(scores: np.ndarray, calibration: Calibration) -> None:
    """The best label stays the best, and the row still sums to 1."""
    best = best_of(scores)
    top, scores[best] = scores[best], 0
    rest, second = float(total_of(scores)) + 1e-30, scores[best_of(scores)]
    most_rest = max(calibration.nearest_tie * rest / (rest + second), rest)
    new_rest = rest - _interpolated(top, calibration.knots, calibration.corrections)
    new_rest = min(max(new_rest, calibration.least_rest * rest), most_rest)
    scale_by(scores, new_rest / rest)
    scores[best] = max(1 - new_rest, scores[best_of(scores)])  # rounding must not lose a tie


@kernel
def doubt(scores: np.ndarray, familiarity: np.ndarray, classes: int, calibration: Calibration) -> None:
    """Draw each row towards knowing nothing, in the same order, until no score is over the cap of its familiarity."""
    nothing = 0.0 if calibration.multi_label else 1 / classes
    for row in range(len(scores)):
        log_odds = calibration.belief_bias
        for measure in range(familiarity.shape[1]):
            log_odds += familiarity[row, measure] * calibration.belief_weights[measure]
        cap = _interpolated(log_odds, calibration.belief_knots, calibration.caps)
        lead, most_lead = scores[row, best_of(scores[row])] - nothing, max(cap - nothing, calibration.least_lead)
        if lead > most_lead:
            for label in range(scores.shape[1]):
                scores[row, label] = nothing + (scores[row, label] - nothing) * most_lead / lead


@inner_kernel
def _interpolated(place: float, knots: np.ndarray, values: np.ndarray) -> float:
    """`np.interp` of one number, which numba would make an array of."""
    value = values[0]
    for nth in range(1, len(knots)):
        along = (place - knots[nth - 1]) / (knots[nth] - knots[nth - 1])
        value += min(max(along, 0.0), 1.0) * (values[nth] - values[nth - 1])
    return value
