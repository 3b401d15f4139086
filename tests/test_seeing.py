"""Explanations, the paper's analyses, and the HTML report."""

import re
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from conftest import CORPUS, SAMPLES, TOPICS, TRAINERS, glyph, read_rows, refused
from PIL import Image

import glyphcli
from glyphcli.artifacts import load_artifact
from glyphcli.glyphs.codes import load_codes
from glyphcli.inspection.explanation import explain
from glyphcli.nn.characters import character_vectors

# Matplotlib warns when it draws a character as a box.
pytestmark = pytest.mark.filterwarnings("error:Glyph .* missing from")


def ink(path):
    return (np.asarray(Image.open(path).convert("L")) < 128).mean()


@pytest.mark.parametrize("kind", TRAINERS)
def test_removing_the_top_characters_costs_more_than_removing_random_ones(kind, trained):
    model, generator = glyphcli.load(trained(kind)), np.random.default_rng(0)
    left = {"top": [], "random": []}
    for _, text in read_rows(CORPUS)[:15]:
        result = explain(model, text)
        for name, order in (("top", np.argsort(result.weights)[::-1]), ("random", generator.permutation(len(text)))):
            shorter = "".join(character for offset, character in enumerate(text) if offset not in order[:5])
            left[name].append(model.predict_proba([shorter])[0, model.tree.index[result.label]])
    assert np.mean(left["top"]) < np.mean(left["random"])


def test_offsets_refer_to_the_text_as_typed(trained):
    text = "…ｱﾌﾟﾘのﾊﾟｽﾜ一ﾄﾞで口グイン"
    result = glyph("explain", trained("glyph"), text, "--format", "json").json
    assert result["label"] == "computing" and len(result["weights"]) == len(text)
    assert {"offset": text.index("一"), "typed": "一", "read": "ー"} in result["lookalikes"]
    assert all(text[phrase["start"] : phrase["end"]] == phrase["text"] for phrase in result["phrases"])
    assert "一 as ー" in glyph("explain", trained("glyph"), text).out
    said = glyph("explain", trained("glyph"), text + "这한\U0010fff0$x$", "-o", "picture.png").err
    assert said.count("No installed font has") == 1 and "fonts-noto-cjk" in said
    assert ink("picture.png") > 0.01


def test_explaining_a_multi_label_model_and_a_long_text(trained):
    text = read_rows(TOPICS)[0][1] * 30
    assert len(glyph("explain", trained("clcnn", TOPICS), "-", "--json", stdin=text).json["weights"]) == len(text)
    assert "Did you mean 'weather'" in refused("explain", trained("fast"), "雨", "--label", "wether")


def test_neighbours_merge_nfkc_duplicates():
    line = next(line for line in glyph("inspect", "neighbours", "ロ悔").out.splitlines() if line.startswith("ロ"))
    found = line.split()[1::2]
    assert len(found) == 10 and "口" in found and not {"ロ", "ﾛ", "⼝"} & set(found)
    assert "no code for" in refused("inspect", "neighbours", "\ue000")


def test_neighbours_are_in_daily_use_unless_all_are_asked_for():
    daily, every = (
        glyph("inspect", "neighbours", "エ", *option).out.splitlines()[3].split()[1::2] for option in ([], ["--all"])
    )
    assert "工" in daily and "工" not in every
    assert len(glyph("inspect", "neighbours", "ⵉ").out.splitlines()[3].split()) == 21


@pytest.mark.parametrize("source", ["autoencoder", "clcnn", "network"])
def test_neighbours_are_the_nearest_in_the_named_sources_own_vectors(source, trained, autoencoder):
    if source == "autoencoder":
        path, table = autoencoder[0], load_codes(autoencoder[0])
        points, vectors = table.codepoints, table.vectors
    else:
        path, own = trained(source), character_vectors(load_artifact(trained(source)))
        points, vectors = own.table.codepoints, own(own.table.codepoints)
    distances = np.abs(vectors - vectors[points == ord("語")]).sum(axis=1)
    by_distance = (chr(points[row]) for row in np.argsort(distances, kind="stable"))
    expected = [each for each in by_distance if each != "語" and unicodedata.normalize("NFKC", each) == each][:3]
    line = glyph("inspect", "neighbours", "語", "--cae", path, "--top", 3, "--all").out.splitlines()[3].split()
    assert line[0] == "語" and line[1::2] == expected
    assert float(line[2]) == pytest.approx(distances[points == ord(expected[0])][0], abs=0.06)


@pytest.mark.parametrize("arguments", [["morph", "海"], ["morph", "海雨"], ["reconstruct"], ["reconstruct", "海あ"]])
def test_pictures_from_the_decoder(arguments, autoencoder):
    glyph("inspect", *arguments, "--cae", autoencoder[0], "-o", "picture.png")
    assert ink("picture.png") > 0.02
    assert "glyph train-cae" in refused("inspect", *arguments)


@pytest.mark.parametrize("kind", ["clcnn", "deep", "network"])
def test_a_filter_planted_for_a_phrase_is_shown_with_it(kind, trained):
    artifact = load_artifact(trained(kind))
    vectors = character_vectors(artifact)(np.array(list(map(ord, "ました"))))
    planted = 100 * vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    artifact.arrays["network.weight"][:, 17] = planted
    artifact.save(Path("planted"))
    lines = glyph("inspect", "filters", "planted", "--top", 3).out.splitlines()
    assert lines[3].split()[:3] == ["17", "ました", "ました"]
    shares = [line.split()[-2:] for line in lines if re.search(r"\d\.\d +\d+\.\d *$", line)]
    assert np.sum(np.array(shares, float), axis=0) == pytest.approx([100, 100], abs=0.5)
    glyph("inspect", "filters", trained(kind), "-o", "filters.png")
    assert ink("filters.png") > 0.01


def test_a_model_without_a_network_says_how_to_get_filters(trained):
    assert "--network" in refused("inspect", "filters", trained("glyph"))


def test_models_are_described_and_their_curves_plotted(trained, autoencoder):
    shown = glyph(
        "inspect", "model", trained("clcnn"), trained("title"), trained("lsi"), *autoencoder, "--plot", "c.png"
    ).out
    assert all(word in shown for word in ("wildcard", "last validation loss", "weather", str(CORPUS), "MB", "ipaexg"))
    assert ink("c.png") > 0.003


@pytest.mark.parametrize(("corpus", "data"), [(CORPUS, SAMPLES / "lookalike.tsv"), (TOPICS, TOPICS)])
def test_the_html_report_is_whole_and_self_contained(corpus, data, trained):
    glyph(
        "eval", trained("fast", corpus), trained("lda", corpus), "--data", data, "--report", "html", "-o", "report.html"
    )
    page = Path("report.html").read_text("utf-8")
    assert page.count("Confusion matrix") == page.count("<svg") / 2 == 2 and "but labelled" in page
    assert ("Levels" in page) == (corpus == TOPICS)
    assert not re.search(r"<script|<link|src=|href=|url\(", page)
