"""Fitting the calibration, on out-of-fold rows and on gibberish."""

import numpy as np

from glyphcli.artifacts import Part
from glyphcli.models.decision import probabilities, row_maxima
from glyphcli.models.hybrid.calibration import Blended, Calibration, correct, doubt
from glyphcli.models.hybrid.newton import most_probable

_KNOTS = np.linspace(0, 1, 11)
# A knot's correction is shrunk as if this many more rows had shown no error.
_PRIOR_ROWS = 100
# A correction leaves the other labels at least this share of what they had, and stops this short of a tie.
_LEAST_REST, _NEAREST_TIE = 0.25, 0.999
# Disguised text, and real text of rare words, look like gibberish too. So the log-odds of being real are lowered
# in these steps only until no more than this share of gibberish scores so high.
_BELIEF_SHIFTS, _CONFIDENT_GIBBERISH, _CONFIDENT = np.arange(16, -1, -0.25), 0.003, 0.75
# Nor may doubt cost the usual real row more of its score than a little, plus what so few rows leave uncertain anyway.
_AFFORDABLE_DOUBT, _SCORE_SPREAD = 0.003, 0.8
# The log-odds of being real with nothing familiar, and their rise with each measure: as usual, and their spread.
_USUAL_BELIEF, _BELIEF_SPREAD = np.array([-4.0, 0, 10, 15, 0, 0]), np.array([15.0, 10, 20, 20, 40, 10])
# The highest score at these log-odds of being real. The shoulder is for disguised text, which is unfamiliar
# but mostly answered right.
_BELIEF_KNOTS, _CAPS = np.array([-7.0, -3.0, 1.0, 3.0]), np.array([0.0, 0.6, 0.7, 1.0])
# A cap stays this far above an even share, so that rounding cannot reorder a row's classes.
_LEAST_LEAD = 0.02


def fit_calibration(
    real: Blended,
    targets: np.ndarray,
    gibberish: Blended,
    multi_label: bool,
    class_counts: np.ndarray | None,
    row_weights: np.ndarray,
) -> Part:
    """Given `class_counts`, the probabilities become those had all classes been equally common."""
    bias, *weights = _belief(real.familiarity, gibberish.familiarity).tolist()
    arrays = {
        "knots": _KNOTS,
        "corrections": _corrections(real.scores, targets, row_weights),
        "belief_weights": np.array(weights),
    }
    arrays |= {"belief_knots": _BELIEF_KNOTS, "caps": _CAPS}
    if class_counts is not None:
        arrays["class_factors"] = (class_counts.mean() / (class_counts + 1)).astype(np.float32)
    numbers = {"least_rest": _LEAST_REST, "nearest_tie": _NEAREST_TIE, "least_lead": _LEAST_LEAD}
    parts = [Part(numbers | {"belief_bias": bias + shift}, arrays) for shift in _BELIEF_SHIFTS.tolist()]
    return _least_doubting(parts, real, gibberish, multi_label)


def _least_doubting(parts: list[Part], real: Blended, gibberish: Blended, multi_label: bool) -> Part:
    """The first of `parts` that holds gibberish down, or else the last that real rows can afford."""
    rows, classes = real.scores.shape
    undoubting = Calibration.stored(parts[0], multi_label)
    real_best, gibberish_best = (_best_alone(each, undoubting) for each in (real, gibberish))
    chosen = parts[0]
    for part in parts:
        calibration, real_doubted, doubted = (
            Calibration.stored(part, multi_label),
            real_best.copy(),
            gibberish_best.copy(),
        )
        doubt(real_doubted, real.familiarity, classes, calibration)
        if (real_best - real_doubted).sum() > _AFFORDABLE_DOUBT * rows + _SCORE_SPREAD * np.sqrt(rows):
            break
        chosen = part
        doubt(doubted, gibberish.familiarity, classes, calibration)
        if np.mean(doubted > _CONFIDENT) <= _CONFIDENT_GIBBERISH:
            break
    return chosen


def _best_alone(blended: Blended, calibration: Calibration) -> np.ndarray:
    """Each row's best score, before any doubt."""
    correct(scores := blended.scores.copy(), calibration)
    return row_maxima(scores)


def _corrections(scores: np.ndarray, targets: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
    """What to add to the best score at each knot."""
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    top = scores[rows, best]
    nearness = (1 - np.abs(top[:, None] - _KNOTS) / _KNOTS[1]).clip(0)
    nearness *= row_weights[:, None]
    corrections = (targets[rows, best] - top) @ nearness / (nearness.sum(axis=0) + _PRIOR_ROWS)
    corrections[[0, -1]] = 0
    return corrections


def _belief(real: np.ndarray, gibberish: np.ndarray) -> np.ndarray:
    """The bias and weights of a logistic regression for being real, in which knowing more never lowers the odds."""
    inputs = np.pad(np.concatenate([real, gibberish]), ((0, 0), (1, 0)), constant_values=1)
    is_real = np.arange(len(inputs)) < len(real)
    weights = np.where(is_real, 1, len(real) / len(gibberish))
    scaled = inputs * _BELIEF_SPREAD

    def loss_of(moves: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        log_odds = inputs @ _USUAL_BELIEF + scaled @ moves
        loss, chances = weights @ np.logaddexp(0, np.where(is_real, -log_odds, log_odds)), probabilities(log_odds, True)
        return loss, (weights * (chances - is_real)) @ scaled, (weights * chances * (1 - chances) * scaled.T) @ scaled

    least = np.append(-np.inf, -_USUAL_BELIEF[1:] / _BELIEF_SPREAD[1:])
    return _USUAL_BELIEF + _BELIEF_SPREAD * most_probable(loss_of, least)
