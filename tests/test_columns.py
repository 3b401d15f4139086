"""Which column is which, in training and in new data; and what is a corpus at all."""

import json
import subprocess
from pathlib import Path

import pytest
from conftest import COMMAND, CORPUS, glyph, read_rows, refused, write_rows

import glyphcli
from glyphcli import GlyphError, read_corpus
from glyphcli.artifacts import load_artifact
from glyphcli.corpus.options import ReadOptions

ROWS = read_rows(CORPUS)[::8]
LABELS, TEXTS = map(list, zip(*ROWS, strict=True))
MEMOS = [f"{nth}件目は担当者が確認済みで、翌営業日までに折り返しの連絡をする予定となっています" for nth in range(60)]
COLUMNS = {"labels": LABELS, "texts": TEXTS, "memos": MEMOS, "flags": ["0", "1"] * 30}
COLUMNS["files"] = [f"{nth}.pdf" for nth in range(60)]


def table(path, **columns):
    return write_rows(path, zip(*(COLUMNS[kind] for kind in columns.values()), strict=True), tuple(columns))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Trained on columns that it found by their looks."""
    folder = tmp_path_factory.mktemp("columns")
    glyph("train", table(folder / "own.tsv", 種別="labels", コメント="texts"), "--fast", "-o", folder / "model.npz")
    return folder / "model.npz"


def answers(result):
    return [line.split("\t")[0] for line in result.out.splitlines()]


@pytest.mark.parametrize(
    ("columns", "rival"),
    [
        ({"text": "texts", "カテゴリ": "labels", "正解": "flags"}, "正解 could be the label"),
        ({"text": "texts", "target": "labels", "toxic": "flags"}, "toxic could be the label"),
        ({"label": "labels", "content": "texts", "備考": "memos"}, "備考 could be the text"),
        ({"label": "labels", "text": "texts", "body": "memos"}, "body could be the text"),
        ({"label": "labels", "text": "texts", "備考": "memos", "済": "flags"}, None),
    ],
)
def test_a_rival_column_is_named(notes, columns, rival):
    corpus = read_corpus(table("rows.tsv", **columns))
    assert (corpus.texts, [label for (label,) in corpus.labels]) == (TEXTS, LABELS)
    assert rival in notes() if rival else not notes()


@pytest.mark.parametrize("named", [{"document": "files"}, {"内容": "flags"}])
def test_a_texts_name_over_no_prose_is_refused(named):
    with pytest.raises(GlyphError, match=r"holds no prose, but 'ご意見' does.*--text-column"):
        read_corpus(path := table("rows.tsv", label="labels", ご意見="texts", **named))
    assert read_corpus(path, ReadOptions(text_columns="ご意見")).texts == TEXTS


def test_yes_or_no_columns_beside_a_column_of_labels_are_the_users_choice():
    with pytest.raises(GlyphError, match="--label-column"):
        read_corpus(path := table("rows.tsv", text="texts", 種別="labels", 至急="flags", 済="flags"))
    assert read_corpus(path, ReadOptions(label_column=("至急", "済"))).labels[:2] == [(), ("至急", "済")]


@pytest.mark.parametrize("key", ["body", "ご意見"])
def test_a_column_that_begins_late_in_json_lines_is_kept(save, key):
    rows = [{"label": "a", "title": "題"}] * 2_000 + [{"label": "b", "title": "題", key: MEMOS[0]}]
    assert read_corpus(save("\n".join(map(json.dumps, rows)))).texts[-1] == f"題\n{MEMOS[0]}"


@pytest.mark.parametrize(
    "columns", [{"コメント": "texts"}, {"担当者メモ": "memos", "コメント": "texts", "text": "memos"}]
)
def test_new_data_is_read_by_the_columns_that_training_found(model, columns):
    expected, path = glyphcli.load(model).predict(TEXTS), table("new.tsv", **columns)
    assert answers(glyph("predict", model, path)) == expected
    assert answers(glyph("predict", model, stdin=path.read_bytes())) == expected
    assert answers(glyph("predict", model, path.rename("new.txt"))) == expected
    labelled = table("test.tsv", 済="flags", 種別="labels", **columns)
    assert glyph("eval", model, "--data", labelled, "--report", "json").json[0]["accuracy"] > 0.8


def test_a_missing_column_is_named(model):
    assert "'コメント'" in refused("predict", model, table("new.tsv", id="files", 備考="memos", 件数="flags"))
    result = glyph("predict", model, table("new.tsv", text="texts", 備考="memos"))
    assert "'コメント'" in result.err and answers(result) == glyphcli.load(model).predict(TEXTS)


def test_one_of_two_text_columns_cannot_be_renamed_unnoticed():
    glyph("baseline", table("own.tsv", label="labels", 件名="files", ご意見="texts"), "-o", "m.npz")
    assert "'ご意見'" in refused("predict", "m.npz", table("new.tsv", 件名="files", 詳細="texts"))
    assert "'ご意見'" in glyph("predict", "m.npz", table("new.tsv", 件名="files")).err


def test_an_empty_object_keeps_its_row(model, save):
    assert answers(glyph("predict", model, save('{"コメント": "雨"}\n{}\n\n{"コメント": "雨"}\n')))[1:] == [
        "",
        "weather",
    ]


def test_a_delimiter_and_a_columns_number_carry_over(save):
    path = save(
        "".join(f"{memo}_!_{label}_!_{text}\n" for memo, (label, text) in zip(MEMOS, ROWS, strict=True)), "r.txt"
    )
    glyph("baseline", path, "--delimiter", "_!_", "--no-header", "--text-column", 3, "--holdout", 0, "-o", "m.npz")
    assert answers(glyph("predict", "m.npz", path)) == LABELS
    assert len(answers(glyph("predict", "m.npz", stdin="雨\n晴れ\n"))) == 2


def test_piped_json_lines_are_answered_as_they_arrive(model):
    with subprocess.Popen([*COMMAND, "predict", model], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        for nth, label in enumerate(glyphcli.load(model).predict(TEXTS[::20])):
            child.stdin.write(json.dumps({"id": nth, "コメント": TEXTS[20 * nth], "memo": MEMOS[0]}).encode() + b"\n")
            child.stdin.flush()
            assert child.stdout.readline().decode().split("\t")[:2] == [str(nth), label]
        child.stdin.close()


@pytest.mark.parametrize(
    "text",
    [
        "コメント\n",
        "内容\n雨\n",
        "Text, or call?\n雨\n",
        '{"a": 1} とは何ですか\n',
        "".join(f"はい,{text}\n" for text in TEXTS),
        "はい,そうです\n" * 9,
        "1\t雨\n2\t晴れ\n3\t曇り\n4\t雪\n5\t風\n",
    ],
)
def test_plain_text_stays_plain(model, save, text):
    expected = glyphcli.load(model).predict(text.splitlines())
    assert (
        answers(glyph("predict", model, stdin=text))
        == answers(glyph("predict", model, save(text, "a.txt")))
        == expected
    )


def test_no_corpus_takes_any_line_as_a_text(model):
    assert len(answers(glyph("predict", model, "--no-corpus", stdin='コメント\n{"a": 1}\n'))) == 2


@pytest.mark.parametrize("header", ["label\ttext\n", ""])
def test_vectors_from_a_corpus_named_txt_see_neither_labels_nor_held_out_rows(save, header):
    content = header + "".join(f"{label}\t{text}{end}\n" for label, text in ROWS for end in ("", "!"))
    glyph("train-vectors", save(content, "rows.txt"), "--tokenizer", "space", "--dim", 8, "--epochs", 1, "-o", "v.npz")
    glyph("baseline", "rows.txt", "-o", "m.npz")
    held = read_corpus("rows.txt").take(glyphcli.load("m.npz").artifact.arrays["held_out"]).texts
    words = json.loads(load_artifact(Path("v.npz")).arrays["words"].tobytes())
    assert held and len(words) > 80 and not set(words) & {*LABELS, *held}
