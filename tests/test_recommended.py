"""`glyph train` and its scikit-learn estimator."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from conftest import CORPUS, SAMPLES, TOPICS, glyph, read_rows, train
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

import glyphcli
from glyphcli import GlyphClassifier

LABELS, TEXTS = map(list, zip(*read_rows(CORPUS), strict=True))


def test_lookalikes_are_read_as_the_training_text_spells_them(trained):
    model = glyphcli.load(trained("fast"))
    assert model.reading("パスワ一ドで口グイソ") == "パスワードでログイン"
    clean = [text for _, text in read_rows(TOPICS) if text.isalpha() and text == text.lower()]
    assert np.mean([model.reading(text) == text for text in clean]) > 0.9


def test_reading_raises_the_true_labels_score_on_lookalikes(trained):
    labels, texts = zip(*read_rows(SAMPLES / "lookalike.tsv"), strict=True)
    means = []
    for path in (trained("fast"), train("fast", CORPUS, "blind", "--no-lookalikes")):
        model = glyphcli.load(path)
        means.append(model.predict_proba(texts)[model.classes_ == np.array(labels)[:, None]].mean())
    assert 1 - means[0] < (1 - means[1]) / 2


def test_a_cold_process_needs_no_heavy_library_and_gives_the_compiled_result(trained):
    texts = ["パスワ一ドを入カして", "どうでしょう"]
    script = (
        f"import sys, glyphcli; model = glyphcli.load({str(trained('glyph'))!r});"
        f"print(model.predict_proba({texts!a}).tolist()); assert 'numba' not in sys.modules;"
        f"model.predict({texts!a} * 999); assert not {{'torch', 'sklearn'}} & set(sys.modules)"
    )
    interpreted = eval(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout)
    np.testing.assert_allclose(interpreted, glyphcli.load(trained("glyph")).predict_proba(texts * 999)[:2], atol=1e-5)


def test_scores_are_calibrated_and_min_score_can_answer_none(trained):
    assert glyph("eval", trained("glyph"), "--report", "json").json[0]["calibration_error"] < 0.15
    text = "明日は雨の予報です\nxyz\n"
    rows = glyph("predict", trained("glyph"), "--format", "jsonl", "--min-score", 0.7, stdin=text).rows
    assert [row["labels"] for row in rows] == [["weather"], []]
    assert len(glyph("predict", trained("glyph"), "--format", "jsonl", "--top", 3, stdin=text).rows[0]["scores"]) == 3


def test_the_estimator_is_glyph_train():
    estimator = GlyphClassifier(epochs=8).fit(TEXTS, LABELS)
    command = glyphcli.load(train("glyph", CORPUS, "model.npz", "--holdout", 0))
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
