"""The linear part: tf-idf of character n-grams, and an SVM whose prior favours n-grams that tell classes apart."""

from dataclasses import dataclass

import numpy as np

from glyphcli.compiled import thread_map
from glyphcli.corpus.ragged import Ragged, row_means
from glyphcli.models.hybrid import svm
from glyphcli.models.hybrid.linear import LinearModel
from glyphcli.models.hybrid.ngrams import Features, NgramIndex
from glyphcli.models.task import Task

# Each bounds a model's size: n-grams (their numbers must fit 21 bits), and n-grams × classes.
_MOST_NGRAMS, _MOST_WEIGHTS = 2_000_000, 80_000_000
_BIAS_VARIANCE = 0.1
# Scoring reads this many training windows at once, which is more accurate than averaging them.
_SCORING_WINDOWS = 4


@dataclass(frozen=True)
class FittedLinear:
    model: LinearModel
    counts: np.ndarray
    # For each fold, the margins of its rows from a model that did not see them.
    fold_margins: list[np.ndarray]


def fit_linear(task: Task, points: Ragged, folds: list[np.ndarray]) -> FittedLinear:
    """`folds` are masks of rows. Their models and the whole one are solved side by side."""
    # A few long documents train better as many windows.
    window = int(np.clip(len(points.values) / 1_500, 500, 20_000))
    windows, owners = points.windows(window)
    targets = task.targets[owners]
    # Long texts have n-grams to spare; in titles even one seen once is worth keeping.
    limit = min(_MOST_NGRAMS, _MOST_WEIGHTS // targets.shape[1], 400_000 + 5 * len(points))
    index, counts = NgramIndex.count(windows, limit)
    idf = _idf(index, windows)
    features = index.features(windows, idf)
    costs = (len(owners) / len(points) / np.bincount(owners)[owners]).astype(np.float32)  # documents weigh the same
    costs *= (10_000 / max(len(targets), 2_000)) ** 0.4

    def solve(fold: np.ndarray | None) -> np.ndarray:
        rows = np.arange(len(owners)) if fold is None else np.flatnonzero(~fold[owners])
        weights = svm.solve(
            features, targets, rows, costs, _prior(features, targets, rows, len(index)), task.settings.seed
        )
        return weights if fold is None else row_means(svm.margins(features, weights), owners)[fold]

    weights, *fold_margins = thread_map(solve, [None, *folds])
    return FittedLinear(LinearModel(index, idf, weights, _SCORING_WINDOWS * window), counts, fold_margins)


def _idf(index: NgramIndex, windows: Ragged) -> np.ndarray:
    """The root of the usual idf; the prior does the rest. Node 0's is that of an unknown n-gram."""
    ones, frequencies = np.ones(len(index), np.float32), np.zeros(len(index))
    for rows in np.array_split(np.arange(len(windows)), len(windows.values) // 2_000_000 + 1):
        frequencies += np.bincount(index.features(windows.take(rows), ones).nodes, minlength=len(index))
    return np.sqrt(np.log((1 + len(windows)) / (1 + frequencies.clip(1))) + 1).astype(np.float32)


def _prior(features: Features, targets: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    """Each weight's variance: larger the further the n-gram's share in the class is from the class's own."""
    inside = svm.class_counts(features.nodes, features.offsets, targets, rows, size)
    share = (inside.sum(axis=0) + 1) / np.float32(inside.sum() + 2)
    outside = inside.sum(axis=1, keepdims=True) - inside
    inside /= share
    outside /= 1 - share
    inside += 1
    outside += 1
    variances = np.abs(np.log(np.divide(inside, outside, out=inside), out=inside), out=inside)
    variances += 0.5
    variances[0] = 0
    sample = Features(features.nodes, features.values**2, features.offsets)
    variances /= svm.margins(sample, variances).mean(axis=0) + 1e-6
    variances[0] = _BIAS_VARIANCE
    return variances
