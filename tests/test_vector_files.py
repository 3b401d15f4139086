"""`--vectors` with the files that people download, whole and damaged."""

import gzip
import io
import sys
import zipfile
from pathlib import Path

import fasttext
import numpy as np
import pytest
from conftest import CORPUS, glyph, refused, write_rows
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

import glyphcli.words
from glyphcli.artifacts import load_artifact
from glyphcli.words.downloaded import read_downloaded
from glyphcli.words.vectors import WordVectors

WORDS = ["ありがとう", "こんにちは", "天気予報", "new", "東京の株価"]
VALUES = np.random.default_rng(0).normal(size=(len(WORDS), 8)).astype(np.float32)
LINES = [f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, VALUES, strict=True)]
GLOVE = "".join(LINES)
TEXT = f"5 8\n{GLOVE}"
RECORDS = [word.encode() + b" " + row.tobytes() + b"\n" for word, row in zip(WORDS, VALUES, strict=True)]
WORD2VEC = b"5 8\n" + b"".join(RECORDS)
ONES = " 1" * 8 + "\n"


def training(content, name="vectors"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    corpus = write_rows("tiny.tsv", [("a", "雨"), ("b", "風")])
    return "train-title", corpus, "--vectors", name, "--epochs", 1, "--holdout", 0, "-o", "model.pt"


def assert_model_holds(values):
    """A model's vectors are centred and scaled."""
    vectors = WordVectors.from_arrays(load_artifact(Path("model.pt")).arrays)
    assert set(vectors.words) == {*WORDS, "雨", "風"}
    ours, theirs = (rows - rows.mean(axis=0) for rows in (vectors(WORDS), values))
    np.testing.assert_allclose(ours / ours.std(), theirs / theirs.std(), atol=0.01)


@pytest.fixture(scope="module")
def fasttext_model():
    model = FastText([WORDS], vector_size=8, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, file := io.BytesIO())
    return file.getvalue(), model.wv[WORDS]


WHOLE = {
    "text.bin": TEXT,
    "text.npz": gzip.compress(TEXT.encode()),
    "glove.gz": GLOVE.rstrip(),
    "phrases.txt": f"new york{ONES}. . .{ONES}new 7{ONES}{ONES}{GLOVE}",
    "windows.vec": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs.vec": TEXT.replace(" ", "\t"),
    "utf-16.vec": TEXT.encode("utf-16"),
    "euc-jp.vec": TEXT.encode("euc-jp"),
    "word2vec.vec": WORD2VEC,
    "word2vec.bin.gz": gzip.compress(WORD2VEC),
}


@pytest.mark.parametrize("name", WHOLE)
def test_content_says_what_a_file_is(name):
    assert "passed over" not in glyph(*training(WHOLE[name], name)).err
    assert_model_holds(VALUES)


def test_word2vec_as_gensim_writes_it():
    source = KeyedVectors(8)
    source.add_vectors(WORDS, VALUES)
    source.save_word2vec_format("source.bin", binary=True)
    glyph(*training(Path("source.bin").read_bytes()))
    assert_model_holds(VALUES)


@pytest.mark.parametrize(("name", "pack"), [("x.bin.gz", gzip.compress), ("x.bin", gzip.compress), ("x.gz", bytes)])
def test_fasttext_under_any_name(fasttext_model, name, pack):
    content, values = fasttext_model
    glyph(*training(pack(content), name))
    assert_model_holds(values)


@pytest.mark.parametrize("shortest, longest", [(1, 3), (5, 5), (0, 0)])
def test_a_bin_is_read_in_blocks_as_fasttext_itself_reads_it(shortest, longest, monkeypatch):
    monkeypatch.setattr("glyphcli.words.fasttext_bin._BYTES_AT_ONCE", 200)
    Path("words.txt").write_text(" ".join(WORDS * 20), "utf-8")
    settings = {"dim": 8, "bucket": 500, "minn": shortest, "maxn": longest, "thread": 1, "verbose": 0}
    (model := fasttext.train_unsupervised("words.txt", **settings)).save_model("x.bin")
    vectors = read_downloaded(Path("x.bin"), ["天気予報", "東京の天気予報"], "nfkc")
    assert set(vectors.words) == {*WORDS, *["東京の天気予報"] * bool(longest)}
    theirs = np.array([model.get_input_matrix()[model.get_subwords(word)[1]].mean(axis=0) for word in vectors.words])
    theirs -= theirs.mean(axis=0)
    np.testing.assert_allclose(vectors.vectors, theirs / (theirs.std() + 1e-9), atol=0.01)


@pytest.mark.parametrize("whole", [TEXT.encode(), WORD2VEC], ids=["text", "binary"])
def test_a_word_cut_mid_character_is_passed_over(whole):
    numbers = ONES.encode() if whole != WORD2VEC else b" " + VALUES[0].tobytes()
    notes = glyph(*training(b"6 8\n" + "故障".encode()[:-1] + numbers + whole[4:])).err
    assert "passed over 1 of its words as not UTF-8, first word 1" in notes
    assert_model_holds(VALUES)


def zipped(text):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("glove.txt", text)
    return file.getvalue()


DAMAGED = {
    "declares 5 words, and it holds 4": TEXT.removesuffix(LINES[-1]),
    "declares 5 words, and it holds 3": WORD2VEC[: -len(RECORDS[-1]) - 9],
    "line 6: expected a word and then 8 numbers. The file is cut short": GLOVE + "new 1 2",
    "line 2: expected a word and then 8 numbers. Give": f"6 8\n雪 1 2\n{GLOVE}",
    "gzip file that is cut short": gzip.compress(TEXT.encode())[:-20],
    "the vector of '雪' is not finite": f"{GLOVE}雪{' nan' * 8}",
    "is a zip archive": zipped(GLOVE),
    "holds no word vectors": CORPUS.read_bytes(),
    "is empty": "",
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_file_is_refused_with_its_cause(cause):
    assert cause in refused(*training(DAMAGED[cause]))


@pytest.mark.parametrize("length", [20, 100, 1_000])
def test_fasttext_cut_in_its_header_words_or_vectors(fasttext_model, length):
    assert "fastText model that is cut short" in refused(*training(fasttext_model[0][:length], "x.bin"))


def test_without_gensim_only_its_own_work_is_refused(fasttext_model, monkeypatch):
    for name in [name for name in sys.modules if name.partition(".")[0] == "gensim"]:
        monkeypatch.setitem(sys.modules, name, None)
    for name in "skipgram", "fasttext_bin":
        monkeypatch.delitem(sys.modules, f"glyphcli.words.{name}", raising=False)
        monkeypatch.delattr(glyphcli.words, name, raising=False)
    for command in (("train-vectors", CORPUS), ("train-title", CORPUS), training(fasttext_model[0])):
        assert "Install glyph under Python 3.13" in refused(*command)
    glyph(*training(TEXT))
