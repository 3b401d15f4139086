"""`glyph train` as a scikit-learn estimator."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from glyphcli.corpus.corpus import Corpus, Unlabelled
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import require
from glyphcli.models.base import as_texts
from glyphcli.models.decision import decide
from glyphcli.models.estimator_labels import Answers, answers_in
from glyphcli.models.hybrid.model import HybridModel
from glyphcli.models.hybrid.train import train_hybrid
from glyphcli.settings import DecisionOptions, HybridSettings, RunOptions
from glyphcli.threads import delaying_forks

_LEAST_CHANCE = 1e-12


class GlyphClassifier(ClassifierMixin, BaseEstimator):
    """Fits a list of texts, and holds nothing out. The parameters are `glyph train`'s options.

    `y` is a label for each text (`"a/b|c"` has a corpus's meaning), a list of labels for each, or
    a matrix of 0 and 1 or of -1 and 1. `predict` answers in the same form. A text whose label is blank,
    None or NaN is unlabelled: `fit` learns from it, and `score` passes over it.
    """

    def __init__(
        self,
        *,
        fast: bool = False,
        network: bool = False,
        lookalikes: bool = True,
        labelled_only: bool = False,
        pretrained: str | Path | None = None,
        distil: bool = False,
        normalize: str = "nfkc",
        class_weight: str | None = None,
        epochs: float | None = None,
        learning_rate: float | None = None,
        device: str = "auto",
        seed: int = 0,
    ) -> None:
        self.fast = fast
        self.network = network
        self.lookalikes = lookalikes
        self.labelled_only = labelled_only
        self.pretrained = pretrained
        self.distil = distil
        self.normalize = normalize
        self.class_weight = class_weight
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.device = device
        self.seed = seed

    @delaying_forks()
    def fit(self, X: Iterable[str], y: Any, sample_weight: Any = None, unlabelled: Iterable[str] | None = None) -> Self:
        """A row of weight 0 is left out. Otherwise only the weights' ratios matter. `unlabelled` are more texts."""
        texts, answers = as_texts(X), answers_in(y)
        require(len(answers.rows) == len(texts), f"There are {len(texts)} texts but {len(answers.rows)} labels.")
        corpus = _corpus(texts, answers, sample_weight)
        corpus = replace(corpus, unlabelled=corpus.unlabelled.plus(as_texts(() if unlabelled is None else unlabelled)))
        parameters = self.get_params() | {"holdout": 0, "class_weight": self.class_weight or "none"}
        run = RunOptions(device=parameters.pop("device"))
        self.model_ = HybridModel(train_hybrid(corpus, HybridSettings(**parameters), run))
        originals = {str(label): label for row in answers.rows for label in row}
        known = [originals[label] for label in self.model_.classes_]
        require(len({isinstance(label, str) for label in known}) == 1, "The labels are a mix of strings and numbers.")
        self._form, self._no = answers.form, answers.no
        self.classes_ = np.arange(answers.width) if self._form == "matrix" else np.unique(known)
        self._columns = np.searchsorted(self.classes_, known)
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        check_is_fitted(self)
        return self._in_own_order(self.model_.predict_proba(X))

    def decision_function(self, X: Iterable[str]) -> np.ndarray:
        """Log-odds: one column for two classes; in a multi-label model, above those of each label's threshold."""
        odds = logit(self.predict_proba(X).astype(np.float64).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))
        if self.model_.tree.multi_label:
            return odds - self._in_own_order(logit(self.model_.thresholds)[None])
        return (odds[:, 1] - odds[:, 0]) / 2 if len(self.classes_) == 2 and self._form == "single" else odds

    def predict(self, X: Iterable[str]) -> Any:
        """Always from `classes_`, so even a blank text gets the likeliest."""
        check_is_fitted(self)
        model = self.model_
        if self._form == "single" and not model.tree.multi_label:
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        decisions = decide(model.predict_proba(X), model.tree, model.thresholds, DecisionOptions())
        rows = [tuple(label for label, _ in decision) for decision in decisions]
        if self._form == "matrix":
            return np.where(self._in_own_order(model.tree.targets(rows)), 1, self._no)
        if self._form == "single":
            return np.array([ReadOptions.label_separator.join(sorted(row)) for row in rows], dtype=str)
        own = dict(zip(model.classes_, self.classes_[self._columns].tolist(), strict=True))
        return [[own[label] for label in row] for row in rows]

    def is_sure(self, X: Iterable[str], precision: float, *, per_label: bool = False) -> np.ndarray:
        """True for the texts among which `predict` is right that often."""
        check_is_fitted(self)
        return self.model_.is_sure(X, precision, per_label=per_label)

    def read(self, X: Iterable[str]) -> list[str]:
        """Each text as it was probably meant."""
        check_is_fitted(self)
        return self.model_.read(X)

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """The share of texts whose labels are all right. A parent beside its child adds nothing."""
        truth, predicted = (answers_in(each, self._form) for each in (y, self.predict(X)))
        pairs = zip(truth.rows, predicted.rows, strict=True)
        right = [self._deepest(true) == self._deepest(guess) for true, guess in pairs]
        weights = truth.is_labelled * np.asarray(1 if sample_weight is None else sample_weight)
        require(weights.any(), "No text that has a label has any weight.")
        return float(np.average(right, weights=weights))

    def save(self, path: str | Path) -> None:
        """Write a model for `glyph predict` and `glyphcli.load`."""
        check_is_fitted(self)
        self.model_.save(path)

    def _deepest(self, labels: list[Any]) -> set[Any]:
        return set(self.model_.tree.deepest(labels) if all(isinstance(each, str) for each in labels) else labels)

    def _in_own_order(self, columns: np.ndarray) -> np.ndarray:
        ordered = np.zeros((len(columns), len(self.classes_)), columns.dtype)
        ordered[:, self._columns] = columns
        return ordered

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An estimator that an earlier release pickled takes the defaults of the parameters that it lacks."""
        super().__setstate__(vars(GlyphClassifier()) | {"_no": 0} | state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags


def _corpus(texts: list[str], answers: Answers, sample_weight: Any) -> Corpus:
    weights = np.ones(len(texts)) if sample_weight is None else np.asarray(sample_weight, np.float64)
    require(weights.shape == (len(texts),), f"sample_weight has the shape {weights.shape}, not one for each text.")
    rows, blank = (np.flatnonzero(weights * side) for side in (answers.is_labelled, ~answers.is_labelled))
    is_usable = np.isfinite(weights).all() and (weights >= 0).all() and (len(rows) or sample_weight is None)
    require(is_usable, "Each sample_weight must be finite and not negative, and they cannot all be zero.")
    labels, unlabelled = [tuple(map(str, row)) for row in answers.rows], Unlabelled().plus(texts).take(blank)
    shares = None if sample_weight is None else (weights / weights[rows].mean()).tolist()
    return Corpus(texts, labels, weights=shares, unlabelled=unlabelled).take(rows)
