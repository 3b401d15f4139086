"""Nothing is lost when things go wrong, and no artifact can do harm."""

import json
import os
import pickle
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import COMMAND, CORPUS, TOPICS, glyph, process, refused, train

import glyphcli
from glyphcli import artifacts

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")


def heed_interrupts():
    """A shell's background jobs inherit an order to ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize("kind", ["fast", "clcnn"])
def test_damaged_artifacts(kind, trained):
    whole = trained(kind).read_bytes()
    middle = len(whole) // 2
    for content in (
        b"",
        whole[:middle],
        whole[:middle] + bytes(255 - each for each in whole[middle : middle + 9]) + whole[middle + 9 :],
    ):
        Path("model").write_bytes(content)
        assert "damaged" in refused("predict", "model")


def test_the_wrong_kind_and_a_newer_format(trained, autoencoder, monkeypatch):
    assert "holds an autoencoder" in refused("predict", autoencoder[0])
    assert "needs an autoencoder" in refused("embed", CORPUS, "--cae", trained("fast"))
    model = glyphcli.load(trained("fast"))
    with monkeypatch.context() as newer:
        newer.setattr(artifacts, "FORMAT_VERSION", artifacts.FORMAT_VERSION + 1)
        model.save("newer.npz")
    assert "Upgrade glyph" in refused("predict", "newer.npz")


def test_loading_runs_no_code():
    meta = json.dumps({"kind": "clcnn", "format_version": 1})
    torch.save({"meta": meta, "weights": Payload()}, "model.pt")
    np.savez("model.npz", meta=np.array(meta), weights=np.array([Payload()]))
    Path("model.pkl").write_bytes(pickle.dumps(Payload()))
    for name in ("model.pt", "model.npz", "model.pkl"):
        assert "not a file that glyph wrote" in refused("predict", name)
    assert not Path("ran").exists()


@posix_only
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_spares_the_old_artifact_and_resumes_to_the_same_model(stop):
    arguments = ["train-clcnn", str(TOPICS), "--epochs", "12", "--checkpoint-seconds", "0", "-o", "model.pt"]
    Path("model.pt").write_bytes(b"earlier")
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, preexec_fn=heed_interrupts) as running:
        while not list(Path().glob(".glyph-checkpoints-*/*.npz")) and running.poll() is None:
            time.sleep(0.01)
        running.send_signal(getattr(signal, stop))
        assert b"Traceback" not in running.stderr.read()
    assert running.returncode != 0 and Path("model.pt").read_bytes() == b"earlier"
    assert "Resuming at step" in glyph(*arguments, "--resume").err
    assert [path.name for path in Path().iterdir()] == ["model.pt"]
    assert Path("model.pt").read_bytes() == train("clcnn", TOPICS, "whole.pt", "--epochs", 12).read_bytes()


@posix_only
@pytest.mark.parametrize("command", [["train", "--fast"], ["train-clcnn", "--epochs", 1]])
def test_a_full_disk_leaves_the_old_artifact(command):
    import resource

    Path("model.npz").write_bytes(b"earlier")
    result = process(
        *command, CORPUS, "-o", "model.npz", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20,) * 2)
    )
    assert result.returncode == 2 and b"Cannot write model" in result.stderr
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"model.npz": b"earlier"}


def test_two_runs_share_a_work_folder():
    for folder, source in (("a", CORPUS), ("b", TOPICS)):
        Path(folder).mkdir()
        Path(folder, "train.tsv").write_bytes(source.read_bytes())
    runs = [
        subprocess.Popen([*COMMAND, "train", f"{folder}/train.tsv", "--fast", "-q", "--threads", "1"])
        for folder in "ab"
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert sorted(len(glyphcli.load(path).classes_) for path in Path("artifacts").glob("*.npz")) == [6, 12]
