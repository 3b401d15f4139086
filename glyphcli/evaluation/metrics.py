"""Scores of decided labels against true ones. Labels count as deepest paths; parents are implied."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from glyphcli.corpus.corpus import Labels
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.models.decision import f1_scores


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


def wilson_interval(right: int, rows: int, z: float = 1.96) -> tuple[float, float]:
    """SciPy has this too, but importing its statistics would double the time of `glyph eval`."""
    centre = (right + z**2 / 2) / (rows + z**2)
    half = z * math.sqrt(right * (rows - right) / rows + z**2 / 4) / (rows + z**2)
    return max(centre - half, 0.0), min(centre + half, 1.0)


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
