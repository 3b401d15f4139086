import contextlib
import io
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
from filelock import FileLock
from hypothesis import settings

from glyphcli import console
from glyphcli.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
CORPUS, TOPICS = SAMPLES / "corpus.tsv", SAMPLES / "topics.tsv"
COMMAND = [sys.executable, "-m", "glyphcli"]

# A quick way to train each kind of model.
TRAINERS = {
    "glyph": ["train"],
    "network": ["train", "--fast", "--epochs", 8],
    "fast": ["train", "--fast"],
    "clcnn": ["train-clcnn", "--epochs", 10],
    "deep": ["train-clcnn", "--arch", "deep", "--epochs", 10],
    "title": ["train-title", "--epochs", 10],
    "lda": ["baseline", "--method", "lda", "--topics", 100],
    **{
        method: ["baseline", "--method", method]
        for method in ("char-svm", "char-tfidf", "word-tfidf", "bow-svm", "lsi", "fasttext")
    },
}


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]


def glyph(*arguments, stdin="", code=0):
    """The real entry point, in this process so that torch is imported once."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    given = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
    handler = signal.getsignal(signal.SIGTERM)
    argv = ["glyph", *map(str, arguments)]
    with mock.patch.multiple(sys, argv=argv, stdin=given, stdout=out, stderr=err), pytest.raises(SystemExit) as stop:
        main()
    signal.signal(signal.SIGTERM, handler)
    console.set_verbose(None)
    result = Result(stop.value.code or 0, *(stream.buffer.getvalue().decode() for stream in (out, err)))
    assert result.code == code, result.err
    return result


def refused(*arguments, **options):
    """The one message of a command that must exit 2."""
    result = glyph(*arguments, code=2, **options)
    assert result.err.count("Error") == 1 and "Traceback" not in result.err
    return result.err


def process(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, check=False, **options)


def train(kind, corpus, output, *options):
    command, *own = TRAINERS[kind]
    glyph(command, corpus, *own, *options, "-o", output)
    return Path(output)


def read_rows(path):
    return [line.split("\t") for line in Path(path).read_text("utf-8").splitlines()[1:]]


def write_rows(path, rows, header=("label", "text")):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join("\t".join(row) + "\n" for row in [header, *rows]), "utf-8")
    return Path(path)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path):
    with contextlib.chdir(tmp_path):
        yield


@pytest.fixture(autouse=True, scope="session")
def _with_a_narrow_deep_network():
    """At its full width it would take a tenth of the tests' time."""
    with mock.patch.multiple("glyphcli.models.clcnn.train", _DEEP_FILTERS=160, _DEEP_HIDDEN=160):
        yield


@pytest.fixture
def save(tmp_path):
    def save(content, name="corpus.tsv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def notes(capsys, monkeypatch):
    monkeypatch.setattr(console, "_verbose", True)
    return lambda: capsys.readouterr().err


@pytest.fixture(scope="session")
def folder_of_run(tmp_path_factory):
    """One for all of the run's processes."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def trained(folder_of_run):
    """`trained(kind, corpus)` is the path of a model, trained once for all tests."""

    def model(kind, corpus=CORPUS):
        path = folder_of_run / f"{corpus.stem}.{kind}.{'pt' if kind in ('clcnn', 'deep', 'title') else 'npz'}"
        with FileLock(f"{path}.lock"):
            return path if path.exists() else train(kind, corpus, path)

    return model


@pytest.fixture(scope="session")
def autoencoder(folder_of_run):
    """A small autoencoder of the sample corpus's characters, and its glyphs."""
    cae, glyphs = folder_of_run / "cae.pt", folder_of_run / "glyphs.npz"
    with FileLock(f"{cae}.lock"):
        if not cae.exists():
            glyph("render", "--font", "ipaexg.ttf", "--chars", CORPUS, "-o", glyphs)
            glyph("train-cae", "--glyphs", glyphs, "--dim", 16, "--epochs", 20, "-o", cae)
    return cae, glyphs
