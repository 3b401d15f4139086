"""A last correction of the best label's probability, which is the one that users act on.

The blend fits all classes' probabilities at once, and can leave the best one a few points off.
"""

import numpy as np

_KNOTS = np.linspace(0, 1, 11)
# A knot's correction is shrunk as if this many more rows had shown no error.
_PRIOR_ROWS = 100


def fit_correction(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """What to add to the best score at each knot, from validation rows."""
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    top = scores[rows, best]
    nearness = (1 - np.abs(top[:, None] - _KNOTS) / _KNOTS[1]).clip(0)
    correction = (targets[rows, best] - top) @ nearness / (nearness.sum(axis=0) + _PRIOR_ROWS)
    correction[[0, -1]] = 0
    return correction


def corrected(scores: np.ndarray, correction: np.ndarray) -> np.ndarray:
    """Overwrites `scores`. The best label stays the best, and a row still sums to 1."""
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    top = scores[rows, best]
    scores[rows, best] = 0
    rest, second = scores.sum(axis=1) + 1e-30, scores[rows, scores.argmax(axis=1)]
    most_rest = np.maximum(0.999 * rest / (rest + second), rest)
    new_rest = (rest - np.interp(top, _KNOTS, correction)).clip(rest / 4, most_rest)
    scores *= (new_rest / rest).astype(np.float32)[:, None]
    scores[rows, best] = 1 - new_rest
    return scores
