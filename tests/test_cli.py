"""The command line's contract: messages, the work folder, reports and streams."""

import csv
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import COMMAND, CORPUS, glyph, process, read_rows, refused, train, write_rows

import glyphcli
from glyphcli.settings import DecisionOptions

COMMANDS = "train predict read eval explain check compare render train-cae embed train-clcnn train-vectors train-title "
COMMANDS += "baseline"
INSPECT = [f"inspect {name}" for name in ("neighbours", "morph", "reconstruct", "filters", "model")]
HOSTILE = "[red]=1+1\x1b[2J<script>x</script>"


@pytest.mark.parametrize("command", [*COMMANDS.split(), *INSPECT])
def test_every_help_has_an_example(command):
    assert re.search(f"Example: .*glyph {command}", glyph(*command.split(), "--help").out)


def test_help_and_version_import_nothing_heavy():
    script = "import sys, glyphcli.cli; assert not {'numpy', 'torch', 'rich'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
    assert glyph("--version").out == f"glyph {glyphcli.__version__}\n"


def test_shell_completion():
    environment = os.environ | {"_GLYPH_COMPLETE": "complete_bash", "COMP_WORDS": "glyph train-c", "COMP_CWORD": "1"}
    assert process(env=environment).stdout.split() == [b"train-cae", b"train-clcnn"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train-clcnn", "missing.tsv"], "missing.tsv"),
        (["train-clcnn", CORPUS, "--label-column", "topic"], "topic"),
        (["train-clcnn", CORPUS, "--wildcard", 1.5], "--wildcard must be at least 0 and below 1"),
        (["train-clcnn", CORPUS, "--wildcard", "nan"], "--wildcard"),
        (["train-clcnn", CORPUS, "--dim", 32], "train-cae --dim 32"),
        (["train-clcnn", CORPUS, "--learning-rate", 1e30, "--epochs", 2], "the loss became"),
        (["train", CORPUS, "--holdout", 1], "--holdout"),
        (["train", CORPUS, "-o", CORPUS], "also an input"),
        (["train", CORPUS, "-o", CORPUS / "model.npz"], "Cannot write"),
        (["train-cae", "--dim", 4], "--dim must be at least 8"),
        (["render", "--font", "nothing.ttf"], "No font named nothing.ttf"),
        (["render", "--chars", "jsi"], "Did you mean 'jis'"),
        (["predict", CORPUS], "looks like a corpus"),
        (["eval", CORPUS, "-o", "scores.xlsx"], "writes no .xlsx"),
        (["eval", CORPUS, "-o", "scores.pdf"], "writes no .pdf"),
        (["explain", CORPUS, "雨", "-o", "why.svg"], "Use one of: .txt, .json, .png"),
        (["predict", CORPUS, "-o", "labels.json"], "Use one of: .tsv, .jsonl, .csv, .xlsx, .parquet"),
        (["check", CORPUS, "-o", "findings.html"], "writes no .html"),
        (["render", "--sheet", "sheet.jpg"], "writes no .jpg"),
        (["predict", "model.npz", "明日は雨"], "echo TEXT | glyph predict model.npz"),
        (["render", "--font", "IPAexGothik"], "Similar names: IPAexGothic"),
        (["eval"], "no model in artifacts"),
    ],
)
def test_bad_input_gets_one_message(arguments, cause):
    assert cause in refused(*arguments)


def test_a_config_file_gives_defaults_that_options_overrule():
    Path("run.yaml").write_text(f"corpus: {CORPUS}\nfast: true\nseed: 7\nclass_weight: balanced\noutput: model.npz\n")
    assert glyph("train", "--config", "run.yaml", "--seed", 8, "--quiet").err == ""
    settings = glyphcli.load("model.npz").settings
    assert (settings["fast"], settings["seed"], settings["class_weight"]) == (True, 8, "balanced")
    Path("run.yaml").write_text("wildcrd: 0.1\n")
    assert "Did you mean 'wildcard'" in refused("train-clcnn", CORPUS, "--config", "run.yaml")


def test_artifacts_are_named_by_settings_and_never_replace_another_corpuss():
    rows = read_rows(CORPUS)
    for folder, options in (("a", []), ("a", []), ("a", ["--seed", 1]), ("b", []), ("a", ["--holdout", 0])):
        glyph("baseline", write_rows(f"{folder}/train.tsv", rows[ord(folder) :]), *options)
    names = sorted(path.name for path in Path("artifacts").glob("*.npz"))
    assert len(names) == 4 and {"train.char-svm.npz", "train.char-svm.seed-1.npz"} < set(names)
    result = glyph("eval", "--report", "json")
    assert len(result.json) == 3 and "holdout-0.npz held no rows out" in result.err


def test_eval_refuses_a_changed_corpus():
    model = train("char-svm", shutil.copy(CORPUS, "corpus.tsv"), "model.npz")
    write_rows("corpus.tsv", read_rows(CORPUS)[1:])
    assert "has changed" in refused("eval", model)


def test_an_outputs_extension_picks_its_form(trained):
    glyph("eval", trained("fast"), "--data", CORPUS, "-o", "scores.csv")
    (row,) = csv.DictReader(Path("scores.csv").read_text("utf-8-sig").splitlines())
    assert row["rows"] == "480" and float(row["accuracy"]) > 90
    glyph("inspect", "neighbours", "一", "-o", "neighbours.md")
    assert "| --- |" in Path("neighbours.md").read_text("utf-8")
    glyph("eval", trained("fast"), "--report", "json", "-o", "named.md")
    assert Path("named.md").read_text("utf-8").startswith("[")


def test_reports_and_fail_under(trained):
    models = trained("fast"), trained("char-svm")
    reports = glyph(
        "eval", *models, "--data", CORPUS, "--data", CORPUS.with_name("lookalike.tsv"), "--report", "json"
    ).json
    assert [report["rows"] for report in reports] == [480, 60, 480, 60] and "levels" not in reports[0]
    assert {"model", "data", "accuracy", "micro_f1", "macro_f1"} < set(reports[0])
    assert "| weather |" in glyph("eval", *models, "--report", "markdown", "--fail-under", 0.5).out
    failed = glyph("eval", models[0], "--fail-under", 99.9, "-o", "report.txt", code=1)
    assert "under 0.999" in failed.err and not Path("report.txt").exists()


def test_the_outputs_extension_chooses_the_form(trained):
    glyph("eval", trained("fast"), "-o", "report.html")
    glyph("predict", trained("fast"), "-o", "labels.csv", stdin="株価")
    assert Path("report.html").read_text("utf-8").startswith("<!DOCTYPE html>")
    assert Path("labels.csv").read_text("utf-8-sig").startswith("label,score\nfinance,")


def test_predict_tells_plain_text_from_a_corpus(trained):
    table = "id\ttext\n007\t雨の予報\n008\t株価\n"
    assert len(glyph("predict", trained("fast"), "--no-corpus", stdin=table + "\n").out.splitlines()) == 4
    assert (
        glyph("predict", trained("fast"), "--corpus", stdin="1,雨の予報\n").out
        == glyph("predict", trained("fast"), stdin="雨の予報\n").out
    )
    lines = glyph("predict", trained("fast"), stdin=table).out.splitlines()
    assert [line.split("\t")[:2] for line in lines] == [["007", "weather"], ["008", "finance"]]


def test_new_data_is_read_with_the_training_columns_if_it_has_them():
    rows = [("x", text, label, "y") for label, text in read_rows(CORPUS)]
    corpus = write_rows("wide.tsv", rows, ("label", "memo", "topic", "text"))
    model = train("fast", corpus, "model.npz", "--label-column", "topic", "--text-column", "memo")
    for data in (corpus, CORPUS):
        assert glyph("eval", model, "--data", data, "--report", "json").json[0]["accuracy"] > 0.9
        assert glyph("predict", model, data).out.startswith(rows[0][2])
    unlabelled = write_rows("new.tsv", [(row[1], row[3]) for row in rows], ("memo", "text"))
    assert glyph("predict", model, unlabelled).out == glyph("predict", model, corpus).out
    write_rows(corpus, [*rows, ("x", "雨", "", "y")], ("label", "memo", "topic", "text"))
    assert "1 unlabelled row, first at line 482" in glyph("eval", model, "--data", corpus).err


def test_predict_answers_line_by_line_and_ends_quietly_under_head(trained):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*COMMAND, "predict", trained("glyph")], **pipes) as running:
        for text, label in (("明日は雨の予報です", b"weather"), ("株価が上がる", b"finance")):
            running.stdin.write(f"{text}\n".encode())
            assert running.stdout.readline().startswith(label)
        running.stdout.close()
        running.stdin.write(b"more\n")
        running.stdin.close()
        assert running.stderr.read() == b""


def test_users_text_stays_text_everywhere():
    rows = [(HOSTILE if label == "weather" else "=" + label, HOSTILE + text) for label, text in read_rows(CORPUS)]
    corpus = write_rows("hostile.tsv", rows)
    model = train("fast", corpus, "model.npz")
    for arguments in (["eval", model], ["check", corpus], ["explain", model, rows[0][1]], ["inspect", "model", model]):
        shown = glyph(*arguments).out
        assert "\x1b" not in shown and "[red]=1+1\\x1b[2J" in shown
    assert "\x1b" not in glyph("predict", model, corpus).out
    assert "<script>" not in glyph("eval", model, "--report", "markdown").out
    page = glyph("eval", model, "--report", "html").out
    assert "<script" not in page and "&lt;script&gt;" in page
    cells = list(csv.reader(io.StringIO(glyph("predict", model, "--format", "csv", stdin="株価が上がる").out)))
    assert cells[1][0] == "'=finance"


def test_check_finds_what_will_hurt():
    rows = [(label, text + "【天気速報】" * (label == "weather")) for label, text in read_rows(CORPUS)]
    rows += [
        ("sports", rows[0][1]),
        ("sports", "株価が急落し、投資家の売りが為替市場に広がった"),
        ("Sports.", "\ue000"),
        ("wether", "雪"),
    ]
    shown = glyph("check", write_rows("corpus.tsv", rows), write_rows("test.tsv", [rows[3], ("new", "雨")])).out
    for finding in (
        "Duplicate rows: 1. Texts with conflicting labels: 1.",
        "'Sports.' as 'sports'",
        "also in corpus.tsv: 1 (50.0%)",
        "only test.tsv has: new",
        "'wether' meant to be 'weather'",
        "U+E000",
        "【天気速報】",
    ):
        assert finding in " ".join(shown.split())
    assert re.search(r"482 +sports +finance", shown)
    assert "only one class" in glyph("check", write_rows("one.tsv", [("a", "雨")])).out


def test_a_threshold_takes_effect_on_a_model_of_one_label_a_row(trained):
    lines = glyph("predict", trained("glyph"), "--threshold", 0.9, stdin="明日は雨でしょう\nqz\n").out.splitlines()
    assert [line.split("\t")[0] for line in lines] == ["weather", ""]


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        (["predict", "MODEL", "--backoff"], "--backoff"),
        (["predict", "MODEL", "--group-column", "a"], "--group-column"),
        (["eval", "MODEL", "--rule", "descend"], "--rule"),
        (["eval", "MODEL", "--encoding", "utf-8", "--no-per-class", "--report", "csv"], "--no-per-class"),
        (["eval", "MODEL", "--seed", 1], "--seed"),
        (["baseline", CORPUS, "--topics", 5], "--topics"),
        (["train", CORPUS, "--fast", "--resume"], "--resume"),
    ],
)
def test_an_option_that_would_do_nothing_says_so(trained, arguments, flag):
    said = glyph(*(trained("fast") if each == "MODEL" else each for each in arguments), stdin="雨\n").err
    assert said.count("does nothing") == said.count(f"{flag} does nothing") == 1


def test_python_is_warned_of_an_option_that_does_nothing(trained):
    with pytest.warns(UserWarning, match="--backoff does nothing"):
        glyphcli.load(trained("fast")).decide(["雨"], DecisionOptions(backoff=True))
