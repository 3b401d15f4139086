"""The scikit-learn estimator."""

import pickle

import numpy as np
import pytest
from conftest import CORPUS, TOPICS, glyph, read_rows, train
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from sklearn.utils import estimator_checks

import glyphcli
from glyphcli import GlyphClassifier

LABELS, TEXTS = map(list, zip(*read_rows(CORPUS), strict=True))


@pytest.mark.parametrize(("kind", "parameters"), [("glyph", {}), ("network", {"fast": True, "epochs": 8})])
def test_the_estimator_is_glyph_train(kind, parameters):
    estimator = GlyphClassifier(**parameters).fit(TEXTS, LABELS)
    command = glyphcli.load(train(kind, CORPUS, "model.npz", "--holdout", 0))
    np.testing.assert_array_equal(estimator.predict_proba(TEXTS), command.predict_proba(TEXTS))
    assert list(pickle.loads(pickle.dumps(estimator)).predict(TEXTS)) == command.predict(TEXTS)
    estimator.save("saved.npz")
    assert glyph("predict", "saved.npz", stdin="株価が上がる").out.startswith("finance\t")
    with pytest.raises(NotFittedError):
        clone(estimator).predict(TEXTS)


def test_the_estimator_works_in_pipelines_with_numeric_labels():
    numbers = np.unique(LABELS, return_inverse=True)[1] * 3
    pipeline = make_pipeline(FunctionTransformer(list), GlyphClassifier(fast=True))
    assert cross_val_score(pipeline, np.array(TEXTS), numbers, cv=3, scoring="f1_macro").mean() > 0.75
    fitted = pipeline.fit(TEXTS, numbers)
    assert fitted.classes_.tolist() == [0, 3, 6, 9, 12, 15]
    assert (fitted.classes_[fitted.predict_proba(TEXTS).argmax(axis=1)] == numbers).mean() > 0.95


@pytest.mark.parametrize("form", ["joined", "lists", "matrix"])
def test_the_estimator_answers_multi_label_targets_in_their_own_form(form):
    joined, texts = zip(*read_rows(TOPICS), strict=True)
    lists = [row.split("|") for row in joined]
    y = {"joined": joined, "lists": lists, "matrix": MultiLabelBinarizer().fit_transform(lists)}[form]
    estimator = GlyphClassifier(fast=True).fit(texts, y)
    assert estimator.score(texts, y) > 0.8 and isinstance(estimator.predict(texts)[0], type(y[0]))


SOME = read_rows(CORPUS)[::4]
X, NAMES = [text for _, text in SOME], [label for label, _ in SOME]
BITS = [[int(label == "weather"), int(label in ("weather", "finance"))] for label in NAMES]


def fitted(y, texts=X, **arguments):
    return GlyphClassifier(fast=True, lookalikes=False).fit(texts, y, **arguments)


@pytest.mark.parametrize("y", [BITS, np.array(BITS), 2 * np.array(BITS) - 1, np.array(BITS, bool), csr_array(BITS)])
def test_a_matrix_in_any_form_comes_back_as_one(y):
    estimator, expected = fitted(y), y.toarray() if isinstance(y, csr_array) else np.array(y)
    assert (estimator.predict(X) == expected).all(axis=1).mean() == estimator.score(X, y) > 0.9
    assert ((estimator.decision_function(X) >= 0) == (estimator.predict(X) == 1)).all()


@pytest.mark.parametrize("write", [lambda label: {label: 1, "x": 0}, lambda label: str([label])])
def test_a_structure_is_no_class(write):
    assert fitted(list(map(write, NAMES))).classes_.tolist() == sorted(set(NAMES))


def test_lists_of_zero_and_one_are_never_two_classes_unless_they_were_fitted_so():
    for y in ([list(map(str, row)) for row in BITS], ["{} {} 0".format(*row) for row in BITS]):
        assert fitted(y).model_.tree.allows_none
    numbers = [[0, 1] if label == "weather" else [int(label < "g")] for label in NAMES]
    weather = [text for label, text in SOME if label == "weather"]
    assert fitted(numbers).score(weather, [[0, 1]] * len(weather)) > 0.9


def test_labels_come_back_as_given_even_for_a_blank_text():
    padded = [f" {label} " for label in NAMES]
    estimator = fitted(padded)
    assert set(estimator.predict([*X, "", " "])) == set(padded) == set(estimator.classes_)
    assert (estimator.classes_[estimator.decision_function(X).argmax(axis=1)] == estimator.predict(X)).all()


def test_score_knows_that_parents_are_implied():
    paths = [f"{label[0] < 'g'}/{label}" for label in NAMES]
    with_parents = [[path.split("/")[0], path] for path in paths]
    assert fitted(with_parents).score(X, with_parents) == fitted(paths).score(X, paths) > 0.9


class NotAvailable:
    """Behaves as pandas' NA does."""

    __hash__ = object.__hash__

    def __eq__(self, other):
        return self

    def __bool__(self):
        raise TypeError


@pytest.mark.parametrize("missing", [None, float("nan"), "nan", " ", NotAvailable()], ids=range(5))
def test_a_missing_label_is_no_class(missing):
    assert fitted(["a", missing, "b"], X[:3]).classes_.tolist() == ["a", "b"]
    assert fitted([[1, 0], [missing] * 2, [0, 1]], X[:3]).predict(X[:1]).tolist() == [[1, 0]]
    with pytest.raises(glyphcli.GlyphError, match="Text 2 has a blank or NaN among its labels"):
        fitted([["a"], missing, ["b", missing]], X[:3])
    with pytest.raises(glyphcli.GlyphError, match="No text has a label"):
        fitted([missing] * 3, X[:3])


@pytest.mark.parametrize("network", [False, True])
def test_weights_settle_conflicts(network):
    estimator = GlyphClassifier(fast=True, lookalikes=False, epochs=3 if network else None)
    for heavy, weights in ("a", [9, 1]), ("b", [1, 9]):
        estimator.fit(X * 2, np.repeat(["a", "b"], len(X)), sample_weight=np.repeat(weights, len(X)))
        assert set(estimator.predict(X)) == {heavy}
        assert estimator.predict_proba(X).max(axis=1).mean() == pytest.approx(0.9, abs=0.1)


def test_a_row_of_no_weight_is_left_out_and_only_ratios_matter():
    weighted = fitted([*NAMES, "x"], [*X, "雨"], sample_weight=[3] * len(X) + [0])
    np.testing.assert_allclose(weighted.predict_proba(X), fitted(NAMES).predict_proba(X), atol=1e-3)


def spelt(rows):
    """A table of numbers as texts, with a character for each column's rough value."""
    steps = np.round(2 * np.asarray(rows, float)).clip(-40, 40).astype(int)
    return ["".join(chr(0x5000 + 100 * at + step) for at, step in enumerate(row)) for row in steps]


class OnNumbers(GlyphClassifier):
    """scikit-learn's checks have only numbers to give."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(spelt(X), y, sample_weight)

    def predict_proba(self, X):
        return super().predict_proba(X if isinstance(X, list) and isinstance(X[0], str) else spelt(X))

    def predict(self, X):
        return super().predict(spelt(X))


CHECKS = """
    check_estimator_cloneable check_estimator_repr check_no_attributes_set_in_init check_get_params_invariance
    check_set_params check_parameters_default_constructible check_estimators_overwrite_params check_mixin_order
    check_dont_overwrite_parameters check_estimators_fit_returns_self check_estimators_unfitted check_dict_unchanged
    check_estimators_pickle check_fit_score_takes_y check_fit_idempotent check_pipeline_consistency
    check_methods_sample_order_invariance check_methods_subset_invariance check_decision_proba_consistency
    check_classifiers_classes check_classifiers_one_label check_classifiers_regression_target check_requires_y_none
    check_supervised_y_2d check_sample_weights_list check_sample_weights_shape check_sample_weights_not_an_array
    check_sample_weights_not_overwritten check_classifiers_multilabel_representation_invariance
    check_classifiers_multilabel_output_format_predict check_classifiers_multilabel_output_format_decision_function
"""


@pytest.mark.parametrize("name", CHECKS.split())
def test_scikit_learns_own_checks(name):
    """Left out are those of numeric input, and that a weight equals repeats, which here are copies."""
    getattr(estimator_checks, name)("GlyphClassifier", OnNumbers(fast=True, lookalikes=False))
