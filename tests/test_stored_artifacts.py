"""Artifacts of every released format version still open, and predict what they did."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import CORPUS, glyph

import glyphcli
from glyphcli.artifacts import FORMAT_VERSION, KINDS, read_header

VERSIONS = [Path(__file__).parent / "stored" / str(version) for version in range(1, FORMAT_VERSION + 1)]
pytestmark = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


def test_every_kind_is_stored(folder):
    kinds = {read_header(path)["kind"] for path in folder.iterdir() if path.suffix != ".json"}
    assert kinds == set(KINDS) - {"checkpoint"}


def test_models_predict_as_they_did(folder):
    stored = json.loads((folder / "expected.json").read_text("utf-8"))
    for name, expected in stored["models"].items():
        model = glyphcli.load(folder / name)
        assert model.predict(stored["texts"]) == expected["labels"], name
        np.testing.assert_allclose(model.predict_proba(stored["texts"]), expected["scores"], atol=1e-3, err_msg=name)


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
