"""`glyph train` as a scikit-learn estimator."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from glyphcli.corpus.corpus import Corpus, Labels
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import require
from glyphcli.models.base import as_texts
from glyphcli.models.hybrid.model import HybridModel
from glyphcli.models.hybrid.train import train_hybrid
from glyphcli.settings import HybridSettings, RunOptions


class GlyphClassifier(ClassifierMixin, BaseEstimator):
    """Fits a list of texts, and holds nothing out. The parameters are `glyph train`'s options.

    `y` is a label for each text (`"a/b|c"` has a corpus's meaning), a list of labels for each, or
    a 0/1 matrix. `predict` answers in the same form.
    """

    def __init__(
        self,
        *,
        fast: bool = False,
        network: bool = False,
        lookalikes: bool = True,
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
        self.normalize = normalize
        self.class_weight = class_weight
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.device = device
        self.seed = seed

    def fit(self, X: Iterable[str], y: Any) -> Self:
        texts = as_texts(X)
        self._form, rows = _label_rows(y)
        require(len(rows) == len(texts), f"There are {len(texts)} texts but {len(rows)} labels.")
        originals = {str(label): label for row in rows for label in row}
        missing = next((nth for nth, row in enumerate(rows) if any(map(_is_missing, row))), None)
        require(missing is None, f"Text {missing} has no label. Label it, or leave it out.")
        labels: list[Labels] = [tuple(map(str, row)) for row in rows]
        parameters = self.get_params() | {"holdout": 0, "class_weight": self.class_weight or "none"}
        run = RunOptions(device=parameters.pop("device"))
        self.model_ = HybridModel(train_hybrid(Corpus(texts, labels), HybridSettings(**parameters), run))
        known = [originals[label] for label in self.model_.classes_]
        self.classes_ = np.arange(np.shape(y)[1]) if self._form == "matrix" else np.unique(known)
        self._columns = np.searchsorted(self.classes_, known)
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        check_is_fitted(self)
        return self._in_own_order(self.model_.predict_proba(X))

    def predict(self, X: Iterable[str]) -> Any:
        """A blank text gets no label, except among numeric labels, which have no way to say so."""
        check_is_fitted(self)
        texts, model = as_texts(X), self.model_
        if self._form == "single" and self.classes_.dtype.kind != "U":
            return self.classes_[self.predict_proba(texts).argmax(axis=1)]
        if self._form == "single" and not model.tree.multi_label:
            return np.array(model.predict(texts), dtype=self.classes_.dtype)
        rows = [tuple(label for label, _ in decision) for decision in model.decide(texts)]
        if self._form == "matrix":
            return self._in_own_order(model.tree.targets(rows)).astype(int)
        if self._form == "single":
            return np.array([ReadOptions.label_separator.join(sorted(row)) for row in rows], dtype=str)
        own = dict(zip(model.classes_, self.classes_[self._columns].tolist(), strict=True))
        return [[own[label] for label in row] for row in rows]

    def read(self, X: Iterable[str]) -> list[str]:
        """Each text as it was probably meant."""
        check_is_fitted(self)
        return self.model_.read(X)

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """The share of texts whose labels are all right."""
        truth, predicted = _label_rows(y)[1], _label_rows(self.predict(X))[1]
        right = [set(true) == set(guess) for true, guess in zip(truth, predicted, strict=True)]
        return float(np.average(right, weights=sample_weight))

    def save(self, path: str | Path) -> None:
        """Write a model for `glyph predict` and `glyphcli.load`."""
        check_is_fitted(self)
        self.model_.save(path)

    def _in_own_order(self, columns: np.ndarray) -> np.ndarray:
        ordered = np.zeros((len(columns), len(self.classes_)), columns.dtype)
        ordered[:, self._columns] = columns
        return ordered

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An estimator that an earlier release pickled takes the defaults of the parameters that it lacks."""
        super().__setstate__(vars(GlyphClassifier()) | state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags


def _label_rows(y: Any) -> tuple[str, list[list[Any]]]:
    """The form of `y` (`single`, `lists` or `matrix`), and each text's labels."""
    y = y.toarray() if hasattr(y, "toarray") else np.asarray(y) if hasattr(y, "ndim") else list(y)
    if getattr(y, "ndim", 1) == 2:
        if y.shape[1] > 1 and y.dtype.kind in "biuf":
            return "matrix", [np.flatnonzero(row).tolist() for row in y]
        y = y[:, 0] if y.shape[1] == 1 else y.tolist()
    if any(isinstance(row, list | tuple | set | np.ndarray) for row in y):
        return "lists", [list(row) for row in y]
    separator = ReadOptions.label_separator
    return "single", [[part.strip() for part in row.split(separator)] if isinstance(row, str) else [row] for row in y]


def _is_missing(label: Any) -> bool:
    return label is None or label == "" or label != label
