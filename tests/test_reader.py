"""Files as people save them, one case each."""

import csv
import gzip
import io
import os
import subprocess
import sys
import zipfile
from datetime import UTC, datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.styles.cell_style import StyleArray

from glyphcli.corpus.files import source
from glyphcli.corpus.files.loading import read_corpus, read_lines, stream_texts
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError

ROWS = [
    ("sports", "巨人が逆転で三連勝を飾った"),
    ("economy", "円相場が一年ぶりの高値をつけた"),
    ("sports", "横綱が初日から白星を重ねている"),
    ("economy", "日銀は金利の据え置きを決めた"),
]


def lines(template, rows=ROWS):
    return "".join(template.format(*row, n=n) + "\n" for n, row in enumerate(rows, 1))


BODY = lines("{}\t{}")
CLEAN = "label\ttext\n" + BODY
JSONL = lines('{{"text": "{1}", "label": "{0}"}}')


def pairs(corpus):
    return [("|".join(labels), text) for labels, text in zip(corpus.labels, corpus.texts, strict=True)]


def streamed(path, role="text", options=None):
    return [cell for batch in stream_texts(path, options or ReadOptions()) for cell in batch[role]]


def workbook(rows, change=lambda book: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(file)
    return file.getvalue()


SAVED = {
    "clean": (CLEAN, ""),
    "no final newline": (CLEAN.rstrip(), ""),
    "BOM and CRLF": ("\ufeff" + CLEAN.replace("\n", "\r\n"), ""),
    "doubled CR": (CLEAN.replace("\n", "\r\r\n"), ""),
    "bare CR": (CLEAN.replace("\n", "\r"), ""),
    "gzip": (gzip.compress(CLEAN.encode()), ""),
    "ISO-2022-JP": (CLEAN.encode("iso2022_jp"), "iso2022_jp"),
    "CP932": (CLEAN.encode("cp932"), "cp932"),
    "UTF-16": (CLEAN.encode("utf-16"), "utf-16"),
    "Japanese header": ("本文,カテゴリ\n" + lines("{1},{0}"), ""),
    "untidy header": (" LABEL \tText\n" + lines(" {}\u3000\t{}"), ""),
    "extra columns": ("url;text;label;\n" + lines("http://example.com/{n};{1};{0};"), ""),
    "Excel's hint": ("sep=;\nlabel;text\n" + lines("{};{}"), ""),
    "spaces after commas": ("label, text\n" + lines('{}, "{}"'), ""),
    "all quoted": ('"label"\t"text"\n' + lines('"{}"\t"{}"'), ""),
    "R's row numbers": ('"label"\t"text"\n' + lines('"{n}"\t"{}"\t"{}"'), ""),
    "R's row numbers, filtered": ("label\ttext\n" + lines("{n}7\t{}\t{}"), ""),
    "titles": ("ニュース, 2024年\n作成者\t山田\n\n" + CLEAN, "2 title lines, 1 empty row"),
    "a title that is a column name": ("分類\n" + CLEAN, "1 title line"),
    "empty rows": (CLEAN.replace("\ns", "\n\t\n\ns"), "4 empty rows"),
    "joined with cat": (
        "".join("\ufefflabel\ttext\n" + lines("{}\t{}", [row]) for row in ROWS),
        "3 repeated headers",
    ),
    "Markdown": (f"```tsv\n{CLEAN}```\n", "fence"),
    "no header": (BODY, "column 1 as the label"),
    "no header, text first": (lines("{n},{1},{0}"), "column 3 as the label and column 2 as the text"),
    "no header, a title": ("ニュース\n" + BODY, "1 title line"),
    "unknown header": ("desk\tstory\n" + BODY, "header at line 1"),
    "JSON Lines": (JSONL, ""),
    "JSON Lines with a comment": ("# exported\n" + JSONL, "1 comment line"),
    "JSON array": ("[\n" + ",\n".join(JSONL.splitlines()) + "]", ""),
    "JSON rows under a key": ('{\n"count": 4,\n"results": [' + ",\n".join(JSONL.splitlines()) + "]}", ""),
    "the same on one line": ('{"title": "一覧", "data": [' + ",".join(JSONL.splitlines()) + "]}", ""),
    "fastText": (lines("__label__{} {}"), ""),
    "workbook": (workbook([["一覧"], [], ["ラベル", "本文"], *ROWS]), "1 title line"),
}


@pytest.mark.parametrize(("content", "said"), SAVED.values(), ids=SAVED)
def test_reads_as_the_clean_file_whatever_the_extension(save, notes, content, said):
    assert pairs(read_corpus(save(content, "corpus.csv"))) == ROWS
    told = notes()
    assert said in told if said else not told


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        ('a\t"始まり\nb\t終わり"\na\t三\n', ['"始まり', '終わり"', "三"]),
        ('a\t"神"対応\nb\t"引用"\n', ['"神"対応', '"引用"']),
        ('a\t"引用"\nb\t二\n', ['"引用"', "二"]),
        ('a\t"閉じない\nb\t二\n', ['"閉じない', "二"]),
        ('a\t"一行目\r\n二行目"\r\nb\t"""神""対応"\r\n', ["一行目\n二行目", '"神"対応']),
        ('a\t"1,000円"\nb\t二\n', ["1,000円", "二"]),
        ('a\t"1,000円"\nb\t2,000円\n', ['"1,000円"', "2,000円"]),
        ('a,"一,二"\nb,"神"対応\na,5"の円盤\n', ["一,二", '"神"対応', '5"の円盤']),
        ('a,"閉じない\nb,二\na,"三,四"\n', ['"閉じない', "二", "三,四"]),
        ('a,"Dear Sir\nwell, yes"\nb,二\n', ["Dear Sir\nwell, yes", "二"]),
        ('a,"始まり\na,終わり"\nb,三\n', ['"始まり', '終わり"', "三"]),
        ("a\tNA\nb\tnull\na\t\nb\t \n", ["NA", "null", "", " "]),
        ("a\t一\0二\u2028三\x85\x0c四\r五\n", ["一\0二\u2028三\x85\x0c四\r五"]),
    ],
)
def test_texts_are_kept_as_typed(save, body, texts):
    assert read_corpus(save(f"label{body[1]}text\n{body}")).texts == texts


def test_quoting_is_judged_on_the_whole_file(save):
    start = "label\ttext\n" + BODY * 10_000
    assert read_corpus(save(start + 'a\t"一\n""二"""\n')).texts[-1] == '一\n"二"'
    assert len(read_corpus(save('a\t"閉じない\n' + BODY * 1_000))) == 4_001


def test_quotes_in_neighbouring_cells_are_not_a_pair(save):
    corpus = read_corpus(save('label\ttitle\tbody\na\t"題\t本文"\nb\t二\t\n'))
    assert corpus.texts == ['"題\n本文"', "二"]


def test_repairs_are_told(save, notes):
    assert read_corpus(save("label,text\na,一,二\nb,三\na\n")).texts == ["一,二", "三", ""]
    assert "stray ',' kept in the text in 1 row, first at line 2; a missing text" in notes()
    assert read_corpus(save("a,x, y\nb,x, z\na,w\n")).texts == ["x, y", "x, z", "w"]


def test_a_class_named_like_a_column_is_no_header(save):
    assert len(read_corpus(save("review\t面白い\nnews\t速報\nreview\t内容\nnews\t続報\n"))) == 4


def test_labels(save):
    path = save("label\ttext\n007\t一\n IT / 科学 | b|b|\t二\na;b>c\t三\n")
    assert read_corpus(path).labels == [("007",), ("IT/科学", "b"), ("a;b>c",)]
    assert read_corpus(path, ReadOptions(label_separator=";")).labels[2] == ("a", "b>c")
    assert read_corpus(path, ReadOptions(label_separator="", level_separator="")).labels[1] == ("IT / 科学 | b|b|",)
    assert read_corpus(save("__label__a __label__b 一 二\n")).labels == [("a", "b")]
    typed = read_corpus(save('{"labels": ["a", 1.50], "text": "\\ud83d"}\n{"labels": 7, "text": null}'))
    assert pairs(typed) == [("a|1.50", "\ufffd"), ("7", "")]


def test_columns_can_be_named_or_numbered(save):
    path = save("key,誰,q,a,kind\nk1,山田,問,答,x\n")
    options = ReadOptions("KIND", ("4", "q"), id_column="key", group_column="誰")
    corpus = read_corpus(path, options)
    assert (pairs(corpus), corpus.ids, corpus.groups) == ([("x", "答\n問")], ["k1"], ["山田"])
    assert corpus.layout["text column"] == "a + q"


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-13",
        "2024/1/13",
        "2024/1/13 0:00",
        "２０２４年１月１３日",
        "2024년 1월 13일",
        "2024. 1. 13.",
        "2024年1月13日（土）",
        "2024年1月13日 0時00分",
        "Jan 13, 2024",
        "13.01.2024",
        "1/13/2024 12:00 AM",
        "2024-01-13T09:00:00+09:00",
        "Sat Jan 13 2024 09:00:00 GMT+0900 (Japan Standard Time)",
        "2024/01/13 9:00:00 AM GMT+9",
        "2024/1/12 19:00 UTC-05:00",
        "13 Jan 2024 00:00 GMT",
    ],
)
def test_dates(save, cell):
    corpus = read_corpus(save(f"label\ttext\tat\na\t一\t{cell}\n"), ReadOptions(time_column="at"))
    assert corpus.times == [datetime(2024, 1, 13, tzinfo=UTC).timestamp()]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024.1", "2024.9", "2024.10", "2024.12"],
        ["2024.25", "2024.5", "2024.75"],
        ["9", "10", "1e3"],
        ["1/2/2024", "1/13/2024", "2/1/2024"],
        ["2/1/2024", "13/1/2024", "1/2/2024"],
        ["2024年9月", "2024/10"],
    ],
)
def test_times_keep_their_order(save, cells):
    times = read_corpus(save("label\ttext\tat\n" + "".join(f"a\t一\t{cell}\n" for cell in cells)), TIMED).times
    assert times == sorted(set(times))


@pytest.mark.parametrize(
    ("template", "options"),
    [
        ("{1}|{0}", ReadOptions(delimiter="|")),
        ("{n}_!_{}_!_{}_!_", ReadOptions(delimiter="_!_")),
        ("{} {}", ReadOptions(delimiter=" ")),
        ("{}\t{}", ReadOptions(delimiter="\\t")),
    ],
)
def test_a_delimiter_can_be_named(save, template, options):
    assert pairs(read_corpus(save(lines(template)), options)) == ROWS


def test_a_header_can_be_denied_or_affirmed(save):
    assert pairs(read_corpus(save("review\t内容\n" + BODY), ReadOptions(header=False))) == [("review", "内容"), *ROWS]
    assert pairs(read_corpus(save("何の話か\tその話の中身はこちら\n" + BODY), ReadOptions(header=True))) == ROWS


def test_mail_with_half_width_kana_is_read(save):
    assert read_corpus(save(f"{CLEAN}a\tｶﾀｶﾅです\n".encode("iso2022_jp_ext"))).texts[-1] == "ｶﾀｶﾅです"


def test_big5_is_windows_own_and_never_passes_for_another(save):
    text = "label\ttext\n" + "財經\t這家公司發表了新的手機產品‧價格很合理\n" * 50
    assert read_corpus(save(text.encode("cp950"))).texts[0].endswith("‧價格很合理")
    with pytest.raises(GlyphError, match="--encoding"):
        read_corpus(path := save(f"{text}財經\t價格是€100\n".encode("cp950")))
    assert read_corpus(path, ReadOptions(encoding="cp950")).texts[-1] == "價格是€100"


def test_a_folders_short_files_are_judged_with_the_others(save, tmp_path):
    texts = [*(text for _, text in ROWS), "雨", "鬱", "晴れ"]
    for nth, text in enumerate(texts):
        save(text.encode("utf-8" if nth == 0 else "cp932"), f"c/a/{nth}.txt")
    assert read_corpus(tmp_path / "c").texts == texts


def test_excels_oddities(save, notes):
    def change(book):
        book.active.merge_cells("A1:C1")
        book.active.merge_cells("A3:A4")
        for cell in book.active["C"][2:]:
            cell._style = StyleArray([0, 0, 0, 31, 0, 0, 0, 0, 0])  # 2023年3月15日

    rows = [["一覧"], ["label", "text", "at"], ["a", "一_x000D_\n二", 45_000], [None, "三", 45_001]]
    rows += [["#DIV/0!", "四", 45_002], ["b_x000D_", "#N/A", 45_003]]
    corpus = read_corpus(save(workbook(rows, change)), TIMED)
    assert pairs(corpus) == [("a", "一\n二"), ("a", "三"), ("b", "")]
    assert corpus.times[0] == datetime(2023, 3, 15, tzinfo=UTC).timestamp()
    assert "1 unlabelled row, first at row 5" in notes()


def test_a_number_too_large_for_its_date_format_stays_a_number(save):
    def change(book):
        book.active["B2"]._style = StyleArray([0, 0, 0, 31, 0, 0, 0, 0, 0])

    assert read_corpus(save(workbook([["label", "text"], ["a", 9012345678]], change))).texts == ["9012345678"]


def test_parquet_converts_only_the_columns_that_are_used(save):
    labels, texts = zip(*ROWS, strict=True)
    odd = {"at": pa.array([1, 2, 3, 4], pa.timestamp("ns")), "day": pa.array([2**31 - 1] * 4, pa.date32())}
    pq.write_table(pa.table({"label": labels, "text": texts} | odd), path := save(b""))
    assert pairs(read_corpus(path, TIMED)) == ROWS


def test_a_folder_of_parquet_parts_under_any_names(save, tmp_path):
    names = ["label=a/part.2.pq", "label=a/part.10.PARQUET", "label=b%2Fc/000000_0", "label=b%2Fc/_temporary/0.parquet"]
    for name, (_, text) in zip(names, ROWS, strict=True):
        pq.write_table(pa.table({"text": [text]}), save(b"", f"set/{name}"))
    save("", "set/_SUCCESS"), save("説明", "set/README.md")
    expected = [("a", ROWS[0][1]), ("a", ROWS[1][1]), ("b/c", ROWS[2][1])]
    assert pairs(read_corpus(tmp_path / "set")) == expected
    assert streamed(tmp_path / "set") == [text for _, text in expected]
    save("cut", "set/label=a/part.3.pq")
    with pytest.raises(GlyphError, match=r"part\.3\.pq is a damaged"):
        streamed(tmp_path / "set")


def test_a_data_sets_splits_are_not_trained_on_together(save, tmp_path):
    for split in "train", "test":
        pq.write_table(pa.table({"label": ["a"], "text": [split]}), save(b"", f"set/{split}-00000-of-00001.parquet"))
    with pytest.raises(GlyphError, match="splits test, train"):
        read_corpus(tmp_path / "set")


def test_workbook_cells_read_as_shown(save, notes):
    def change(book):
        book.active["A2"].number_format = "000"
        book.active["A9"].number_format = "000"
        book.create_sheet("About", 0).append(["説明"])

    rows = [["label", "text", "at"], [7, "=^_^=", datetime(1970, 1, 2)], [8.0, 12, datetime(1970, 1, 1)]]
    corpus = read_corpus(save(workbook(rows, change)), ReadOptions(time_column="at"))
    assert (pairs(corpus), corpus.times) == ([("007", "=^_^="), ("8", "12")], [86_400, 0])
    assert "1 other sheet" in notes()


def test_folder(save, tmp_path, notes):
    save("一行目\r\n二行目\r\n", "c/sports/baseball/1.txt")
    save(ROWS[1][1].encode("cp932"), "c/economy/2.TXT")
    for name in "notes.txt", "economy/LICENSE.txt", "economy/Thumbs.db", "economy/.DS_Store":
        save("x", f"c/{name}")
    corpus = read_corpus(tmp_path / "c")
    assert pairs(corpus) == [ROWS[1], ("sports/baseball", "一行目\n二行目")]
    assert corpus.ids == ["economy/2.TXT", "sports/baseball/1.txt"]
    assert "2 README or loose files, 1 non-text file" in notes()
    (tmp_path / "c/economy").rename(tmp_path / "c/finance")
    assert read_corpus(tmp_path / "c").sha256 != corpus.sha256


def test_hash_is_of_the_content(save):
    plain, packed = read_corpus(save(CLEAN)), read_corpus(save(gzip.compress(CLEAN.encode())))
    assert plain.sha256 == packed.sha256 != read_corpus(save(CLEAN + BODY)).sha256


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("label,text\n,一\n,\n\na,二\n", ["一", "", "二"]),
        ("text\n一, 二\n\ntext\n", ["一, 二", "", "text"]),
        ("id\ttext\n1\t一\n2\t\n", ["一", ""]),
        ("一\n二\n", ["一", "二"]),
    ],
)
def test_unlabelled_rows_stay_aligned(save, content, expected):
    assert streamed(save(content), options=ReadOptions(label_column="label")) == expected


def test_streams_the_same_rows_in_batches(save):
    path = save("id\tlabel\ttext\n" + lines("{n}\t{}\t{}", ROWS * 8_000))
    whole = read_corpus(path)
    assert len(list(stream_texts(path, ReadOptions()))) > 1
    assert (streamed(path), streamed(path, "id")) == (whole.texts, whole.ids)


def test_ten_million_characters_in_a_cell(save):
    text, file = ("長" * 98 + '"\n') * 100_000, io.StringIO()
    csv.writer(file).writerows([["label", "text"], ["a", text]])
    assert read_corpus(save(file.getvalue())).texts == [text]


TIMED = ReadOptions(time_column="at")
REFUSED = {
    "is empty": ("\n \n", None),
    "only one column": ("一\n二\n", None),
    "line 3 has too few cells": ("text\tlabel\n一\ta\n文の始め\n続き\tb\n", None),
    "line 6 has too few cells": (CLEAN + "文の続き\n", None),
    "line 2 has 4 cells where 3": ("text,label,id\n一,二,a,1\n", None),
    "no column 'genre'.*label, text": (CLEAN, ReadOptions("genre")),
    "no label column.*who, where, text": ("who,where,text\na,b,一\n", None),
    "several columns named 'text'": ("label,text,text\na,一,二\n", None),
    "line 5: not valid JSON": (JSONL + '{"label": "a"\n', None),
    "line 5: not a JSON object": (JSONL + "[1]\n", None),
    "nested too deeply": ('{"text": ' + "[" * 100_000, None),
    "line 2: not valid utf-8.*--encoding": (CLEAN.encode("cp932"), ReadOptions(encoding="utf-8")),
    "line 6: not valid utf-8": (CLEAN.encode() + b"a\t\xff\n" + BODY.encode(), None),
    "encoding is unclear.*--encoding": (CLEAN.encode("cp932") * 9 + b"a\t\x93\n" + BODY.encode("cp932"), None),
    "rows under several keys: train, test": ('{"train": [{"text": "a"}], "test": [{"text": "b"}]}', None),
    "only one column.*--delimiter": (lines("{}_!_{}"), None),
    "damaged gzip": (gzip.compress(CLEAN.encode())[:-12], None),
    "damaged Parquet": (b"PAR1\x15\0\0", None),
    "no readable .xlsx": (workbook(ROWS)[:-50], None),
    "is not text but application/pdf": (b"%PDF-1.7\n%\xe2\xe3", None),
    "20,000 columns": ("label,text" + ",x" * 20_000, None),
    "line 2.*day or its month": ("label,text,at\na,一,1/2/2024\n", TIMED),
    "line 3.*nor are all times numbers": ("label,text,at\na,一,2024/1/2\na,二,45000\n", TIMED),
    "line 2.*is no date": ("label,text,at\na,一,2024/2/30\n", TIMED),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_is_named(save, message):
    content, options = REFUSED[message]
    with pytest.raises(GlyphError, match=f"corpus.tsv.*{message}"):
        read_corpus(save(content), options or ReadOptions())


def test_bad_path_and_encoding(save, tmp_path):
    with pytest.raises(GlyphError, match="no text files"):
        read_corpus(tmp_path)
    with pytest.raises(GlyphError, match=r"Cannot read .*absent"):
        read_corpus(tmp_path / "absent")
    with pytest.raises(GlyphError, match="Unknown encoding 'hex'"):
        read_corpus(save(CLEAN), ReadOptions(encoding="hex"))


def test_limits(save, monkeypatch):
    endless_line = save(gzip.compress(b"a" * 2**20) * 10_000)
    for read in documents, read_corpus:
        with pytest.raises(GlyphError, match="line 1 is longer than the limit"):
            read(endless_line)
    with pytest.raises(GlyphError, match="past the limits"):
        read_corpus(save(gzip.compress(b"a\tb\n" * 2**18) * 10_000))
    with zipfile.ZipFile(bomb := save(b""), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**27 + 1))
    with pytest.raises(GlyphError, match="unpacks to"):
        read_corpus(bomb)
    monkeypatch.setattr(source, "MAX_BYTES", 2**21)
    pq.write_table(pa.table({"label": ["a"] * 5_000, "text": ["x" * 1_000] * 5_000}), repeated := save(b""))
    with pytest.raises(GlyphError, match="past the limits"):
        read_corpus(repeated)


def documents(path):
    return [line for batch in read_lines(path) for line in batch]


def test_plain_text_has_a_document_for_each_newline(save):
    path = save("\ufefflabel\ttext\r\n\n一\u2028二\r三\0\n\n終")
    assert documents(path) == ["label\ttext", "", "一\u2028二\r三\0", "", "終"]
    assert documents(save("")) == documents(save("\ufeff")) == []


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "euc_jp"])
def test_long_ascii_start(save, encoding):
    # The first other byte is the last of a chunk.
    expected = ["a" * (2 * source.CHUNK_BYTES - 2), *(text for _, text in ROWS)]
    assert documents(save("\n".join(expected).encode(encoding))) == expected


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert pairs(read_corpus("-")) == ROWS


def test_pipe_yields_each_line_as_it_arrives(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        batches = read_lines("-")
        for line in "", "ascii", "日本語", "":
            pipe.write(f"{line}\n".encode())
            assert next(batches) == [line]


def test_import_is_light():
    heavy = "{'numpy', 'pyarrow', 'openpyxl', 'chardet'}"
    code = f"import sys, glyphcli.corpus.files.loading; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_titles_body_and_an_id_are_found_under_unusual_names(tmp_path):
    rows = (f"T{n},件{n},https://example.com/a/long/path/{n},{text},{label}\n" for n, (label, text) in enumerate(ROWS))
    path = tmp_path / "tickets.csv"
    path.write_text("チケットID,件名,URL,お問い合わせ内容,label\n" + "".join(rows), "utf-8")
    corpus = read_corpus(path)
    assert (corpus.texts[0], corpus.ids) == (f"件0\n{ROWS[0][1]}", ["T0", "T1", "T2", "T3"])
