"""Which rows a model answers, and what it would have said of the others."""

from dataclasses import dataclass, replace

import numpy as np

from glyphcli.models.base import Model
from glyphcli.models.decision import Decision, abstains, is_threshold_a_floor
from glyphcli.settings import DecisionOptions


@dataclass(frozen=True)
class Verdicts:
    decisions: list[Decision]
    # False for a blank text, an abstention, and an answer that backed off. "None of the labels" is an answer.
    answered: np.ndarray
    # The decision, or where that was withheld, what it would have been.
    suggestions: list[Decision]


def verdicts_of(model: Model, texts: list[str], scores: np.ndarray, options: DecisionOptions) -> Verdicts:
    decisions, answered = model.decide_from(texts, scores, options), model.sure_from(texts, scores, options)
    if not abstains(model.tree, options):
        return Verdicts(decisions, answered, decisions)
    threshold = None if is_threshold_a_floor(model.tree, options) else options.threshold
    bold = replace(options, precision=None, per_label=False, min_score=0, threshold=threshold)
    suggestions = [own or other for own, other in zip(decisions, model.decide_from(texts, scores, bold), strict=True)]
    is_likely = model.confidences(scores) >= options.min_score
    for row, (decision, suggestion) in enumerate(zip(decisions, suggestions, strict=True)):
        answered[row] &= decision == suggestion and all(label in model.tree.index for label, _ in decision)
        answered[row] &= bool(decision) or is_likely[row]
    return Verdicts(decisions, answered, suggestions)
