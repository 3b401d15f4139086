"""The scikit-learn baselines: features, then a linear SVM or logistic regression."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from glyphcli.artifacts import Arrays
from glyphcli.corpus.examples import class_weights
from glyphcli.models.baselines import IMPOSSIBLE
from glyphcli.models.baselines.features import Featuriser
from glyphcli.settings import BaselineSettings

WINDOW = 1_000
# An SVM gives margins, not probabilities. This spreads them over a plausible range, uncalibrated.
_LOGITS_A_MARGIN = 4.0
# Terms × classes. L-BFGS holds some thirty copies of a softmax's weights.
_MOST_WEIGHTS, _MOST_SOFTMAX_WEIGHTS = 100_000_000, 10_000_000


def fit(texts: list[str], targets: np.ndarray, multi_label: bool, settings: BaselineSettings) -> Arrays:
    featuriser = Featuriser(settings)
    is_svm = settings.method.endswith("svm")
    most_weights = _MOST_WEIGHTS if is_svm or multi_label else _MOST_SOFTMAX_WEIGHTS
    features = featuriser.fit_transform(texts, most_weights // targets.shape[1])
    if is_svm:  # liblinear wants doubles, and would otherwise hold both kinds
        features.data = features.data.astype(np.float64)
    weights = class_weights(targets) if settings.balanced else None

    def solve(labels: np.ndarray) -> np.ndarray:
        """A row of coefficients and the intercept for each class, or one row for two classes."""
        if labels.min() == labels.max():
            return np.append(np.zeros(features.shape[1]), -IMPOSSIBLE if labels[0] else IMPOSSIBLE)[None]
        solver = _svm(len(texts), settings) if is_svm else _logistic(len(texts), settings)
        solver.fit(features, labels, sample_weight=weights)
        return np.column_stack([solver.coef_, solver.intercept_]).astype(np.float32) * (
            _LOGITS_A_MARGIN if is_svm else 1
        )

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        if multi_label:
            rows = np.concatenate([solve(column) for column in targets.T])
        else:
            rows = solve(targets.argmax(axis=1))
            rows = np.concatenate([-rows, rows]) / 2 if targets.shape[1] == 2 else rows
    return featuriser.arrays | {
        "weights": np.ascontiguousarray(rows[:, :-1].T, np.float32),
        "bias": rows[:, -1],
    }


def scorer(arrays: Arrays, settings: BaselineSettings) -> Callable[[list[str]], np.ndarray]:
    featuriser = Featuriser(settings, arrays)
    return lambda texts: featuriser.transform(texts) @ arrays["weights"] + arrays["bias"]


def _svm(rows: int, settings: BaselineSettings) -> Any:
    cost = settings.c or float(np.clip(15_000 / rows, 0.3, 4))
    # liblinear's own tolerance; scikit-learn's takes up to three times as long for the same labels.
    return LinearSVC(C=cost, dual=True, tol=0.1, random_state=settings.seed)


def _logistic(rows: int, settings: BaselineSettings) -> Any:
    # On sparse features SAG takes a tenth of L-BFGS's time or less, but its step size ignores row weights.
    by_sag = settings.method.endswith("tfidf") and not settings.balanced
    solver = {"solver": "sag", "tol": 0.01, "random_state": settings.seed} if by_sag else {}
    return LogisticRegression(C=settings.c or float(np.clip(200_000 / rows, 3, 100)), max_iter=200, **solver)
