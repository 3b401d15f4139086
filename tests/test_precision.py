"""Answering only where answers are right often enough, reporting on that, and noticing drift."""

import csv
import random
import re
from pathlib import Path

import numpy as np
import pytest
from conftest import CORPUS, ROOT, TOPICS, glyph, read_rows, refused, write_rows
from hypothesis import given
from hypothesis import strategies as st
from made_up import LETTERS, OWN, rows, texts_of

import glyphcli
from glyphcli import GlyphClassifier
from glyphcli.checks.drift import check_drift
from glyphcli.models.track_record import TrackRecord
from glyphcli.spelling.disguises import disguised


def noisy(count, seed):
    """Each letter is of the row's topic or of any, so some rows are clear and others are not."""
    generator = random.Random(seed)
    pools = {label: LETTERS[nth * OWN :][:12] for nth, label in enumerate("abcd")}
    everything = [letter for pool in pools.values() for letter in pool]
    made = [
        (label, [pools[label] if generator.random() < 0.4 else everything for _ in range(9)])
        for label, _ in rows(count, 0)
    ]
    # Many rows that look like d are something else, however clear they are.
    return [
        ("a" if label == "d" and generator.random() < 0.4 else label, "".join(map(generator.choice, own)))
        for label, own in made
    ]


FRESH = noisy(4000, 1)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("precision")
    glyph("train", write_rows(folder / "corpus.tsv", noisy(6000, 0)), "--fast", "--holdout", 0, "-o", folder / "m.npz")
    return folder / "m.npz"


@pytest.mark.parametrize("precision", [0.8, 90])
def test_the_precision_holds_on_new_rows_with_nearly_the_most_answers(model, precision):
    asked, test = precision / (100 if precision > 1 else 1), write_rows("test.tsv", FRESH)
    (report,) = glyph("eval", model, "--data", test, "--precision", precision, "--report", "json").json
    loaded, truth = glyphcli.load(model), np.array([label for label, _ in FRESH])
    scores = loaded.predict_proba(texts_of(FRESH))
    right = (loaded.classes_[scores.argmax(axis=1)] == truth)[np.argsort(-scores.max(axis=1))]
    most = np.flatnonzero(np.cumsum(right) >= asked * np.arange(1, len(right) + 1))[-1] / len(right)
    assert report["answered_right"] > asked - 0.015 and 0.9 * most < report["answered"] < 1

    labels = np.array(loaded.predict(texts_of(FRESH), precision))
    assert [
        line.split("\t")[0] for line in glyph("predict", model, test, "--precision", precision).out.splitlines()
    ] == labels.tolist()
    assert report["answered"] == np.mean(labels != "")
    assert report["answered_right"] == np.mean((labels == truth)[labels != ""])


def test_it_can_hold_for_each_label(model):
    def shares_right(**options):
        labels = glyphcli.load(model).predict(texts_of(FRESH), 0.85, **options)
        pairs = [(given, true) for given, (true, _) in zip(labels, FRESH, strict=True) if given]
        return {label: np.mean([true == label for given, true in pairs if given == label]) for label in dict(pairs)}

    assert shares_right()["d"] < 0.8
    with pytest.warns(UserWarning, match="to promise 85% for 'd'"):
        each = shares_right(per_label=True)
    assert set(each) == {"a", "b", "c"} and min(each.values()) > 0.83


def test_too_few_rows_promise_nothing():
    glyph("train", write_rows("few.tsv", read_rows(CORPUS)[:50]), "--fast", "-o", "few.npz")
    result = glyph("predict", "few.npz", "--precision", 0.95, stdin=read_rows(CORPUS)[0][1])
    assert result.out == "\t\n" and "at least 60 validation rows" in result.err
    assert glyph("eval", "few.npz", "--precision", 0.95, "--report", "json").json[0]["answered_right"] is None


def test_a_precision_that_is_out_of_reach_or_rough_is_said():
    labelled = [(random.Random(nth).choice("ab"), text) for nth, text in enumerate(texts_of(FRESH[:400]))]
    estimator = GlyphClassifier(fast=True).fit(texts_of(labelled), [label for label, _ in labelled])
    with pytest.warns(UserWarning, match="even the surest 60 of 400"):
        assert not estimator.is_sure(texts_of(FRESH[:500]), 0.95).any()
    assert estimator.is_sure(texts_of(FRESH[:500]), 0.3).mean() > 0.95
    rough = GlyphClassifier(fast=True).fit(texts_of(FRESH[:200]), [label for label, _ in FRESH[:200]])
    with pytest.warns(UserWarning, match="may be as low as"):
        assert rough.is_sure(texts_of(FRESH[:500]), 0.7).any()


def test_with_several_labels_a_row_all_must_be_right(trained):
    loose, strict = (
        glyph("eval", trained("glyph", TOPICS), "--precision", each, "--report", "json").json[0] for each in (0.1, 0.9)
    )
    assert loose["answered"] > strict["answered"] > 0 and strict["answered_right"] > loose["answered_right"]


@given(st.integers(0, 999), st.sampled_from([0.7, 0.9, 0.95]), st.booleans())
def test_the_bars_keep_their_promise_on_the_record_even_with_ties(seed, precision, per_label):
    generator = np.random.default_rng(seed)
    confidences = np.sort(generator.beta(3, 1, 400).round(1).astype(np.float32))[::-1]
    right = generator.random(400) < confidences
    record = TrackRecord(confidences, generator.integers(3, size=400), right, right.astype(np.float32))
    answered = confidences >= record.bars(precision, 3, per_label=per_label)[record.labels]
    for own in [answered & (record.labels == label) for label in range(3)] if per_label else [answered]:
        assert not own.any() or record.right[own].mean() >= precision


@pytest.mark.parametrize("option", ["--min-score", "--threshold", "--precision"])
def test_every_report_shows_the_share_answered_and_how_many_were_right(model, option):
    command = "eval", model, "--data", write_rows("test.tsv", FRESH[:1500]), option, 0.85
    (report,) = glyph(*command, "--report", "json").json
    shares = [f"{100 * report[key]:.1f}" for key in ("answered", "answered_right")]
    assert (
        report["accuracy"] == pytest.approx(report["answered"] * report["answered_right"]) and report["answered"] < 0.9
    )
    assert re.search(" +".join(shares), glyph(*command).out)
    (row,) = csv.DictReader(glyph(*command, "--report", "csv").out.splitlines())
    assert [row["answered"], row["answered right"], row["rows"]] == [*shares, "1500"]
    assert float(row["accuracy from"]) < float(row["accuracy"]) < float(row["accuracy to"])
    page = glyph(*command, "--report", "html").out
    assert "<polyline" in page and f"{shares[0]}% answered, {shares[1]}% right" in page
    glyph(*command, "--measure", "precision", "--fail-under", 0.8)
    glyph(*command, "--fail-under", 0.8, code=1)


def test_precisions_that_cannot_be_kept_are_refused(model, trained):
    for options, cause in [
        ([model, "--precision", 1], "0.99"),
        ([model, "--precision", 0.9, "--top", 2], "cannot go with --top"),
        ([model, "--per-label"], "is for --precision"),
        ([trained("char-svm"), "--precision", 0.9], "glyph train"),
        ([ROOT / "tests/stored/1/hybrid.npz", "--precision", 0.9], "glyph train"),
    ]:
        assert cause in refused("predict", *options, stdin="雨")


def test_none_of_the_labels_is_an_answer_only_where_it_is_sure():
    labelled = [(label * (label == "a") + "b" * (label == "b"), text) for label, text in noisy(1000, 2)]
    glyph("train", write_rows("corpus.tsv", labelled), "--blank-is-none", "--fast", "-o", "model.npz")
    test = write_rows("test.tsv", FRESH[:300])
    for option in (["--min-score", 0.9], ["--threshold", 0.5]):
        back = glyph("predict", "model.npz", test, *option, "--keep-columns", "--format", "jsonl").rows
        nones = [(row["predicted_score"] < 0.9, row["needs_review"]) for row in back if not row["predicted_label"]]
        assert set(nones) == {(True, True), (False, False)}
    lines = glyph("predict", "model.npz", test, "--precision", 0.9, "--format", "jsonl").rows
    assert {line["answered"] for line in lines if not line["labels"]} == {True, False}
    assert [line["answered"] for line in lines] == glyphcli.load("model.npz").is_sure(
        texts_of(FRESH[:300]), 0.9
    ).tolist()


def test_rare_labels_in_small_samples_are_no_drift():
    generator = random.Random(0)
    labels = generator.choices(range(60), [0.92**nth for nth in range(60)], k=3000)
    labelled = [(str(label), LETTERS[label] + text) for label, (_, text) in zip(labels, rows(3000, 0), strict=True)]
    model = GlyphClassifier(fast=True, lookalikes=False).fit(texts_of(labelled[:2000]), labels[:2000]).model_
    samples = (generator.sample(texts_of(labelled[2000:]), 30) for _ in range(30))
    assert {check_drift(model, sample, "")[0].footnote for sample in samples} == {"No drift shows."}


def test_drift_is_told_from_chance():
    labelled = read_rows(CORPUS)
    glyph("train", write_rows("corpus.tsv", labelled[:330]), "--fast", "--holdout", 0, "-o", "model.npz")
    new = texts_of(labelled[330:])

    def checked(texts):
        Path("new.txt").write_text("\n".join(texts), "utf-8")
        return " ".join(glyph("check", "new.txt", "--model", "model.npz").out.split())

    same = checked(new + texts_of(labelled[:330]))
    assert "No drift shows" in same and "trained on them: 330" in same
    assert "mix of labels has moved" in checked([text for label, text in labelled[330:] if label == "weather"])
    assert "less sure" in checked(texts_of(rows(100, 0)))
    assert "disguised or spelt" in checked(dict(disguised(new, 0))["fillers"][:40] + new[40:])
    shown = checked([f"{text[:9]}ズンドコ節{text[9:]}" for text in new[:40]] + new[40:])
    assert "phrases that the model does not know." in shown and "ズンドコ節 40 26.7" in shown
    assert "too few" in refused("check", "-", "--model", "model.npz", stdin="雨\n雪\n")
