"""What an output may replace, and pipes, descriptors and links as files."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from conftest import COMMAND, CORPUS, TOPICS, glyph, refused, write_rows

import glyphcli
from glyphcli.outputs.writing import atomic_write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses pipes, links and modes")

TEXT = "明日は晴れ\n"
RENDER = ["render", "--font", "ipaexg.ttf", "--chars", "ascii"]


@pytest.fixture
def model(trained):
    return Path(shutil.copy(trained("fast"), "model.npz"))


@pytest.fixture
def quick_step():
    """A quick command that writes an artifact."""
    return ["baseline", "--method", "char-svm", write_rows("small.tsv", [("a", "晴れ"), ("b", "雨")])]


def link_to(descriptor):
    """What /dev/stdout is, but ours to lose."""
    (link := Path(f"link-{descriptor}")).symlink_to(f"/dev/fd/{descriptor}")
    return link


@contextmanager
def fed(path):
    """A pipe that brings the file once, as `<(cat path)` does."""
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        yield f"/dev/fd/{cat.stdout.fileno()}"


@pytest.mark.parametrize("mode", ["ab", "wb"])
def test_a_descriptor_is_written_as_the_shell_set_it_up(mode, model):
    with Path("log").open(mode, buffering=0) as log:
        log.write(b"before\n")
        glyph("predict", model, "-o", link_to(log.fileno()), stdin=TEXT)
        log.write(b"after\n")
    assert Path("log").read_text("utf-8") == f"before\n{glyph('predict', model, stdin=TEXT).out}after\n"


def test_a_descriptor_that_is_not_for_writing():
    Path("kept").write_text("kept")
    with Path("kept").open() as file:
        assert "Cannot write" in refused("train", "missing.tsv", "-o", link_to(file.fileno()))
    assert Path("kept").read_text() == "kept"


def test_an_artifact_goes_whole_through_a_pipe_or_an_appending_descriptor(quick_step):
    glyph(*quick_step, "-o", "plain")
    with Path("appended").open("ab") as file:
        glyph(*quick_step, "-o", link_to(file.fileno()))
    os.mkfifo("pipe")
    with Path("piped").open("wb") as file, subprocess.Popen(["cat", "pipe"], stdout=file) as cat:
        try:
            glyph(*quick_step, "-o", "pipe")
            cat.wait(60)
        finally:
            cat.kill()
    for name in ("appended", "piped"):
        np.testing.assert_equal(dict(np.load(name)), dict(np.load("plain")))


def test_an_artifact_or_a_picture_replaces_no_other_sort(model):
    shutil.copy(TOPICS, "test.tsv")
    openpyxl.Workbook().save("test.xlsx")
    np.savez("own.npz", values=np.arange(3))
    glyph(*RENDER, "--sheet", "sheet", "-o", "glyphs")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for name in ("test.tsv", "test.xlsx", "own.npz", "sheet"):
        assert f"{name} is another sort" in refused("train", "missing.tsv", "-o", name)
    assert "another sort" in refused("train-cae", "--table", "test.tsv", "-o", "new")
    for name in ("test.tsv", model):
        assert "another sort" in refused(*RENDER, "--sheet", name, "-o", "new")
        assert "another sort" in refused("inspect", "morph", "海", "--cae", "missing.pt", "-o", name)
    assert "also an input" in refused(*RENDER, "--sheet", "new", "-o", "new")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
    glyph(*RENDER, "--sheet", "sheet", "-o", "glyphs")


@pytest.mark.parametrize("kind", ["fast", "clcnn"])
def test_an_earlier_artifact_is_replaced_in_any_state_and_under_any_name(kind, trained, quick_step):
    whole = trained(kind).read_bytes()
    for content in (b"", whole, whole[:2], whole[:33], whole[:5000], bytes(64) + whole[64:]):
        Path("earlier.tsv").write_bytes(content)
        glyph(*quick_step, "-o", "earlier.tsv")
        assert b"char-svm" in np.load("earlier.tsv")["meta"].item()


def test_text_replaces_text_but_no_model(model):
    other = Path(shutil.copy(model, "other"))
    for command in (["predict", model], ["eval", model], ["check", CORPUS], ["explain", model, "海"]):
        assert "other is another sort" in refused(*command, "-o", other)
    assert other.read_bytes() == model.read_bytes()
    for text in (TEXT * 2, TEXT):
        glyph("predict", model, "-o", "labels.pt", stdin=text)
    assert Path("labels.pt").read_text("utf-8") == glyph("predict", model, stdin=TEXT).out


def test_the_config_file_and_a_models_corpus_are_spared():
    Path("config.yaml").write_text("fast: true\n")
    assert "config.yaml" in refused("train", CORPUS, "--config", "config.yaml", "-o", "config.yaml")
    corpus = write_rows("small.tsv", [("a", "明日は晴れ"), ("b", "今日は雨だ")])
    glyph("train-clcnn", corpus, "--epochs", 1, "-o", "model.pt")
    assert "is the corpus of model.pt" in refused("inspect", "filters", "model.pt", "-o", corpus)


@pytest.mark.parametrize(
    ("command", "stream"),
    [
        (["predict", "-o", "texts"], "stdin"),
        (["explain", "-", "-o", "texts"], "stdin"),
        (["predict", "texts"], "stdout"),
    ],
)
def test_a_redirected_input_is_no_output(command, stream, model):
    Path("texts").write_text(TEXT, "utf-8")
    with Path("texts").open("a+b") as file:
        file.seek(0)
        arguments = [*COMMAND, command[0], model, *command[1:]]
        result = subprocess.run(arguments, **{stream: file}, stderr=subprocess.PIPE, timeout=60, check=False)
    assert result.returncode == 2 and b"is also" in result.stderr
    assert Path("texts").read_text("utf-8") == TEXT


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode_and_its_links(mode, model):
    model.chmod(mode)
    Path("link").symlink_to(model)
    with atomic_write(Path("link")) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == mode
        file.write(b"new")
    assert model.stat().st_mode & 0o777 == mode and model.read_bytes() == b"new"


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root may write anything")
def test_a_read_only_file_is_spared(model):
    model.chmod(0o444)
    assert "read-only" in refused("train", "missing.tsv", "-o", model)
    with pytest.raises(glyphcli.GlyphError, match="read-only"):
        glyphcli.load(model).save(model)


@pytest.mark.parametrize("kind", ["fast", "clcnn"])
def test_a_model_from_a_pipe(kind, trained):
    with fed(trained(kind)) as pipe:
        assert glyph("predict", pipe, stdin=TEXT).out == glyph("predict", trained(kind), stdin=TEXT).out
    with fed(CORPUS) as pipe:
        assert "brought nothing that glyph wrote" in refused("predict", pipe)


def test_compare_refuses_a_pipe_which_it_would_read_twice():
    with fed(CORPUS) as pipe:
        assert "only once" in refused("compare", pipe)


def test_a_loop_of_links(model):
    Path("loop").symlink_to("loop")
    assert "Cannot read loop: Too many levels" in refused("predict", "loop")
    for output in ("loop", "loop/inside"):
        assert f"Cannot write {output}: Too many levels" in refused("predict", model, "-o", output)


def test_no_report_replaces_the_corpus_of_a_model(save):
    corpus = save(CORPUS.read_bytes(), "corpus.tsv")
    glyph("embed", corpus, "-o", "corpus.npz")
    glyph("train-clcnn", "corpus.npz", "--epochs", 0.1, "-o", "embedded.pt")
    glyph("train", corpus, "--fast", "-o", "model.npz")
    commands = "predict M", "read M", "explain M 雨", "eval M --data C", "check C --model M", "inspect model M"
    for command in (*commands, "inspect filters M --data C", "inspect neighbours 雨 --model M"):
        for model in "model.npz", "embedded.pt":
            words = ({"M": model, "C": CORPUS}.get(word, word) for word in command.split())
            assert "is the corpus of" in refused(*words, "-o", corpus, stdin="雨")
    assert Path(corpus).read_bytes() == CORPUS.read_bytes()
