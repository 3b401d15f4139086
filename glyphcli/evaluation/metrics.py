"""Scores of decided labels against true ones. Labels count as deepest paths; parents are implied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from glyphcli.corpus.corpus import Labels
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.models.decision import f1_scores
from glyphcli.models.track_record import wilson_interval


@dataclass(frozen=True)
class ClassScore:
    label: str
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class LevelScore:
    level: int
    micro_f1: float
    macro_f1: float


@dataclass(frozen=True)
class Scores:
    rows: int
    # The share of rows whose labels are all right, and its 95% interval.
    accuracy: float
    accuracy_interval: tuple[float, float]
    micro_f1: float
    macro_f1: float
    levels: list[LevelScore]
    classes: list[ClassScore]


def score(truth: Sequence[Labels], decided: Sequence[Labels], tree: LabelTree) -> Scores:
    """Macro-F1 averages over the labels that occur in the truth or the decisions."""
    labels, true, chosen = _matrices(truth, decided, tree)
    right = int((true == chosen).all(axis=1).sum())
    counts = zip(labels, *(matrix.sum(axis=0).tolist() for matrix in (true & chosen, true, chosen)), strict=True)
    classes = [
        ClassScore(label, hits / max(picked, 1), hits / max(support, 1), 2 * hits / (support + picked), support)
        for label, hits, support, picked in counts
    ]
    levels = []
    for level in range(1, tree.depth + 1 if tree.separator else 0):
        nodes = {row: tree.at_level(row, level) for row in {*truth, *decided}}
        if any(nodes.values()):
            _, *sides = _matrices([nodes[row] for row in truth], [nodes[row] for row in decided], tree)
            levels.append(LevelScore(level, *f1_scores(*sides)))
    interval = wilson_interval(right, len(truth))
    return Scores(len(truth), right / len(truth), interval, *f1_scores(true, chosen), levels, classes)


def row_f1(truth: Sequence[Labels], decided: Sequence[Labels], tree: LabelTree) -> np.ndarray:
    """Each row's own F1, which is 0 or 1 where a row has one label."""
    _, true, chosen = _matrices(truth, decided, tree)
    mentions = true.sum(axis=1) + chosen.sum(axis=1)
    return np.where(mentions, 2 * (true & chosen).sum(axis=1) / np.maximum(mentions, 1), 1)


@dataclass(frozen=True)
class Answers:
    """The share of the rows that were answered; and of those, the share that were all right, with its interval."""

    share: float
    share_right: float | None
    interval: tuple[float, float] | None
    # For each label that was given: in how many answers, and the share of those rows that really have it.
    labels: dict[str, tuple[int, float]]


def answers(truth: Sequence[Labels], decided: Sequence[Labels], answered: np.ndarray, tree: LabelTree) -> Answers:
    labels, true, chosen = _matrices(truth, decided, tree)
    true, chosen, count = true[answered], chosen[answered], int(answered.sum())
    if not count:
        return Answers(0.0, None, None, {})
    right = int((true == chosen).all(axis=1).sum())
    counts = zip(labels, chosen.sum(axis=0).tolist(), (true & chosen).sum(axis=0).tolist(), strict=True)
    each = {label: (given, hits / given) for label, given, hits in counts if given}
    return Answers(count / len(truth), right / count, wilson_interval(right, count), each)


@dataclass(frozen=True)
class Calibration:
    """The best label's score against how often it is right, in ten bins of score."""

    error: float
    # Rows, mean score and share right, for each bin that has rows.
    bins: list[tuple[int, float, float]]


def calibration(probabilities: np.ndarray, truth: Sequence[Labels], tree: LabelTree) -> Calibration:
    best = probabilities.argmax(axis=1)
    rows = np.arange(len(best))
    confidence, right = probabilities[rows, best], tree.targets(truth)[rows, best]
    which = np.minimum(confidence * 10, 9).astype(int)
    members = (which == number for number in np.unique(which))
    bins = [(int(inside.sum()), float(confidence[inside].mean()), float(right[inside].mean())) for inside in members]
    return Calibration(sum(count * abs(mean - share) for count, mean, share in bins) / len(best), bins)


def _matrices(
    truth: Sequence[Labels], decided: Sequence[Labels], tree: LabelTree
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    labels = tuple(sorted({label for row in {*truth, *decided} for label in tree.deepest(row)}))
    occurring = replace(tree, classes=labels)
    return labels, occurring.targets(truth), occurring.targets(decided)
