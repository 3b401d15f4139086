"""`glyph train` and its scikit-learn estimator."""

import random
import subprocess
import sys

import numpy as np
import pytest
from conftest import CORPUS, SAMPLES, TOPICS, glyph, read_rows, refused, train, write_rows

import glyphcli
from glyphcli import GlyphClassifier
from glyphcli.artifacts import load_artifact
from glyphcli.models.hybrid.ngrams import weights
from glyphcli.models.loading import model_of
from glyphcli.spelling.channel import Channel

LABELS, TEXTS = map(list, zip(*read_rows(CORPUS), strict=True))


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
        f"import sys, glyphcli; model = glyphcli.load({str(trained('network'))!r});"
        f"print(model.predict_proba({texts!a}).tolist()); assert 'numba' not in sys.modules;"
        f"model.predict({texts!a} * 999); assert not {{'torch', 'sklearn'}} & set(sys.modules)"
    )
    interpreted = eval(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout)
    np.testing.assert_allclose(interpreted, glyphcli.load(trained("network")).predict_proba(texts * 999)[:2], atol=1e-5)


def test_the_default_trains_without_torch():
    script = (
        f"import sys, glyphcli.cli; glyphcli.cli.app(['train', {str(CORPUS)!r}, '-o', 'model'], standalone_mode=False);"
        "assert not {'torch', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert glyphcli.load("model").artifact.meta["members"] == ["ngrams"]


@pytest.mark.parametrize("option", [["--network"], ["--epochs", 1], ["--learning-rate", 0.001]])
def test_each_of_the_networks_options_adds_it(option):
    model = glyphcli.load(train("fast", write_rows("small.tsv", read_rows(CORPUS)[:30]), "model", *option))
    assert model.artifact.meta["members"] == ["ngrams", "network"] and model.settings["network"]


def test_the_search_suits_the_tuning_to_the_corpus_and_fast_skips_it():
    """A label is one common character, and the rare ones beside it are noise."""
    generator = random.Random(0)
    rare = [chr(0x4E00 + number) for number in range(1_500)]
    rows = [(label, label + "".join(generator.choices(rare, k=40))) for label in "abc" * 40]
    corpus = write_rows("noisy.tsv", [(label, "".join(generator.sample(text, len(text)))) for label, text in rows])
    tunings = [load_artifact(train(kind, corpus, "model")).meta["ngrams"]["tuning"] for kind in ("fast", "glyph")]
    assert [tuning["rarity"] for tuning in tunings] == [0, -0.5]


@pytest.mark.parametrize("length, cost", [(10, 1.3), (30, 0.5)])
def test_a_large_corpus_of_short_texts_is_tuned_by_their_length_without_a_search(length, cost, monkeypatch):
    monkeypatch.setattr("glyphcli.models.hybrid.ngrams.train._MOST_SEARCHED_SHORT_TEXT", 1_000)
    monkeypatch.setattr("glyphcli.models.hybrid.ngrams.train.search", None)
    corpus = write_rows("short.tsv", [(label, (text * 3)[:length]) for label, text in read_rows(CORPUS)])
    assert load_artifact(train("glyph", corpus, "model")).meta["ngrams"]["tuning"]["cost"] == cost


def test_a_rare_label_is_not_tuned_away():
    travel = [row for row in read_rows(CORPUS) if row[0] == "travel"]
    rows = [("other", text) for label, text in read_rows(CORPUS) if label != "travel"] + travel[:20]
    models = [glyphcli.load(train(kind, write_rows("rare.tsv", rows), "model")) for kind in ("fast", "glyph")]
    fast, default = (model.predict([text for _, text in travel[20:]]).count("travel") for model in models)
    assert default >= fast > 0


def test_wildcard_pairs_learn_what_no_ngram_shows():
    """The label is the order of two characters, with three random ones between them."""
    generator = random.Random(0)
    noise = [chr(0x4E00 + number) for number in range(30)]
    labels = ["ab", "ba"] * 200
    texts = ["".join("".join(generator.choices(noise, k=3)) + each for each in [*label, ""]) for label in labels]
    estimator = GlyphClassifier(lookalikes=False).fit(texts[:300], labels[:300])
    assert estimator.score(texts[300:], labels[300:]) > 0.9


@pytest.mark.parametrize(
    "name",
    [
        "speller.channel.brisk",
        "speller.channel.least_suspicion",
        "speller.channel.discount",
        "ngrams.typed_share_of_margins",
        "ngrams.reach",
        "blend.sure",
        "calibration.belief_bias",
    ],
)
def test_predictions_follow_the_numbers_that_the_model_stores(name, trained):
    texts = [text for path in (SAMPLES / "lookalike.tsv", TOPICS) for _, text in read_rows(path)]
    artifact = load_artifact(trained("network"))
    before, numbers = model_of(artifact).predict_proba(texts), artifact.meta
    *parents, key = name.split(".")
    for parent in parents:
        numbers = numbers[parent]
    numbers[key] = {
        "brisk": Channel().brisk._replace(least_probed_gain=30.0),
        "least_suspicion": 9.0,
        "discount": 0.1,
        "sure": 1,
    }.get(key, 0)
    assert np.abs(model_of(artifact).predict_proba(texts) - before).max() > 0.01


@pytest.mark.parametrize(
    "alphabet",
    [
        "あいうえおかきくけこさしすせそたちつてとなにぬねのはひふへほまみむめもやゆよらりるれろわをん",
        "".join(map(chr, range(ord("ぁ"), ord("ん") + 1))),
        "".join(map(chr, range(ord("ァ"), ord("ン") + 1))),
        "".join(map(chr, range(0x4E00, 0x9FA0))),
        "".join(map(chr, range(0xAC00, 0xD7A4))),
        "abcdefghijklmnopqrstuvwxyz   ",
        "".join(map(chr, range(ord("а"), ord("я") + 1))) + "   ",
    ],
    ids=["plain kana", "hiragana", "katakana", "hanzi", "hangul", "latin", "cyrillic"],
)
@pytest.mark.parametrize("binary", [False, True])
def test_random_strings_are_not_answered_confidently(alphabet, binary, trained):
    rows = [(label if label == "finance" else "other", text) for label, text in read_rows(CORPUS)]
    generator, model = (
        random.Random(0),
        glyphcli.load(trained("glyph", write_rows("two.tsv", rows) if binary else CORPUS)),
    )
    strings = ["".join(generator.choices(alphabet, k=generator.randint(5, 40))) for _ in range(1_000)]
    assert np.mean(model.predict_proba(strings).max(axis=1) > 0.8) < 0.02
    assert (model.predict_proba(strings).argmax(axis=1) == model.evidence(strings).argmax(axis=1)).all()


def test_real_text_is_still_answered_confidently(trained):
    model = glyphcli.load(trained("glyph"))
    held_out = [TEXTS[row] for row in model.artifact.arrays["held_out"]]
    for texts in (held_out, [text for _, text in read_rows(SAMPLES / "lookalike.tsv")]):
        assert np.mean(model.predict_proba(texts).max(axis=1) > 0.8) > 0.65
    assert model.predict_proba(["雪", "株価"]).max(axis=1).min() > 0.9


def test_many_classes_keep_their_answers_when_only_some_weights_fit(monkeypatch):
    generator = random.Random(0)
    words = ["".join(generator.choices("".join(TEXTS), k=3)) for _ in range(500)]
    labels = list(range(150)) * 8
    texts = ["".join(generator.sample([words[label], *generator.sample(words[150:], 3)], 4)) for label in labels]
    dense = GlyphClassifier(fast=True, lookalikes=False).fit(texts[150:], labels[150:])
    monkeypatch.setattr(weights, "_MOST_DENSE", 0)
    monkeypatch.setattr(weights, "_MOST_SPARSE", 150_000)
    GlyphClassifier(fast=True, lookalikes=False).fit(texts[150:], labels[150:]).save("sparse.npz")
    sparse = glyphcli.load("sparse.npz")
    assert sparse.artifact.arrays["ngrams.weights"].size < dense.model_.artifact.arrays["ngrams.weights"].size / 10
    for predicted in (dense.predict(texts[:150]), list(map(int, sparse.predict(texts[:150])))):
        assert np.mean(np.equal(predicted, labels[:150])) > 0.9


def test_a_list_with_one_row_a_label_trains_when_its_column_is_named():
    corpus = write_rows("names.tsv", [(f"n{number}", text) for number, text in enumerate(TEXTS[:150])])
    assert "--label-column" in refused("train", corpus)
    assert "not calibrated" in glyph("train", corpus, "-o", "model.npz", "--label-column", "label").err
    model = glyphcli.load("model.npz")
    damaged = [text[1:6] + text[7:] for text in TEXTS[:150]]
    assert model.predict(damaged) == [f"n{number}" for number in range(150)]
    assert np.median(model.predict_proba(damaged).max(axis=1)) > 0.5
    assert "None found" in glyph("check", corpus, "--label-column", "label").out.partition("mislabelled")[2]


def test_a_label_that_is_almost_never_predicted_is_named_and_can_fail_a_check():
    """One row in a hundred is rare. Each has the mark, and so have three times as many others."""
    generator = random.Random(0)

    def corpus(name):
        texts = ["".join(generator.choices("あいうえお", k=12)) + "！" * (row % 25 == 0) for row in range(3_000)]
        return write_rows(name, [("usual" if row % 100 else "rare", text) for row, text in enumerate(texts)])

    training, test = corpus("train.tsv"), corpus("test.tsv")
    noted = glyph("train", training, "-o", "model.npz").err
    assert "almost never predicts 'rare'" in noted and "--class-weight balanced" in noted
    passed = glyph("eval", "model.npz", "--data", test, "--fail-under", 0.95, "--report", "json")
    assert "almost never predicts 'rare'" in passed.err and passed.json[0]["almost_never_predicted"] == ["rare"]
    for measure in ("macro-f1", "lowest-recall"):
        failed = glyph("eval", "model.npz", "--data", test, "--fail-under", 0.7, "--measure", measure, code=1)
        assert f"({measure})" in failed.err
    assert "--fail-under" in refused("eval", "model.npz", "--measure", "macro-f1")

    assert "almost never" not in glyph("train", training, "--class-weight", "balanced", "-o", "model.npz").err
    helped = glyph("eval", "model.npz", "--data", test, "--fail-under", 0.7, "--measure", "lowest-recall")
    assert "almost never" not in helped.err


def test_scores_are_calibrated_and_min_score_can_answer_none(trained):
    assert glyph("eval", trained("glyph"), "--report", "json").json[0]["calibration_error"] < 0.15
    text = "明日は雨の予報です\nxyz\n"
    rows = glyph("predict", trained("glyph"), "--format", "jsonl", "--min-score", 0.7, stdin=text).rows
    assert [row["labels"] for row in rows] == [["weather"], []]
    assert len(glyph("predict", trained("glyph"), "--format", "jsonl", "--top", 3, stdin=text).rows[0]["scores"]) == 3
