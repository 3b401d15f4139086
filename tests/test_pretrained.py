"""--pretrained and --distil. One test downloads the real encoder; the rest use a tiny one that they build."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from conftest import CORPUS, glyph, process, read_rows, refused, write_rows
from made_up import accuracy, blank, rows, save_encoder, texts_of

import glyphcli
from glyphcli import GlyphClassifier
from glyphcli.models.hybrid.encoder import train as encoder_training

FEW, MANY, FRESH = rows(24, 0), rows(1200, 1), rows(300, 2)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def encoded(monkeypatch):
    """Every text that reaches an encoder."""
    from glyphcli.nn.pretrained.encoder import Encoder

    seen, encode = [], Encoder.__call__
    monkeypatch.setattr(Encoder, "__call__", lambda self, texts: seen.extend(texts) or encode(self, texts))
    return seen


def fitted(labelled, *options):
    glyph("train", write_rows("corpus.tsv", labelled), "--fast", "--holdout", 0, *options, "-o", "model.npz")
    return glyphcli.load("model.npz")


def test_the_real_encoder_knows_words_that_training_never_showed():
    few = read_rows(CORPUS)[:60]
    assert accuracy(fitted(few), unseen := read_rows(CORPUS)[60:180]) < 0.7
    assert accuracy(model := fitted(few, "--pretrained", "small"), unseen) > 0.8
    assert model.predict(["The pitcher threw a no-hitter", "股票价格大幅下跌"]) == ["sports", "finance"]


@pytest.mark.parametrize("bfloat16", [False, True])
def test_the_model_holds_its_encoder(encoder, monkeypatch, bfloat16):
    monkeypatch.setattr("glyphcli.nn.pretrained.encoder.has_quick_bfloat16", lambda _: bfloat16)
    assert accuracy(fitted(FEW), FRESH) < 0.7
    fitted(FEW, "--pretrained", shutil.copytree(encoder, "own"))
    shutil.rmtree("own")
    answers = glyph("predict", "model.npz", stdin="\n".join(texts_of(FRESH)))
    assert [line[0] for line in answers.out.splitlines()] == [label for label, _ in FRESH] and not answers.err
    model, odd = glyphcli.load("model.npz"), ["", "\ud800", "\0", "x" * 100_000]
    assert model.predict([""]) == [""]
    together = model.predict_proba(texts_of(FRESH) + odd)
    np.testing.assert_allclose(together[:5], model.predict_proba(texts_of(FRESH[:5])), atol=0.02)
    np.testing.assert_allclose(together.sum(axis=1), 1, atol=1e-4)


def test_a_distilled_model_has_learnt_and_needs_no_torch(encoder):
    model = fitted(FEW + blank(MANY), "--pretrained", encoder, "--distil")
    assert accuracy(model, FRESH) > 0.97 > accuracy(fitted(FEW + blank(MANY), "-q"), FRESH)
    model.save("distilled.npz")
    assert not [name for name in model.artifact.arrays if name.startswith(("pretrained.", "encoder."))]
    script = "import sys, glyphcli; glyphcli.load('distilled.npz').predict(['x']); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_only_unsure_rows_are_encoded_as_read_and_long_ones_are_sampled(encoder, encoded):
    model = fitted(read_rows(CORPUS), "--pretrained", encoder)
    encoded.clear()
    model.predict(texts_of(read_rows(CORPUS)))
    assert len(encoded) < 10
    encoded.clear()
    model.predict(["サ一バ一の工★ラ★一で言殳定が消えた"])
    assert encoded == ["サーバーのエラーで設定が消えた"]
    encoded.clear()
    model.predict(["".join(texts_of(MANY))])
    assert 100 < sum(map(len, encoded)) < 1_000
    glyph("explain", "model.npz", "".join(texts_of(MANY[:50])))
    assert len(encoded) < 10


def test_a_large_corpus_is_sampled_with_every_class_and_shows_progress(encoder, monkeypatch):
    for name, value in {"_LANDMARKS": 40, "_MOST_ROWS": 700}.items():
        monkeypatch.setattr(encoder_training, name, value)
    monkeypatch.setattr("glyphcli.models.hybrid.folds._ROWS", 100)
    corpus = write_rows("corpus.tsv", [*MANY, ("rare", "ꀠꀠꀠ")])
    said = glyph("train", corpus, "--fast", "--holdout", 0, "--pretrained", encoder, "-o", "model.npz").err
    assert "700 of the 1,201 rows" in said and "Encoding: " in said
    model = glyphcli.load("model.npz")
    assert (model.artifact.arrays["encoder.biases"] > -1).all() and accuracy(model, FRESH) > 0.98


def test_the_estimator_learns_paths_and_several_labels(encoder):
    def paired(single):
        pairs = zip(single[::2], single[1::2], strict=True)
        return [([f"x/{a}"], text) for a, text in single] + [([f"x/{a}", f"x/{b}"], s + t) for (a, s), (b, t) in pairs]

    (y, x), (truth, texts) = (zip(*paired(each), strict=True) for each in (rows(40, 3), FRESH))
    plain, helped = (GlyphClassifier(fast=True, pretrained=each).fit(x, y) for each in (None, encoder))
    assert helped.score(texts, truth) > plain.score(texts, truth) + 0.2


def test_compare_tries_each_option(encoder, monkeypatch):
    monkeypatch.setattr("glyphcli.experiments.plan._QUICK_METHODS", [{"method": "glyph", "fast": True}])
    monkeypatch.setattr("glyphcli.experiments.plan._QUICK_FOLDS", 2)
    options = "--unlabelled", write_rows("more.tsv", MANY[:400]), "--pretrained", encoder, "--distil"
    plain, *others = glyph("compare", write_rows("corpus.tsv", rows(40, 4)), *options, "--report", "json").json
    assert [row["method"] for row in others] == ["glyph --unlabelled", "glyph --pretrained", "glyph --distil"]
    assert min(row["accuracy"] for row in others[1:]) > plain["accuracy"] + 0.2


def test_a_model_keeps_its_own_pooling_and_prompt(tmp_path):
    from glyphcli.nn.pretrained.encoder import Encoder
    from glyphcli.nn.pretrained.files import fetch, restored, stored

    folder = save_encoder(tmp_path / "own", "max", prompts={"task": "ꀠꀡ"}, default_prompt_name="task")
    texts = [text[: 1 + nth % 9] for nth, text in enumerate(texts_of(FRESH))]
    vectors = Encoder(restored(stored(fetch(str(folder)))), "cpu")(texts)
    np.testing.assert_allclose(vectors[:, 0], fetch(str(folder)).encode(texts), atol=0.05)


@pytest.mark.parametrize("file", ["modules.json", "config.json"])
def test_code_in_a_model_is_never_run(encoder, file):
    folder = shutil.copytree(encoder, Path("own"))
    (folder / "own.py").write_text(f"open({str(Path('ran').resolve())!r}, 'w')\nclass Own: pass\n")
    settings = json.loads((folder / file).read_text())
    if file == "modules.json":
        settings[0]["type"] = "own.Own"
    else:
        settings |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own"}}
    (folder / file).write_text(json.dumps(settings))
    assert "code of its own" in refused("train", write_rows("corpus.tsv", FEW), "--pretrained", folder)
    assert not Path("ran").exists()


def test_a_stored_encoder_writes_nothing_outside_its_folder(encoder):
    artifact = fitted(FEW, "--pretrained", encoder).artifact
    artifact.arrays[f"pretrained.{Path('escaped').resolve()}"] = np.zeros(1, np.uint8)
    artifact.save(Path("model.npz"))
    assert "not as glyph wrote it" in refused("predict", "model.npz", stdin=FRESH[0][1])
    assert not Path("escaped").exists()


def test_the_callers_choice_of_progress_bars_stands(encoder):
    from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars

    with disable_progress_bars():
        fitted(FEW, "--pretrained", encoder)
        assert are_progress_bars_disabled()


def test_a_failed_download_is_one_message():
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(403)

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": "hub", "NO_PROXY": "127.0.0.1"}
        command = "train", write_rows("corpus.tsv", FEW), "-q", "-o", "model.npz", "--pretrained", "small"
        result = process(*command, env=os.environ | own, text=True)
        hub.shutdown()
    assert result.returncode == 2 and result.stderr.count("\n") == 1 and "Cannot download" in result.stderr
    assert asked and not Path("model.npz").exists()


def test_what_is_missing_is_named(encoder, monkeypatch):
    fitted(FEW, "--pretrained", encoder)
    train = "train", "corpus.tsv"
    assert "needs unlabelled rows" in refused(*train, "--pretrained", "small", "--distil")
    assert "needs unlabelled rows" in refused(*train, "--pretrained", "small", "--distil", "--unlabelled", "corpus.tsv")
    assert "--pretrained small" in refused(*train, "--distil")
    assert "no folder ./nowhere" in refused(*train, "--pretrained", "./nowhere")
    assert "Cannot open" in refused(*train, "--pretrained", Path.cwd())
    assert "Runs: " not in refused("compare", "corpus.tsv", "--pretrained", encoder, "--distil")
    assert not list(Path("artifacts").rglob("*.json"))
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert "pip install" in refused(*train, "--pretrained", "small")
    assert "pip install" in refused("predict", "model.npz", stdin=FRESH[0][1])
