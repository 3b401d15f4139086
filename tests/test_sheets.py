"""Handing a table back with its answers."""

import csv
import datetime
import io
import json
import re
import shutil
from pathlib import Path
from xml.dom.minidom import parseString
from zipfile import ZipFile

import pyarrow as pa
import pytest
from conftest import CORPUS, SAMPLES, glyph, read_rows, refused, write_rows
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table
from pyarrow.parquet import read_table, write_table

import glyphcli
from glyphcli.prediction.sheets.sheet_xml import Sheet

NAMES = ["predicted_label", "predicted_score", "runner_up", "needs_review"]
RAIN, SHARES, UNCLEAR = "明日は雨の予報です", "株価が上がった", "qz"
SHEET = "xl/worksheets/sheet2.xml"


def values(path, sheet=0, **options):
    return list(load_workbook(path, **options).worksheets[sheet].iter_rows(values_only=True))


def parts(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, name, edit):
    contents = parts(path)
    with ZipFile(path, "w") as archive:
        for each, data in contents.items():
            archive.writestr(each, edit(data.decode()) if each == name else data)


@pytest.fixture
def workbook():
    """A cover, and then a table under a title, with formulas, formats, a chart and hidden columns."""
    book = Workbook()
    book.active.append(["表紙"])
    sheet = book.create_sheet("受付")
    for row in [
        ["四月"],
        [],
        ["番号", "本文", "字数"],
        [7, RAIN, "=LEN(B4)"],
        [],
        [8, None],
        [9, UNCLEAR],
        [10, SHARES],
    ]:
        sheet.append(row)
    sheet["C3"].font = sheet["E4"].font = sheet["K4"].font = Font(bold=True)
    sheet["A4"].number_format = "0000"
    sheet.column_dimensions["B"].width = 44
    sheet.column_dimensions.group("D", "Z", hidden=True)
    sheet.add_table(Table(displayName="tickets", ref="A3:C8"))
    (chart := BarChart()).add_data(Reference(sheet, 1, 4, 1, 8))
    sheet.add_chart(chart, "A12")
    book.save("in.xlsx")
    rewritten("in.xlsx", SHEET, lambda xml: re.sub("</f><v ?/?>(</v>)?", "</f><v>9</v>", xml))
    return Path("in.xlsx")


def test_a_workbook_comes_back_whole(trained, workbook):
    before = workbook.read_bytes()
    said = glyph("predict", trained("glyph"), workbook, "--min-score", 0.95, "-o", "out.xlsx").err
    old, new = parts(workbook), parts("out.xlsx")
    assert workbook.read_bytes() == before and list(old) == list(new) and "2 of 4 rows need review" in said
    assert {name for name in old if old[name] != new[name]} == {SHEET, "xl/tables/table1.xml"}
    table = values("out.xlsx", 1)
    assert [row[:3] for row in table] == [row[:3] for row in values(workbook, 1)]
    assert values("out.xlsx", 1, data_only=True)[3][2] == 9

    scores = dict(
        zip((model := glyphcli.load(trained("glyph"))).classes_, model.predict_proba([UNCLEAR])[0], strict=True)
    )
    best, second = sorted(scores, key=scores.get)[:-3:-1]
    assert table[2][3:7] == tuple(NAMES) and table[6][3:7] == (
        best,
        pytest.approx(scores[best], abs=1e-4),
        second,
        True,
    )
    assert [(row[3], row[6]) for row in table[3:]] == [
        ("weather", False),
        (None, None),
        (None, True),
        (best, True),
        ("finance", False),
    ]

    sheet = load_workbook("out.xlsx")["受付"]
    assert sheet["G3"].font.bold and sheet["K4"].font.bold and sheet["A4"].number_format == "0000"
    widths = [(each.min, each.max, each.hidden) for each in sheet.column_dimensions.values()]
    assert widths == [(2, 2, False), (4, 7, False), (8, 26, True)]
    grown = sheet.tables["tickets"]
    assert grown.ref == grown.autoFilter.ref == "A3:G8" and grown.column_names[3:] == NAMES


@pytest.mark.parametrize("total", ["=COUNTA($C$4:$C$63)", "=SUBTOTAL(103,一覧[担当部署])"])
def test_an_office_sheet_with_names_of_its_own_and_a_totals_row(total):
    book = Workbook()
    book.active.append(["表紙"])
    sheet = book.create_sheet("一覧")
    for row in [["管理表"], ["作成者：", "総務部"], ["受付番号", "お問い合わせ内容", "担当部署", "対応状況", "連番"]]:
        sheet.append(row)
    for nth, (label, text) in enumerate(read_rows(CORPUS)[:60]):
        sheet.append([f"{nth:05}", text, label * (nth < 40), "済未"[nth % 2], f"=COUNTA(E$1:E{nth + 3})" * (nth < 50)])
    sheet.append(["合計", "六十件", total])
    book.save("in.xlsx")
    assert "Give --label-column one of: 受付番号, お問い合わせ内容, 担当部署" in refused("train", "in.xlsx")
    said = glyph("train", "in.xlsx", "--label-column", 3, "--fast", "--holdout", 0, "-o", "model.npz").err
    assert "6 classes" in said and "on 40 rows" in said and "1 totals row" in said
    assert "of the 20 without a label" in glyph("predict", "model.npz", "in.xlsx", "-o", "out.xlsx").err
    table = values("out.xlsx", 1)
    assert table[2][5:] == tuple(NAMES) and table[-2][5] and not any(table[-1][5:])
    assert "Name the model first" in refused("predict", "in.xlsx", "model.npz")
    assert "glyph check in.xlsx --model model.npz" in refused("check", "model.npz", "in.xlsx")


def test_the_answers_sort_with_a_filter_or_the_user_is_told(trained, workbook):
    glyph("predict", trained("glyph"), SAMPLES / "tickets.xlsx", "-o", "out.xlsx")
    assert load_workbook("out.xlsx").active.auto_filter.ref == "A1:H281"
    assert b"!$A$1:$H$281<" in parts("out.xlsx")["xl/workbook.xml"]
    book = load_workbook(workbook)
    book["受付"]["F5"] = "メモ"
    book.save(workbook)
    assert "outside a filter or table" in glyph("predict", trained("glyph"), workbook, "-o", "out.xlsx").err
    assert values("out.xlsx", 1)[4][5] == "メモ" and values("out.xlsx", 1)[2][6:10] == tuple(NAMES)


def test_a_sheet_that_was_handed_back_reads_as_before_and_loses_nothing(trained):
    glyph("predict", trained("glyph"), SAMPLES / "tickets.xlsx", "-o", "once.xlsx")
    first, again = (glyphcli.read_corpus(path) for path in (SAMPLES / "tickets.xlsx", "once.xlsx"))
    assert (first.texts, first.labels) == (again.texts, again.labels)
    glyph("predict", trained("glyph"), "once.xlsx", "-o", "twice.xlsx")
    assert values("twice.xlsx")[0][4:] == (*NAMES, *(f"{name}_2" for name in NAMES))


def test_only_a_workbook_that_nobody_has_saved_since_is_replaced(trained, workbook):
    command = "predict", trained("glyph"), workbook, "-o"
    glyph(*command, "out.xlsx")
    glyph(*command, "out.xlsx")
    load_workbook("out.xlsx").save("out.xlsx")
    assert "someone's work" in refused(*command, "out.xlsx")
    assert "also an input" in refused(*command, workbook)
    assert "only as .xlsx" in refused(*command, "out.xlsm")
    assert "cannot hold csv" in refused(*command, "new.xlsx", "--format", "csv")
    assert "only one Parquet file" in refused(*command, "out.parquet")
    assert sorted(path.name for path in Path().iterdir()) == ["in.xlsx", "out.xlsx"]


def test_a_cell_comes_back_whole_or_is_refused(trained, save):
    text = "a_x0041_b と a_x000D_b"
    glyph("predict", trained("glyph"), save(f"label\ttext\na\t{text}\n"), "-o", "out.xlsx")
    assert glyphcli.read_corpus("out.xlsx").texts == [text]
    assert "at most 32,767" in refused("predict", trained("glyph"), "-o", "long.xlsx", stdin="雨\x01" * 6_000)


def test_labels_and_cells_stay_text(workbook):
    labels = ["=1+1", "007", "<b>&_x0041_"]
    labelled = [(labels[nth % 3], text) for nth, (_, text) in enumerate(read_rows(CORPUS)[:30])]
    glyph("train", corpus := write_rows("corpus.tsv", labelled), "--fast", "--holdout", 0, "--exact-labels", "-o", "m")
    for source, output in (corpus, "new.xlsx"), ("new.xlsx", "again.xlsx"):
        glyph("predict", "m", source, "-o", output)
    cells = [row[at] for row in load_workbook("again.xlsx").active["2:4"] for at in (0, 2, 6)]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value.replace("_x005F", "") for cell in cells] == [label for label in labels for _ in range(3)]
    said = glyph("predict", "m", corpus, "--keep-columns", "-o", "out.csv").err
    assert Path("out.csv").read_text("utf-8-sig").splitlines()[1].startswith("'=1+1,") and "apostrophe" in said


@given(
    st.lists(st.lists(st.sampled_from(["", "value", "styled"]), max_size=7), min_size=1, max_size=5),
    st.sampled_from(["", "x:"]),
    st.booleans(),
)
def test_cells_land_in_order_right_of_all_others_however_the_xml_is_written(rows, p, numbered):
    def cell(kind, place):
        opening = f"<{p}c" + f" r='{place}'" * numbered
        return (
            f"{opening}><{p}v>1</{p}v></{p}c>" if kind == "value" else f'{opening} s="1"/>' * bool(kind or not numbered)
        )

    def row(number, kinds):
        cells = "".join(cell(kind, f"{'ABCDEFG'[at]}{number}") for at, kind in enumerate(kinds))
        return f"<{p}row" + f' r="{number}" spans="1:7"' * numbered + (f">{cells}</{p}row>" if cells else "/>")

    body = "".join(row(*each) for each in enumerate(rows, 1))
    sheet = Sheet(f'<{p}worksheet xmlns:x="x"><{p}sheetData>{body}</{p}sheetData></{p}worksheet>', {})
    sheet.add_columns({number: ["a", "b"] for number in range(1, len(rows) + 1)}, "")
    used = max((at for kinds in rows for at, kind in enumerate(kinds, 1) if kind == "value"), default=0)
    document = parseString(sheet.xml)
    for number, (kinds, element) in enumerate(zip(rows, document.getElementsByTagName(f"{p}row"), strict=True), 1):
        places = [each.getAttribute("r") for each in element.childNodes if each.hasAttribute("r")]
        new = [
            each.getAttribute("r")
            for each in element.childNodes
            if each.hasAttribute("t") and each.getAttribute("t") != "n"
        ]
        assert places == sorted(set(places)) and new == [f"{letter}{number}" for letter in "ABCDEFGHI"[used:][:2]]
        assert len(element.getElementsByTagName(f"{p}v")) == kinds.count("value")


@pytest.mark.parametrize("name, delimiter", [("in.csv", ","), ("in.tsv", "\t"), ("in.csv", ";")])
def test_delimited_files_keep_their_columns(trained, save, name, delimiter):
    table = [["番号", "備考", "本文"], ["007", '彼は"急ぎ",と\n言った', RAIN], ["8", "-5", UNCLEAR]]
    csv.writer(buffer := io.StringIO(), delimiter=delimiter).writerows(table)
    out = glyph("predict", trained("glyph"), save(buffer.getvalue(), name), "--keep-columns").out
    back = list(csv.reader(io.StringIO(out.removeprefix("\ufeff"), newline=""), delimiter=delimiter))
    assert [row[:3] for row in back] == table and back[0][3:] == NAMES
    assert (back[1][3], back[1][6], back[2][6]) == ("weather", "FALSE", "TRUE")
    assert re.fullmatch(r"007\tweather\t[\d.]+", glyph("predict", trained("glyph"), name).out.splitlines()[0])


def test_unquoted_tsv_stays_unquoted(trained, save):
    out = glyph("predict", trained("glyph"), save(f'size\ttext\n5" disk\t{RAIN}\n'), "--keep-columns").out
    assert out.split("\n")[1].startswith(f'5" disk\t{RAIN}\tweather\t') and "\r" not in out


def test_json_lines_keep_their_values_as_typed(trained):
    lines = [f'{{"n": 1.10, "deep": {{"a": [null]}}, "text": "{RAIN}"}} ', "", "{}", f'{{"text": "{SHARES}"}}']
    out = glyph("predict", trained("glyph"), "--keep-columns", "--format", "jsonl", stdin="\n".join(lines)).out
    back = out.splitlines()
    assert back[0].startswith(lines[0][:-2]) and back[1] == "" and list(json.loads(back[2])) == NAMES
    assert [json.loads(back[at])["predicted_label"] for at in (0, 3)] == ["weather", "finance"]


def test_parquet_keeps_its_types(trained, monkeypatch):
    monkeypatch.setattr("glyphcli.prediction.sheets.parquet._ROWS_AT_ONCE", 2)
    columns = {"text": [RAIN, "text", None, SHARES, RAIN], "day": [datetime.date(2026, 4, 1)] * 5, "tags": [[1]] * 5}
    write_table(table := pa.table(columns), "in.parquet")
    glyph("predict", trained("glyph"), "in.parquet", "-o", "out.parquet")
    back = read_table("out.parquet")
    assert back.select(list(columns)).equals(table) and back.column_names[3:] == NAMES
    assert [back["predicted_label"][at].as_py() for at in (0, 2, 3, 4)] == ["weather", None, "finance", "weather"]


def test_any_input_can_become_any_table(trained, workbook):
    said = glyph("predict", trained("glyph"), workbook, "--keep-columns", "-o", "out.jsonl").err
    first = json.loads(Path("out.jsonl").read_text("utf-8").splitlines()[0])
    assert (first["番号"], first["字数"], first["predicted_label"]) == ("0007", "9", "weather") and "as text" in said
    glyph("predict", trained("char-svm"), "-o", "lines.xlsx", stdin=f"{RAIN}\n\n{SHARES}\n")
    assert [row[:2] for row in values("lines.xlsx")] == [
        ("text", NAMES[0]),
        (RAIN, "weather"),
        (None, None),
        (SHARES, "finance"),
    ]
    shutil.copy(workbook, "piped")
    glyph("predict", trained("glyph"), "-o", "piped.xlsx", stdin=Path("piped").read_bytes())
    assert values("piped.xlsx", 1)[3][3] == "weather"
