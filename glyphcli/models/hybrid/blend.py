"""From any number of members' logits to probabilities.

Members come cheapest first. Stage `n` blends the first `n + 1`, and the next member is asked only about
rows that a stage leaves unsure. In a stage, each member's logit goes through a rising curve of four straight
pieces, and counts again by how near it is to the row's best; neither can reorder one member's classes.
Last, each class has a bias.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from glyphcli.artifacts import Part
from glyphcli.compiled import inner_kernel, kernel
from glyphcli.models.decision import row_maxima
from glyphcli.models.hybrid.score_rows import best_of, scale_by, total_of

# `ask(member, rows)` is that member's logits for those rows.
Ask = Callable[[int, np.ndarray], np.ndarray]

# A higher logit would overflow single precision.
_SUREST = np.float32(80)


class Blend(NamedTuple):
    multi_label: bool
    sure: float
    is_centred: bool
    knots: np.ndarray  # (members, 3)
    lead_caps: np.ndarray  # (members,)
    weights: np.ndarray  # (stages, members, terms)
    biases: np.ndarray  # (stages, classes)

    @classmethod
    def stored(cls, part: Part, multi_label: bool) -> "Blend":
        arrays = (np.ascontiguousarray(part.arrays[name], np.float32) for name in cls._fields[3:])
        return cls(multi_label, part.numbers["sure"], part.numbers["centred"], *arrays)

    def __call__(
        self, first: np.ndarray, ask: Ask, unsure: np.ndarray | bool = False, *, spared: int = 0
    ) -> np.ndarray:
        """Probabilities, from the `first` member's logits on, and without the last so many `spared` members.

        Rows that are marked `unsure` go to every other member.
        """
        logits, rows = [first], np.arange(len(first))
        scores = latest = self.of_all(logits)
        unsure = np.broadcast_to(unsure, len(first))
        for member in range(1, len(self.weights) - spared):
            still = unsure[rows] | (self._doubt(latest) > self.sure)
            if not still.any():
                break
            rows = rows[still]
            logits = [*(each[still] for each in logits), ask(member, rows)]
            scores[rows] = latest = self.of_all(logits)
        return scores

    def of_all(self, logits: list[np.ndarray]) -> np.ndarray:
        """Probabilities by the stage that has these members."""
        return blended(np.stack(logits, dtype=np.float32), self)

    def _doubt(self, scores: np.ndarray) -> np.ndarray:
        """The chance that something in a row's answer is wrong."""
        return np.minimum(scores, 1 - scores).sum(axis=1) if self.multi_label else 1 - row_maxima(scores)[:, 0]


@kernel
def blended(logits: np.ndarray, blend: Blend) -> np.ndarray:
    """`Blend.of_all`, of (members, rows, classes)."""
    stage, scores = len(logits) - 1, np.empty_like(logits[0])
    for row in range(len(scores)):
        for label in range(scores.shape[1]):
            scores[row, label] = blend.biases[stage, label]
        for member in range(len(logits)):
            _add_member(logits[member, row], member, blend.weights[stage, member], blend, scores[row])
        _as_probabilities(scores[row], blend.multi_label)
    return scores


@inner_kernel
def _add_member(logits: np.ndarray, member: int, weights: np.ndarray, blend: Blend, total: np.ndarray) -> None:
    """With one label a row, only the differences between a row's logits mean anything."""
    mean = np.float32(total_of(logits) / len(logits) * blend.is_centred)
    knots, lead_cap, best = blend.knots[member], blend.lead_caps[member], logits[best_of(logits)] - mean
    for label in range(len(logits)):
        pieces = terms(logits[label] - mean, best, knots, lead_cap)
        for nth in range(len(pieces)):
            total[label] += weights[nth] * pieces[nth]


@inner_kernel
def terms(logit: Any, best: Any, knots: np.ndarray, lead_cap: float) -> tuple[Any, ...]:
    """Of one logit or of many: its pieces below, between and above the knots, which add up to it; and its lead."""
    low, middle, high = knots[0], knots[1], knots[2]
    return (
        np.minimum(logit, low),
        np.minimum(np.maximum(logit, low), middle) - low,
        np.minimum(np.maximum(logit, middle), high) - middle,
        np.maximum(logit, high) - high,
        np.maximum(logit - best, -lead_cap),
    )


@inner_kernel
def _as_probabilities(logits: np.ndarray, multi_label: bool) -> None:
    best = logits[best_of(logits)]
    for label in range(len(logits)):
        odds = math.exp(min(logits[label], _SUREST) if multi_label else logits[label] - best)
        logits[label] = odds / (odds + 1) if multi_label else odds
    if not multi_label:
        scale_by(logits, 1 / total_of(logits))
