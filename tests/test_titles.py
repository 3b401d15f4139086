"""Words, vectors and the title classifier."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import CORPUS, SAMPLES, TOPICS, glyph, read_rows, refused, train, write_rows
from gensim.models import FastText
from gensim.models.fasttext import save_facebook_model
from made_up import LETTERS, accuracy

import glyphcli
from glyphcli.artifacts import load_artifact
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.models.title.model import tokenizer_of
from glyphcli.models.title.train import title_recipe
from glyphcli.nn.fitting import _losses
from glyphcli.settings import TitleSettings
from glyphcli.text.ragged import Ragged
from glyphcli.words import vectors as word_vectors
from glyphcli.words.downloaded import read_downloaded
from glyphcli.words.tokenizer import Tokenizer
from glyphcli.words.vectors import WordVectors


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("mecab", "明日は晴れ\x00ＡＩの雨", ["明日", "は", "晴れ", "ai", "の", "雨"]),
        ("space", "明日は 晴れ\u3000です", ["明日は", "晴れ", "です"]),
        ("chars", "晴 れ", ["晴", "れ"]),
    ],
)
def test_tokenizers(name, text, words):
    assert list(Tokenizer(name, "nfkc").split([text, ""])) == [words, []]


def test_lemmas_leave_out_function_words():
    assert list(Tokenizer("mecab", "nfkc").content_lemmas(["猫が走った。"])) == [["猫", "走る"]]


def test_lemmas_keep_the_letters_that_unidic_tags_as_symbols():
    words = ["배송이", "สวัสดี", "مرحبا", "𩸽", "跌"]
    assert list(Tokenizer("mecab", "nfkc").content_lemmas([" ★ 😀 ".join(words)])) == [words]


@pytest.mark.parametrize("method", ["lsi", "lda"])
def test_topic_baselines_read_korean_but_older_models_do_not_start_to(method):
    rows = [row for n in range(20) for row in (("rain", f"비가 온다 우산 {n}"), ("shares", f"주가 상승 은행 {n}"))]
    model = train(method, write_rows("korean.tsv", rows), "model.npz", "--topics", 30)
    assert glyphcli.load(model).predict(["우산 비가", "은행 주가"]) == ["rain", "shares"]
    older = dict(np.load(model))
    del older["all_letters"]
    np.savez(model, **older | {"meta": json.dumps(json.loads(older["meta"].item()) | {"format_version": 1})})
    np.testing.assert_array_equal(*glyphcli.load(model).predict_proba(["우산 비가", "은행 주가"]))


def test_each_line_of_a_word_list_is_one_entry():
    Path("words.csv").write_text('"明日の空\n明日の天気\r"雨,の日"\n"風"の谷\n株の価格,かぶのかかく\n', "utf-8")
    words = ['"明日の空', "明日の天気", "雨,の日", '"風"の谷', "株の価格"]
    glyph("train-vectors", CORPUS, "--user-dict", "words.csv", "--dim", 8, "--epochs", 1, "-o", "vectors.npz")
    assert list(tokenizer_of(load_artifact(Path("vectors.npz"))).split(words)) == [[word] for word in words]


def test_a_huge_text_is_segmented_whole():
    text = "猫が走る" * 600_000 + "終わり"
    assert "".join(next(Tokenizer("mecab", "nfkc").split([text]))) == text


def test_a_user_dictionary_is_kept_in_the_model():
    Path("words.csv").write_text("明日の天気\n", "utf-8")
    model = train("title", CORPUS, "model.pt", "--user-dict", "words.csv", "--epochs", 1)
    Path("words.csv").unlink()
    assert list(glyphcli.load(model).tokenizer.split(["明日の天気は雨"])) == [["明日の天気", "は", "雨"]]
    Path("broken.dic").write_bytes(b"not a dictionary")
    assert "unidic-lite" in refused("train-title", CORPUS, "--user-dict", "broken.dic")


def test_the_work_folders_vectors_are_used_and_cover_unknown_words():
    with gzip.open("plain.txt.gz", "wt", encoding="utf-8") as file:
        file.write("\n".join(text for _, text in read_rows(CORPUS)))
    glyph("train-vectors", "plain.txt.gz", TOPICS, "--dim", 32)
    (path,) = Path("artifacts").glob("*.npz")
    vectors = WordVectors.from_arrays(load_artifact(path).arrays)
    assert "天気図鑑" not in vectors.words and np.abs(vectors(["天気図鑑"])).sum() > 0
    assert f"Using the vectors in {path}" in glyph("train-title", TOPICS, "--epochs", 1).err


@pytest.mark.parametrize("options", [["--holdout", 0], ["--seed", 5], []])
def test_rows_that_vectors_saw_are_never_held_out(options):
    glyph("train-vectors", CORPUS, "--dim", 16, "--epochs", 1, *options, "-o", "vectors.npz")
    model = train("title", CORPUS, "model.pt", "--vectors", "vectors.npz", "--epochs", 1)
    held_out = load_artifact(model).arrays["held_out"]
    assert len(held_out) > 30 if not options else len(held_out) < 12


def test_downloaded_vectors():
    sentences = list(Tokenizer("mecab", "nfkc").split([text for _, text in read_rows(CORPUS)]))
    source = FastText(sentences, vector_size=64, min_count=1, bucket=9999, min_n=2, max_n=4, workers=1, sg=1, epochs=60)
    save_facebook_model(source, "vectors.bin")
    source.wv.save_word2vec_format("vectors.vec.gz")
    for name in ("vectors.bin", "vectors.vec.gz"):
        ours = read_downloaded(Path(name), ["雨"], "nfkc")(["雨", "株価"])
        assert np.corrcoef(ours[0] - ours[1], source.wv["雨"] - source.wv["株価"])[0, 1] > 0.99
        model = train("title", CORPUS, "model.pt", "--vectors", name, "--epochs", 20)
        assert glyph("eval", model, "--report", "json").json[0]["accuracy"] > 0.5


def test_a_large_vec_file_is_kept_only_in_part(monkeypatch):
    monkeypatch.setattr(word_vectors, "_BYTES", 2_000)
    Path("large.vec").write_text("".join(f"w{n} {n} 1 2 3\n" for n in range(5_000)))
    vectors = read_downloaded(Path("large.vec"), ["w4999"], "nfkc")
    assert vectors.words[:2] == ["w4999", "w0"] and len(vectors.words) < 200


def test_fine_tuning_starts_from_the_coarse_filters_and_learns_new_words(trained):
    coarse = load_artifact(path := trained("title", SAMPLES / "topics-coarse.tsv"))
    fine = load_artifact(train("title", TOPICS, "fine.pt", "--fine-tune", path, "--learning-rate", 1e-7))
    np.testing.assert_allclose(fine.arrays["network.weight"], coarse.arrays["network.weight"], atol=1e-3)
    assert np.abs(fine.arrays["network.dense.0.weight"] - coarse.arrays["network.dense.0.weight"]).mean() > 0.002
    assert set(WordVectors.from_arrays(fine.arrays).words) > set(WordVectors.from_arrays(coarse.arrays).words)
    assert "needs a model from `glyph train-title`" in refused("train-title", TOPICS, "--fine-tune", trained("clcnn"))


def test_what_is_learnt_of_a_word_reaches_unseen_words_that_are_spelt_like_it():
    """A word's first letter is its label, and the vectors know nothing of that. The last words have none."""
    generator = np.random.default_rng(0)
    words = ["雨株球"[nth % 3] + "".join(generator.choice(LETTERS[:30], 2)) for nth in range(600)]
    lines = (f"{word} {' '.join(map(str, generator.normal(size=16)))}\n" for word in words[:450])
    Path("random.vec").write_text("".join(lines), "utf-8")
    corpus = write_rows("words.tsv", [(word[0], word) for word in words[:300]])
    options = "--vectors", "random.vec", "--tokenizer", "space", "--epochs", 30
    model = glyphcli.load(train("title", corpus, "model.pt", *options))
    for unseen in words[300:450], words[450:]:
        assert accuracy(model, [(word[0], word) for word in unseen]) > 0.6


def test_a_label_that_is_clearly_absent_is_pushed_down_no_further():
    tree = LabelTree(("a", "b", "c"), multi_label=True, separator="")
    recipe = title_recipe(Ragged.from_lengths(np.ones(3, np.int32), [3]), TitleSettings(), tree, 1)
    logits = torch.tensor([[1.0, -1.0, -5.0]], requires_grad=True)
    _losses(logits, torch.tensor([[True, False, False]]), True, recipe).backward()
    assert logits.grad.sign().tolist() == [[-1, 1, 0]]


def test_levels_train_in_turn_on_an_uneven_tree():
    paths = {
        "weather": "life/outside/weather",
        "travel": "life/outside/other",
        "cooking": "life/other",
        "sports": "sports",
    }
    corpus = write_rows("tree.tsv", [(paths.get(label, f"work/{label}"), text) for label, text in read_rows(CORPUS)])
    notes = glyph("train-title", corpus, "--epochs", 2, "-o", "model.pt").err
    assert all(f"level {level}" in notes for level in (1, 2, 3))
    assert len(glyph("eval", "model.pt", "--rule", "descend", "--report", "json").json[0]["levels"]) == 3
    assert "level 1" not in glyph("train-title", corpus, "--epochs", 1, "--no-level-transfer", "-o", "full.pt").err


def test_vectors_follow_a_split_by_time_or_are_refused():
    rows = [(*row, str(number)) for number, row in enumerate(read_rows(CORPUS))]
    corpus, by_time = write_rows("timed.tsv", rows, ("label", "text", "day")), ("--time-column", "day")
    glyph("train-vectors", corpus, "--dim", 8, "--epochs", 1, "-o", "vectors.npz")
    assert "same --seed" in refused("train-title", corpus, *by_time, "--vectors", "vectors.npz")
    glyph("train-vectors", corpus, *by_time, "--dim", 8, "--epochs", 1, "--normalize", "none", "-o", "vectors.npz")
    model = load_artifact(train("title", corpus, "model.pt", *by_time, "--vectors", "vectors.npz", "--epochs", 1))
    assert model.arrays["held_out"].tolist() == list(range(432, 480))
    assert model.meta["settings"]["normalize"] == "none"
