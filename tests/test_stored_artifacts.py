"""Artifacts of every released format version still open, and predict what they did."""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import CORPUS, glyph
from sklearn.base import clone
from torch import nn

import glyphcli
from glyphcli.artifacts import FORMAT_VERSION, load_artifact, read_header
from glyphcli.kinds import KINDS
from glyphcli.nn.characters import character_vectors

VERSIONS = [Path(__file__).parent / "stored" / str(version) for version in range(1, FORMAT_VERSION + 1)]
each_version = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


@each_version
def test_every_kind_is_stored(folder):
    kinds = {read_header(path)["kind"] for path in folder.iterdir() if path.suffix in (".npz", ".pt")}
    assert kinds == set(KINDS) - {"checkpoint"}


@each_version
def test_models_predict_as_they_did(folder, monkeypatch):
    monkeypatch.setattr("glyphcli.nn.pretrained.encoder.has_quick_bfloat16", lambda _: False)
    stored = json.loads((folder / "expected.json").read_text("utf-8"))
    for name, expected in stored["models"].items():
        loaded = glyphcli.load(folder / name)
        loaded.save("again")
        assert read_header(Path("again"))["format_version"] == FORMAT_VERSION
        for model in (loaded, glyphcli.load("again"), pickle.loads(pickle.dumps(loaded))):
            assert model.predict(stored["texts"]) == expected["labels"], name
            scores = model.predict_proba(stored["texts"])
            np.testing.assert_allclose(scores, expected["scores"], atol=1e-3, err_msg=name)


@pytest.mark.parametrize("window", [4, 27, 38])
def test_a_deep_model_of_format_1_predicts_as_its_layers_did(window):
    """A real one is too large to keep, so that release's stack takes the wide network's place in a stored file."""
    torch.manual_seed(window)
    path, pool = VERSIONS[0] / "clcnn.pt", nn.MaxPool1d(3, ceil_mode=True)
    stored = torch.load(path, weights_only=True)
    meta, vectors = json.loads(stored["meta"]), character_vectors(load_artifact(path))
    first, second, third, fourth = (nn.Conv1d(n, 512, 3, padding=1) for n in (len(vectors.mean), 512, 512, 512))
    hidden, output = nn.Linear(512 * -(-window // 9), 1024), nn.Linear(1024, len(meta["labels"]["classes"]))
    layers = [first, pool, nn.ReLU(), second, pool, nn.ReLU(), third, nn.ReLU(), fourth, nn.ReLU(), nn.Flatten()]
    stack = nn.Sequential(*layers, hidden, nn.ReLU(), nn.Dropout(), output).eval().requires_grad_(False)
    for layer in first, second, third, fourth, hidden, output:
        nn.init.kaiming_normal_(layer.weight)  # or every text would get the same scores
    meta["settings"]["arch"], meta["network"]["window"] = "deep", window
    kept = {name: value for name, value in stored.items() if not name.startswith("network.")}
    weights = {f"network.stack.{name}": value for name, value in stack.state_dict().items()}
    torch.save(kept | weights | {"meta": json.dumps(meta)}, "deep.pt")

    texts = [("明日は雨が降るでしょう" * 4)[:length] for length in (1, window - 1, window)]
    codes = [np.pad(vectors(np.array(list(map(ord, text)))), ((0, window - len(text)), (0, 0))) for text in texts]
    expected = stack(torch.tensor(np.array(codes)).mT).softmax(dim=1)
    np.testing.assert_allclose(glyphcli.load("deep.pt").predict_proba(texts), expected, rtol=1e-3, atol=1e-6)


def test_an_estimator_that_0_2_0_pickled_predicts_as_it_did_and_can_be_cloned():
    stored = pickle.loads(gzip.decompress((VERSIONS[0] / "estimator.pickle.gz").read_bytes()))
    estimator, texts = stored["estimator"], json.loads((VERSIONS[0] / "expected.json").read_text("utf-8"))["texts"]
    assert estimator.predict(texts).tolist() == stored["labels"]
    np.testing.assert_allclose(estimator.predict_proba(texts), stored["scores"], atol=1e-4)
    assert clone(estimator).fit(["雨が降る", "株価"], ["a", "b"]).predict(["株価"]) == ["b"]


def test_a_stored_network_can_still_be_inspected():
    assert "Strongest filters" in glyph("inspect", "filters", VERSIONS[0] / "hybrid.npz", "--data", CORPUS).out


@each_version
@pytest.mark.parametrize(
    "step",
    [
        "train-cae --epochs 1 --glyphs glyphs.npz",
        "inspect morph は --cae autoencoder.pt",
        "train-clcnn --epochs 1 embedded.npz",
        "train CORPUS --fast --cae codes.npz",
        "train-title CORPUS --epochs 1 --vectors vectors.npz",
    ],
)
def test_inputs_are_accepted_by_the_next_step(folder, step):
    *words, stored = step.split()
    glyph(*(CORPUS if word == "CORPUS" else word for word in words), folder / stored, "-o", "output")
    assert Path("output").stat().st_size > 1_000
