"""The scikit-learn baselines: features, then a linear SVM or logistic regression."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from glyphcli.artifacts import Arrays
from glyphcli.models.baselines import IMPOSSIBLE
from glyphcli.models.baselines.features import Featuriser
from glyphcli.models.task import class_weights
from glyphcli.settings import BaselineSettings

WINDOW = 1_000
# An SVM gives margins, not probabilities. This spreads them over a plausible range, uncalibrated.
_LOGITS_A_MARGIN = 4.0


def fit(texts: list[str], targets: np.ndarray, multi_label: bool, settings: BaselineSettings) -> Arrays:
    featuriser = Featuriser(settings)
    features = featuriser.fit_transform(texts, targets.shape[1])
    weights = class_weights(targets) if settings.class_weight == "balanced" else None
    is_svm = settings.method.endswith("svm")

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
    return LinearSVC(C=settings.c or float(np.clip(15_000 / rows, 0.3, 4)), random_state=settings.seed)


def _logistic(rows: int, settings: BaselineSettings) -> Any:
    return LogisticRegression(C=settings.c or float(np.clip(200_000 / rows, 3, 100)), max_iter=200)
