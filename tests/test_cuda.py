"""Training on a GPU. Without one, these tests are skipped."""

from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from conftest import CORPUS, TOPICS, glyph, process, write_rows
from made_up import accuracy, rows, save_encoder

import glyphcli
from glyphcli.artifacts import load_artifact
from glyphcli.nn.autograd import conv_max
from glyphcli.nn.training.adam import Adam

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

NETWORKS = {
    "glyph": ["train", CORPUS, "--network"],
    "wide": ["train-clcnn", CORPUS],
    "lookup": ["train-clcnn", CORPUS, "--embedding", "lookup", "--class-weight", "balanced"],
    "deep": ["train-clcnn", CORPUS, "--arch", "deep", "--embedding", "lookup"],
    "title": ["train-title", TOPICS, "--tokenizer", "chars"],
    "autoencoder": ["train-cae", "--epochs", 2],
}


def assert_same_arrays(first, second):
    np.testing.assert_equal(*(load_artifact(Path(path)).arrays for path in (first, second)))


@pytest.mark.parametrize("name", [name for name in NETWORKS if name != "autoencoder"])
def test_a_gpu_learns_as_well_as_a_cpu(name):
    for device in ("cuda", "cpu"):
        glyph(*NETWORKS[name], "--holdout", 0.3, "--device", device, "-o", device)
    gpu, cpu = glyph("eval", "cuda", "cpu", "--report", "json").json
    assert gpu["micro_f1"] > cpu["micro_f1"] - 0.08


@pytest.mark.parametrize("name", NETWORKS)
def test_an_interrupted_run_ends_with_the_same_weights(name):
    glyph(*NETWORKS[name], "-o", "whole")
    steps, step = iter(range(60, -1, -1)), Adam.step

    def step_until_interrupted(*arguments):
        if not next(steps):
            raise KeyboardInterrupt
        step(*arguments)

    with mock.patch.object(Adam, "step", step_until_interrupted):
        glyph(*NETWORKS[name], "--checkpoint-seconds", 0, "-o", "resumed", code=130)
    assert "Resuming at step" in glyph(*NETWORKS[name], "--resume", "-o", "resumed").err
    assert_same_arrays("whole", "resumed")


def test_layers_compute_in_bfloat16_on_the_device():
    seen = set()

    def record(module, _, output):
        if isinstance(module, torch.nn.Linear) and module.training:
            seen.add((output.device.type, output.dtype, module.weight.dtype))

    with torch.nn.modules.module.register_module_forward_hook(record):
        glyph("train-clcnn", CORPUS, "--epochs", 1, "--holdout", 0, "-o", "model.pt")
    assert seen == {("cuda", torch.bfloat16, torch.float32)}


def test_a_model_trained_on_a_gpu_predicts_without_one(monkeypatch):
    glyph(*NETWORKS["wide"], "-o", "model.pt")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    answer = process("predict", "model.pt", input="明日は雨でしょう\n".encode()).stdout.decode()
    assert [answer.split("\t")[0]] == glyphcli.load("model.pt").predict(["明日は雨でしょう"]) == ["weather"]


def test_an_encoder_learns_and_predicts_on_the_device(tmp_path):
    seen, options = set(), ["--pretrained", save_encoder(tmp_path / "encoder"), "--holdout", 0]

    def record(module, _, output):
        if isinstance(module, torch.nn.Linear):
            seen.add((output.device.type, output.dtype))

    with torch.nn.modules.module.register_module_forward_hook(record):
        glyph("train", write_rows("corpus.tsv", rows(24, 0)), *options, "-o", "model.npz")
        assert accuracy(glyphcli.load("model.npz"), rows(300, 1)) > 0.98
    assert seen == {("cuda", torch.bfloat16)}


def test_the_convolution_equals_the_cpu_kernel():
    torch.manual_seed(0)
    vectors, weight = torch.cat([torch.zeros(1, 16), torch.randn(300, 16)]), torch.randn(3, 64, 16)
    ids, offsets = torch.randint(301, (50,)), torch.tensor([0, 1, 1, 20, 50])
    on_gpu = conv_max(*(tensor.cuda() for tensor in (vectors, weight, ids, offsets)))
    torch.testing.assert_close(on_gpu.cpu(), conv_max(vectors, weight, ids, offsets), atol=0.03, rtol=0.01)
