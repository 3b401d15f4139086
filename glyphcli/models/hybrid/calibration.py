"""From the blend's probabilities to the model's.

The blend fits all classes' probabilities at once, and can leave the best one, which users act on, a few points
off; that is corrected. Then a text is believed only as far as it is familiar: the blend has seen nothing
but text like the training text, and would be as sure of gibberish that holds one telling n-gram.
"""

from typing import NamedTuple

import numpy as np

from glyphcli.artifacts import Part
from glyphcli.models.decision import row_maxima


class Blended(NamedTuple):
    scores: np.ndarray  # (rows, classes)
    familiarity: np.ndarray  # (rows, measures)


class Calibration:
    """Its methods overwrite the scores that they are given."""

    def __init__(self, part: Part, multi_label: bool) -> None:
        self._numbers, self._arrays, self._multi_label = part.numbers, part.arrays, multi_label

    def __call__(self, blended: Blended) -> np.ndarray:
        return self.doubted(self.corrected(blended.scores), blended.familiarity, blended.scores.shape[1])

    def corrected(self, scores: np.ndarray) -> np.ndarray:
        if not self._multi_label:
            scores = self._with_best_corrected(scores)
        if "class_factors" in self._arrays:
            scores *= self._arrays["class_factors"]
            scores /= scores.sum(axis=1, keepdims=True)
        return scores

    def doubted(self, scores: np.ndarray, familiarity: np.ndarray, classes: int) -> np.ndarray:
        """Drawn towards knowing nothing, in the same order, until no score is over the cap that familiarity sets."""
        arrays, nothing = self._arrays, 0 if self._multi_label else 1 / classes
        log_odds = (familiarity * arrays["belief_weights"]).sum(axis=1, keepdims=True) + self._numbers["belief_bias"]
        cap = np.interp(log_odds, arrays["belief_knots"], arrays["caps"]).clip(nothing + self._numbers["least_lead"])
        kept = np.minimum((cap - nothing) / np.maximum(row_maxima(scores) - nothing, 1e-9), 1).astype(np.float32)
        scores *= kept
        scores += (1 - kept) * nothing
        return scores

    def _with_best_corrected(self, scores: np.ndarray) -> np.ndarray:
        """The best label stays the best, and a row still sums to 1."""
        rows, best = np.arange(len(scores)), scores.argmax(axis=1)
        top = scores[rows, best]
        scores[rows, best] = 0
        rest, second = scores.sum(axis=1) + 1e-30, scores[rows, scores.argmax(axis=1)]
        most_rest = np.maximum(self._numbers["nearest_tie"] * rest / (rest + second), rest)
        new_rest = rest - np.interp(top, self._arrays["knots"], self._arrays["corrections"])
        new_rest = new_rest.clip(self._numbers["least_rest"] * rest, most_rest)
        scores *= (new_rest / rest).astype(np.float32)[:, None]
        scores[rows, best] = 1 - new_rest
        return scores
