"""The one rule from class probabilities to labels, and the tuning of its thresholds.

Models score only the deepest paths. A parent's score follows from its classes', so whatever is
decided agrees with the tree.
"""

from itertools import product

import numpy as np

from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.settings import DecisionOptions

# A row's labels with their scores, best first.
Decision = list[tuple[str, float]]
_CONFIDENT = 0.5
# Fewer validation rows are too few to tune on, and get the usual threshold and its usual fall.
_FEWEST_TUNING_ROWS, _USUAL_THRESHOLD, _USUAL_FALL = 100, 0.4, 0.1
# The mean of the best few is steadier than the single best.
_BEST_FEW = 8


def probabilities(logits: np.ndarray, multi_label: bool) -> np.ndarray:
    if multi_label:
        return 0.5 + 0.5 * np.tanh(logits / 2)
    exponentials = np.exp(logits - row_maxima(logits))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def row_maxima(values: np.ndarray) -> np.ndarray:
    """As a column. By way of argmax, which NumPy does several times faster than max along short rows."""
    return np.take_along_axis(values, values.argmax(axis=1)[:, None], axis=1)


def decide(scores: np.ndarray, tree: LabelTree, thresholds: np.ndarray, options: DecisionOptions) -> list[Decision]:
    least = max(options.min_score, (options.threshold or 0) * is_threshold_a_floor(tree, options))
    if options.threshold is not None:
        thresholds = np.full_like(thresholds, max(options.threshold, 1e-9))
    if options.top:
        chosen = np.zeros(scores.shape, bool)
        np.put_along_axis(chosen, np.argsort(-scores, axis=1, kind="stable")[:, : options.top], True, axis=1)
        decisions = _listed(chosen, scores, tree)
    elif options.rule == "descend":
        walk = _TreeWalk(tree, scores, options)
        decisions = [walk.tidy(row, walk.descend(row)) for row in range(len(scores))]
    else:
        decisions = _listed(choose(scores, thresholds, tree), scores, tree)
        if tree.separator and (options.backoff or (tree.multi_label and tree.has_inner_classes)):
            walk = _TreeWalk(tree, scores, options)
            decisions = [walk.revise(row, decision, thresholds) for row, decision in enumerate(decisions)]
    if least:
        decisions = [[pair for pair in decision if pair[1] >= least] for decision in decisions]
    return decisions


def is_threshold_a_floor(tree: LabelTree, options: DecisionOptions) -> bool:
    """Where no rule reads the threshold, a label must reach it."""
    return bool(options.top) or not (tree.multi_label or (tree.separator and options.backoff))


def abstains(tree: LabelTree, options: DecisionOptions) -> bool:
    """Whether a text may go without an answer, or with only part of one."""
    is_floor = options.threshold and is_threshold_a_floor(tree, options)
    return bool(options.precision or options.min_score or is_floor or (options.backoff and tree.separator))


def warn_of_idle_options(tree: LabelTree, options: DecisionOptions) -> None:
    if options.top:
        options.warn_of_idle(["rule", "backoff"], "--top gives the best paths")
    elif not tree.separator:
        options.warn_of_idle(["backoff", *["rule"] * (not tree.multi_label)], "the model's labels have no levels")


def choose(scores: np.ndarray, thresholds: np.ndarray, tree: LabelTree) -> np.ndarray:
    """Booleans, rows × classes: all over their thresholds if a row may have several, and the best if it needs one."""
    relative = scores / thresholds if tree.multi_label else scores
    chosen = relative >= 1 if tree.multi_label else np.zeros(scores.shape, bool)
    if not tree.allows_none:
        chosen[np.arange(len(scores)), relative.argmax(axis=1)] = True
    return chosen


def tune_thresholds(
    scores: np.ndarray, truth: np.ndarray, tree: LabelTree, class_counts: np.ndarray, macro_weight: float
) -> np.ndarray:
    """Thresholds for the best micro-F1 plus so much macro-F1, on validation rows.

    A rare class has too few rows to tune its own, so two numbers are tuned: the commonest class's
    threshold, and how fast thresholds fall with rarity.
    """
    rarity = np.maximum(class_counts, 1) / class_counts.max()
    if len(scores) < _FEWEST_TUNING_ROWS:
        return _USUAL_THRESHOLD * rarity**_USUAL_FALL
    grid = [top * rarity**fall for top, fall in product(np.arange(0.2, 0.95, 0.05), np.arange(0, 0.55, 0.05))]
    weights = 1, macro_weight
    merit = np.array([np.dot(f1_scores(truth, choose(scores, thresholds, tree)), weights) for thresholds in grid])
    return np.exp(np.log(grid)[np.argsort(-merit, kind="stable")[:_BEST_FEW]].mean(axis=0))


def f1_scores(truth: np.ndarray, chosen: np.ndarray) -> tuple[float, float]:
    """Micro-F1, and macro-F1 over the classes that occur on either side."""
    hits, mentions = (truth & chosen).sum(axis=0), truth.sum(axis=0) + chosen.sum(axis=0)
    if not (occurs := mentions > 0).any():
        return 1.0, 1.0
    return float(2 * hits.sum() / mentions.sum()), float(np.mean(2 * hits[occurs] / mentions[occurs]))


def _listed(chosen: np.ndarray, scores: np.ndarray, tree: LabelTree) -> list[Decision]:
    rows, columns = np.divmod(np.flatnonzero(chosen), chosen.shape[1])  # several times as quick as `nonzero`
    values = scores[rows, columns]
    order = np.lexsort((-values, rows))
    decisions: list[Decision] = [[] for _ in range(len(scores))]
    for row, column, value in zip(rows.tolist(), columns[order].tolist(), values[order].tolist(), strict=True):
        decisions[row].append((tree.classes[column], value))
    return decisions


class _TreeWalk:
    """Decisions that need the scores of inner nodes."""

    def __init__(self, tree: LabelTree, scores: np.ndarray, options: DecisionOptions) -> None:
        self._tree, self._scores, self._options = tree, scores, options
        self._confident = _CONFIDENT if options.threshold is None else options.threshold

    def descend(self, row: int, parent: str | None = None) -> list[str]:
        """The paper's rule: threshold the children of each chosen node, and go down."""
        scores = {node: self._score(row, node) for node in self._tree.children[parent]}
        if parent in self._tree.index:  # a row may stop here
            scores[parent] = float(self._scores[row, self._tree.index[parent]])
        best = max(scores, key=scores.__getitem__)
        passing = [node for node, score in scores.items() if score >= self._confident]
        if not passing and parent is None and self._tree.allows_none:
            return []
        if not passing and self._options.backoff and parent is not None:
            return [parent]
        chosen = passing if passing and self._tree.multi_label else [best]
        return [label for node in chosen for label in ([node] if node == parent else self.descend(row, node))]

    def revise(self, row: int, decision: Decision, thresholds: np.ndarray) -> Decision:
        """`decision` as deepest paths only, backed off to a confident parent if that is wanted."""
        if not decision:
            return self.tidy(row, self.descend(row)) if self._options.backoff else []
        if len(decision) == 1 and not self._options.backoff:
            return decision
        label, score = decision[0]
        needed = thresholds[self._tree.index[label]] if self._tree.multi_label else self._confident
        if self._options.backoff and len(decision) == 1 and score < needed:
            top, *lower = self._tree.lineage(label)
            confident = [node for node in lower[:-1] if self._score(row, node) >= self._confident]
            return self.tidy(row, [[top, *confident][-1]])
        deepest = self._tree.deepest([label for label, _ in decision])
        return [pair for pair in decision if pair[0] in deepest]

    def tidy(self, row: int, labels: list[str]) -> Decision:
        scored = [(label, self._score(row, label)) for label in self._tree.deepest(labels)]
        return sorted(scored, key=lambda pair: -pair[1])

    def _score(self, row: int, node: str) -> float:
        below = self._scores[row, self._tree.columns_below[node]]
        return float(1 - np.prod(1 - below) if self._tree.multi_label else min(below.sum(), 1))
