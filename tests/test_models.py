"""What every kind of model promises."""

import pickle
import unicodedata

import numpy as np
import pytest
from conftest import CORPUS, TOPICS, TRAINERS, glyph, read_rows, train, write_rows

import glyphcli

ODD_TEXTS = [
    "",
    "  ",
    "あ",
    "前\x00後",
    "行\u2028区切り",
    "葛\U000e0100城",
    "か\u3099e\u0301",
    "👨‍👩‍👧‍👦",
    "\ufffd\ue000",
]
# These need more than the samples to do well on new rows, so they are scored on their own. There a constant
# answer has an accuracy of 0.17, and a micro-F1 of under 0.25 on the topics.
NEED_MORE_ROWS = ("lda",)
LEAST_ACCURACY = {"deep": 0.5, "lda": 0.4, "lsi": 0.6, "char-tfidf": 0.6, "clcnn": 0.6, "title": 0.6}


@pytest.mark.parametrize("kind", TRAINERS)
def test_learns_the_samples_and_agrees_between_cli_and_python(kind, trained):
    path, texts = trained(kind), [text for _, text in read_rows(CORPUS)[:30]]
    (held_out,), (whole,) = (glyph("eval", path, *data, "--report", "json").json for data in ([], ["--data", CORPUS]))
    assert (whole if kind in NEED_MORE_ROWS else held_out)["accuracy"] >= LEAST_ACCURACY.get(kind, 0.7)
    assert 30 < held_out["rows"] < 70

    model = glyphcli.load(path)
    scores = model.predict_proba(texts)
    rows = glyph("predict", path, "--format", "jsonl", stdin="\n".join(texts)).rows
    assert [row["labels"][0] for row in rows] == model.predict(texts) == list(model.classes_[scores.argmax(axis=1)])
    np.testing.assert_allclose([row["scores"][0] for row in rows], scores.max(axis=1), atol=1e-5)
    np.testing.assert_allclose(scores.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(texts[5:6]), scores[5:6], atol=1e-5)


@pytest.mark.parametrize("kind", TRAINERS)
def test_handles_multi_label_hierarchies(kind, trained):
    path = trained(kind, TOPICS)
    (report,) = glyph("eval", path, "--data", TOPICS, "--report", "json").json
    assert [level["level"] for level in report["levels"]] == [1, 2]
    assert report["micro_f1"] > (0.36 if kind in NEED_MORE_ROWS else 0.55)
    model = glyphcli.load(path)
    predicted = model.predict([text for _, text in read_rows(TOPICS)])
    assert all(row and set(row) <= set(model.classes_) for row in predicted)


@pytest.mark.parametrize("kind", TRAINERS)
def test_odd_texts_keep_their_rows(kind, trained):
    rows = glyph("predict", trained(kind), "--format", "jsonl", stdin="\n".join(ODD_TEXTS) + "\n").rows
    assert [len(row["labels"]) for row in rows] == [0, 0] + [1] * (len(ODD_TEXTS) - 2)
    model = glyphcli.load(trained(kind))
    assert model.predict([]) == [] and model.predict([""]) == [""]
    assert np.isfinite(model.predict_proba([*ODD_TEXTS, "\ud800"])).all()


@pytest.mark.parametrize("kind", TRAINERS)
@pytest.mark.parametrize("last_label", ["c", "a|c"])
def test_trains_on_three_rows_and_on_odd_ones(kind, last_label):
    rows = [("a", "雨が降る"), ("b", "株価が上がる"), (last_label, "猫")]
    for corpus in (rows, rows + [("a", text) for text in ODD_TEXTS]):
        model = train(kind, write_rows("tiny.tsv", corpus), "model", "--holdout", 0)
        assert list(glyphcli.load(model).classes_) == ["a", "b", "c"]
    unknown = glyph("eval", model, "--data", write_rows("test.tsv", [("new", "雨")]), "--report", "json")
    assert unknown.json[0]["accuracy"] == 0 and "never saw" in unknown.err


@pytest.mark.parametrize("kind", ["glyph", "clcnn", "title", "fasttext"])
def test_rows_sorted_by_label_train_as_well(kind, trained):
    models = train(kind, write_rows("sorted.tsv", sorted(read_rows(CORPUS))), "model"), trained(kind)
    ordered, shuffled = (report["accuracy"] for report in glyph("eval", *models, "--report", "json").json)
    assert ordered > shuffled - 0.15


@pytest.mark.parametrize("kind", ["glyph", "network", "clcnn", "title"])
def test_the_same_seed_gives_the_same_file(kind, trained):
    assert train(kind, CORPUS, "again").read_bytes() == trained(kind).read_bytes()


@pytest.mark.parametrize(
    ("kind", "array"),
    [
        ("fast", "ngrams.weights"),
        ("network", "network.weight"),
        ("clcnn", "network.weight"),
        ("title", "network.weight"),
    ],
)
def test_another_seed_gives_other_weights_from_the_same_rows(kind, array):
    corpus = write_rows("small.tsv", read_rows(CORPUS)[:60])
    models = (train(kind, corpus, "model", "--holdout", 0, "--seed", seed) for seed in (0, 1))
    assert not np.array_equal(*(glyphcli.load(path).artifact.arrays[array] for path in models))


@pytest.mark.parametrize("kind", ["glyph", "network", "clcnn", "title", "char-svm"])
def test_nothing_is_fitted_on_held_out_rows(kind, trained):
    whole, rows = glyphcli.load(trained(kind)), read_rows(CORPUS)
    held = set(whole.artifact.arrays["held_out"].tolist())
    rest = write_rows("rest.tsv", [row for number, row in enumerate(rows) if number not in held])
    alone = glyphcli.load(train(kind, rest, "alone", "--holdout", 0))
    texts = [text for _, text in rows]
    np.testing.assert_allclose(alone.predict_proba(texts), whole.predict_proba(texts), atol=1e-3)


@pytest.mark.parametrize("kind", ["network", "clcnn", "title"])
def test_a_document_of_millions_of_characters(kind, trained):
    sentence = "台風が近づき、明日は大雨と強い風になる予報です。"
    assert glyphcli.load(trained(kind)).predict([sentence * 100_000, "株価"])[0] == "weather"


@pytest.mark.parametrize("kind", ["fast", "clcnn", "char-svm"])
def test_balanced_weights_help_a_rare_class(kind):
    rows = read_rows(CORPUS)
    rare = [row for row in rows if row[0] == "travel"]
    corpus = write_rows("skewed.tsv", [row for row in rows if row[0] != "travel"] + rare[:8])
    found = [
        glyphcli.load(train(kind, corpus, "model", "--class-weight", weight)).predict_proba(
            [text for _, text in rare[8:]]
        )
        for weight in ("none", "balanced")
    ]
    assert found[1][:, 4].mean() > found[0][:, 4].mean()


@pytest.mark.parametrize("texts", ["one text", ["a", None], np.array([["a"]])])
def test_python_callers_get_clear_errors(texts, trained):
    with pytest.raises(glyphcli.GlyphError):
        glyphcli.load(trained("fast")).predict(texts)


def test_a_class_that_is_also_a_listed_parent_keeps_a_training_row(trained):
    rows = [(f"all|all/{label}", text) for label, text in read_rows(CORPUS)]
    held = glyphcli.load(trained("char-svm")).artifact.arrays["held_out"][0]
    rows[held] = ("all", rows[held][1])
    model = train("char-svm", write_rows("parents.tsv", rows), "model")
    assert glyph("eval", model, "--report", "json").json[0]["accuracy"] > 0.7


@pytest.mark.parametrize(("first", "other"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_label_is_one_class_however_it_is_composed(first, other):
    names = {"sports": "ポスト/スポーツ", "weather": "ポスト/날씨"}
    rows = [(names[label], text) for label, text in read_rows(CORPUS) if label in names]
    saved, resaved = ([(unicodedata.normalize(form, label), text) for label, text in rows] for form in (first, other))
    model = train("fast", write_rows("mixed.tsv", saved[:1] + resaved[1:]), "model.npz")
    assert [label.split("/")[0] for label in glyphcli.load(model).tree.classes] == [saved[0][0].split("/")[0]] * 2
    for test in (saved, resaved):
        assert (
            glyph("eval", model, "--data", write_rows("test.tsv", test), "--report", "json").json[0]["accuracy"] > 0.95
        )
