"""From a font to a scored character CNN."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import CORPUS, glyph, read_rows, refused, train, write_rows
from fontTools.ttLib import TTCollection, TTFont
from PIL import Image

import glyphcli
from glyphcli.artifacts import load_artifact
from glyphcli.glyphs.codes import BUILT_IN, load_codes
from glyphcli.glyphs.fonts import open_face
from glyphcli.nn.characters import character_vectors


def drawn(*options, text):
    Path("chars.txt").write_text(text, "utf-8")
    result = glyph("render", "--chars", "chars.txt", *options, "-o", "glyphs.npz")
    with np.load("glyphs.npz") as arrays:
        return dict(zip(map(chr, arrays["codepoints"]), arrays["images"], strict=True)), result.err


def test_the_three_lines_work_as_typed():
    shutil.copy(CORPUS, "corpus.tsv")
    assert "6,981 characters" in glyph("render", "--font", "ipaexg.ttf").err
    notes = glyph("train-clcnn", "corpus.tsv", "--wildcard", "0.2").err
    assert "built-in codes" in notes and "glyph train-cae" in notes
    table = glyph("eval", "--report", "table").out
    assert "corpus.clcnn.pt" in table and "95% interval" in table and "weather" in table
    assert isinstance(torch.load("artifacts/corpus.clcnn.pt", weights_only=True), dict)


def test_a_missing_character_falls_back_or_is_reported_never_boxed():
    images, notes = drawn("--font", "ipaexg.ttf", text="あ한Ҩ")
    assert set(images) == {"あ"} and "2 are missing" in notes
    images, notes = drawn("--font", "ipaexg.ttf", "--font", "DejaVu Sans", "--sheet", "sheet.png", text="あ한Ҩ")
    assert set(images) == {"あ", "Ҩ"} and "1 are missing" in notes
    assert Image.open("sheet.png").size == (72, 36)


def test_glyphs_share_a_baseline_and_include_normalised_forms():
    images, _ = drawn("--font", "ipaexg", text="・.ｶﾞ")
    middle, full_stop = (np.nonzero(images[character])[0].mean() for character in "・.")
    assert full_stop > middle + 8 and "ガ" in images


def test_faces_of_a_collection_are_found_in_the_drop_in_folder():
    collection = TTCollection()
    collection.fonts = [TTFont(open_face(name).path) for name in ("DejaVuSans.ttf", "DejaVuSerif.ttf")]
    Path("fonts").mkdir()
    collection.save("fonts/pair.ttc")
    sans, serif = (drawn("--font", name, text="A")[0]["A"] for name in ("pair.ttc", "pair.ttc#1"))
    assert (sans != serif).any() and (serif == drawn("--font", "DejaVuSerif.ttf", text="A")[0]["A"]).all()
    assert "Cannot read the font" in refused("render", "--font", "pair.ttc#2")


def test_the_autoencoder_beats_pca(autoencoder):
    meta = load_artifact(autoencoder[0]).meta
    assert meta["squared_error"] < 0.9 * meta["pca_squared_error"]


def test_the_built_in_table_is_small_and_wide():
    assert BUILT_IN.stat().st_size <= 5_000_000
    assert load_codes().missing(np.array([ord(each) for each in "あ鬱战戰한ᄂéΩЖ→😀🍣"])) == []


def test_an_embedded_corpus_is_plain_numpy_and_trains_the_same_model(trained):
    glyph("embed", CORPUS, "-o", "corpus.npz")
    with np.load("corpus.npz") as arrays:
        first = arrays["indices"][: arrays["offsets"][1]]
        assert [arrays["labels"][0], len(first)] == [read_rows(CORPUS)[0][0], len(read_rows(CORPUS)[0][1])]
        assert arrays["codes"][first].shape == (len(first), 64)
    texts = [text for _, text in read_rows(CORPUS)]
    direct, embedded = (glyphcli.load(path) for path in (trained("clcnn"), train("clcnn", "corpus.npz", "model.pt")))
    np.testing.assert_array_equal(direct.predict_proba(texts), embedded.predict_proba(texts))
    assert glyph("predict", "model.pt", "corpus.npz").out == glyph("predict", "model.pt", CORPUS).out
    assert "to `glyph embed` instead" in refused("train-clcnn", "corpus.npz", "--group-column", "label")
    assert glyph("eval", "model.pt", "--report", "json").json[0]["rows"] == len(direct.artifact.arrays["held_out"])


@pytest.mark.parametrize("embedding", ["cae", "pca", "lookup", "unicode"])
def test_each_embedding_learns(embedding, autoencoder):
    source = {"cae": ["--cae", autoencoder[0]], "pca": ["--glyphs", autoencoder[1]]}.get(embedding, [])
    model = train("clcnn", CORPUS, "model.pt", "--embedding", embedding, "--epochs", 20, *source)
    assert glyph("eval", model, "--report", "json").json[0]["accuracy"] > 0.45


def test_codes_have_one_length_also_for_unseen_characters(trained):
    lengths = np.linalg.norm(
        character_vectors(load_artifact(trained("clcnn")))(np.array([*map(ord, "の・鬱한")])), axis=1
    )
    assert lengths == pytest.approx([5] * 4, abs=0.01)


@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_the_deep_network_trains_in_bfloat16_where_that_is_quick_and_never_predicts_in_it(has_bfloat16, monkeypatch):
    monkeypatch.setattr("glyphcli.nn.deep.has_quick_bfloat16", lambda _: has_bfloat16)
    seen, corpus = set(), write_rows("few.tsv", read_rows(CORPUS)[:16])

    def record(module, _, output):
        if isinstance(module, torch.nn.Conv2d):
            seen.add((module.training, output.dtype))

    with torch.nn.modules.module.register_module_forward_hook(record):
        glyph(
            "train-clcnn", corpus, "--arch", "deep", "--epochs", 1, "--window", 9, "--device", "cpu", "-o", "model.pt"
        )
        glyph("predict", "model.pt", corpus)
    assert seen == {(True, torch.bfloat16 if has_bfloat16 else torch.float32), (False, torch.float32)}


@pytest.mark.parametrize("options", [{"embedding": "unicode", "dim": 32}, {"embedding": "lookup", "glyphs": "c.tsv"}])
def test_compare_refuses_the_options_that_the_command_does(options):
    write_rows("c.tsv", read_rows(CORPUS)[:30])
    Path("plan.yaml").write_text(json.dumps({"corpora": ["c.tsv"], "methods": [{"method": "clcnn"} | options]}))
    flags = [each for name, value in options.items() for each in (f"--{name}", value)]
    assert refused("train-clcnn", "c.tsv", *flags).splitlines()[-1] == refused("compare", "plan.yaml").splitlines()[-1]


def test_steps_pass_artifacts_through_the_work_folder_unless_o_is_given(autoencoder):
    glyph("render", "--chars", "ascii", "--workdir", "work")
    assert "glyphs.npz" in glyph("train-cae", "--epochs", 2, "--dim", 8, "--workdir", "work").err
    assert "Using the codes in work" in glyph("embed", CORPUS, "--workdir", "work").err
    (embedded,) = Path("work").glob("corpus.embedded*")
    said = glyph("train-clcnn", embedded, "--epochs", 1, "--workdir", "work").err
    assert re.search(r"Wrote work.corpus\.clcnn\.cae-\w{4}\.epochs-1\.pt", said)
    assert "Using the autoencoder work" in glyph("inspect", "morph", "a", "--workdir", "work", "-o", "a.png").err
    assert "built-in codes" in glyph("embed", CORPUS, "--workdir", "work", "-o", "named.npz").err
    glyph("train", CORPUS, "--fast", "--cae", autoencoder[0], "-o", "model.npz")
    assert glyph("eval", "model.npz", "--report", "json").json[0]["accuracy"] > 0.7


def test_forty_rows_train_well_on_defaults():
    rows = [row for row in read_rows(CORPUS) if row[0] in ("weather", "finance")]
    glyph("train-clcnn", write_rows("few.tsv", rows[:40]), "--holdout", 0, "-o", "model.pt")
    assert (
        glyph("eval", "model.pt", "--data", write_rows("rest.tsv", rows[40:]), "--report", "json").json[0]["accuracy"]
        > 0.7
    )


def test_a_model_remembers_its_normalisation():
    corpus = write_rows("widths.tsv", [("half", "ｶﾀｶﾅ"), ("full", "カタカナ")] * 5)
    assert glyphcli.load(train("clcnn", corpus, "raw", "--normalize", "none")).predict(["ｶﾀｶﾅ", "カタカナ"]) == [
        "half",
        "full",
    ]
    assert len(set(glyphcli.load(train("clcnn", corpus, "nfkc")).predict(["ｶﾀｶﾅ", "カタカナ"]))) == 1
