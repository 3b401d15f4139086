"""From any number of members' logits to probabilities.

Members come cheapest first. Stage `n` blends the first `n + 1`, and the next member is asked only about
rows that a stage leaves unsure. In a stage, each member's logit goes through a rising curve of four straight
pieces, and counts again by how near it is to the row's best; neither can reorder one member's classes.
Last, each class has a bias.
"""

from collections.abc import Callable, Iterator

import numpy as np

from glyphcli.artifacts import Part
from glyphcli.models.decision import probabilities, row_maxima

# `ask(member, rows)` is that member's logits for those rows.
Ask = Callable[[int, np.ndarray], np.ndarray]


class Blend:
    def __init__(self, part: Part, multi_label: bool) -> None:
        self._multi_label = multi_label
        self._sure, self._centred = part.numbers["sure"], part.numbers["centred"]
        self._knots, self._lead_caps = part.arrays["knots"], part.arrays["lead_caps"]  # (members, 3), (members,)
        self._weights = part.arrays["weights"]  # (stages, members, terms)
        self._biases = part.arrays["biases"]  # (stages, classes)

    def __call__(
        self, first: np.ndarray, ask: Ask, unsure: np.ndarray | bool = False, *, spared: int = 0
    ) -> np.ndarray:
        """Probabilities, from the `first` member's logits on, and without the last so many `spared` members.

        Rows that are marked `unsure` go to every other member.
        """
        logits, rows = [first], np.arange(len(first))
        scores = latest = self.of_all(logits)
        unsure = np.broadcast_to(unsure, len(first))
        for member in range(1, len(self._weights) - spared):
            still = unsure[rows] | (self._doubt(latest) > self._sure)
            if not still.any():
                break
            rows = rows[still]
            logits = [*(each[still] for each in logits), ask(member, rows)]
            scores[rows] = latest = self.of_all(logits)
        return scores

    def of_all(self, logits: list[np.ndarray]) -> np.ndarray:
        """Probabilities by the stage that has these members."""
        stage = len(logits) - 1
        total = np.tile(self._biases[stage], (len(logits[0]), 1))
        for member, own in enumerate(logits):
            pieces = terms(centred(own) if self._centred else own, self._knots[member], self._lead_caps[member])
            for weight, term in zip(self._weights[stage, member], pieces, strict=True):
                total += weight * term
        return probabilities(total, self._multi_label)

    def _doubt(self, scores: np.ndarray) -> np.ndarray:
        """The chance that something in a row's answer is wrong."""
        return np.minimum(scores, 1 - scores).sum(axis=1) if self._multi_label else 1 - row_maxima(scores)[:, 0]


def centred(logits: np.ndarray) -> np.ndarray:
    """With one label a row, only the differences between a row's logits mean anything."""
    return logits - logits.mean(axis=1, keepdims=True)


def terms(logits: np.ndarray, knots: np.ndarray, lead_cap: float) -> Iterator[np.ndarray]:
    """The pieces of the logits below, between and above the knots, which add up to them; and their capped lead."""
    low, middle, high = knots
    yield np.minimum(logits, low)
    yield logits.clip(low, middle) - low
    yield logits.clip(middle, high) - middle
    yield np.maximum(logits, high) - high
    yield np.maximum(logits - row_maxima(logits), -lead_cap)
