"""The linear part: tf-idf of character n-grams, and an SVM whose prior favours n-grams that tell classes apart."""

from collections.abc import Sequence

import numpy as np

from glyphcli.compiled import thread_map
from glyphcli.models.hybrid import svm
from glyphcli.models.hybrid.linear import LinearModel
from glyphcli.models.hybrid.ngrams import Features, NgramIndex
from glyphcli.models.task import Task
from glyphcli.text.ragged import Ragged, row_means

# Each bounds a model's size: n-grams (their numbers must fit 21 bits), and n-grams × classes.
_MOST_NGRAMS, _MOST_WEIGHTS = 2_000_000, 80_000_000
# (N-grams + rows) × classes over all solvers that run at once, each of which holds a few such arrays.
_MOST_NUMBERS_AT_ONCE = 320_000_000
_BIAS_VARIANCE = 0.1
# Scoring reads this many training windows at once, which is more accurate than averaging them.
_SCORING_WINDOWS = 4


class LinearTrainer:
    """A task's features, on which a model of any of its rows can be solved."""

    def __init__(self, task: Task, points: Ragged) -> None:
        # A few long documents train better as many windows.
        self._window = int(np.clip(len(points.values) / 1_500, 500, 20_000))
        windows, owners = points.windows(self._window)
        self._owners, self._targets, self._seed = owners, task.targets[owners], task.settings.seed
        # Long texts have n-grams to spare; in titles even one seen once is worth keeping.
        limit = min(_MOST_NGRAMS, _MOST_WEIGHTS // self._targets.shape[1], 400_000 + 5 * len(points))
        self._index, self._counts = NgramIndex.count(windows, limit)
        self._idf = _idf(self._index, windows)
        self._features = self._index.features(windows, self._idf)
        costs = (len(owners) / len(points) / np.bincount(owners)[owners]).astype(np.float32)  # documents weigh the same
        self._costs = costs * (10_000 / max(len(owners), 2_000)) ** 0.4

    def fit(self, folds: list[np.ndarray]) -> tuple[LinearModel, np.ndarray, list[np.ndarray]]:
        """The model of all rows, its n-grams' counts, and `cross_validate(folds)`, solved side by side."""
        weights, *margins = self._solve_all([None, *folds])
        return LinearModel(self._index, self._idf, weights, _SCORING_WINDOWS * self._window), self._counts, margins

    def cross_validate(self, folds: list[np.ndarray]) -> list[np.ndarray]:
        """For each mask of rows, their margins from a model that did not see them."""
        return self._solve_all(folds)

    def _solve_all(self, folds: Sequence[np.ndarray | None]) -> list[np.ndarray]:
        numbers = (len(self._index) + len(self._owners)) * self._targets.shape[1]
        return thread_map(self._solve, folds, most=max(_MOST_NUMBERS_AT_ONCE // numbers, 1))

    def _solve(self, fold: np.ndarray | None) -> np.ndarray:
        features, targets, owners = self._features, self._targets, self._owners
        rows = np.arange(len(owners)) if fold is None else np.flatnonzero(~fold[owners])
        prior = _prior(features, targets, rows, len(self._index))
        weights = svm.solve(features, targets, rows, self._costs, prior, self._seed)
        if fold is None:
            return weights
        inside = np.flatnonzero(fold[owners])
        return row_means(svm.margins(features, weights, inside), np.unique(owners[inside], return_inverse=True)[1])


def _idf(index: NgramIndex, windows: Ragged) -> np.ndarray:
    """The root of the usual idf; the prior does the rest. Node 0's is that of an unknown n-gram."""
    ones = np.ones(len(index), np.float32)

    def frequencies_in(part: np.ndarray) -> np.ndarray:
        batches = np.array_split(part, windows.lengths[part].sum() // 2_000_000 + 1)
        nodes = (index.features(windows.take(rows), ones).nodes for rows in batches)
        return sum((np.bincount(each, minlength=len(index)) for each in nodes), np.zeros(len(index)))

    frequencies = np.sum(thread_map(frequencies_in, np.array_split(np.arange(len(windows)), 4)), axis=0)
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
    variances /= svm.spreads(features, variances).mean(axis=0) + 1e-6
    variances[0] = _BIAS_VARIANCE
    return variances
