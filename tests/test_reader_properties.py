"""Random corpora come back from every format and encoding; random bytes never crash the reader."""

import csv
import gzip
import io
import json
from contextlib import suppress

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glyphcli.corpus.files.loading import read_corpus, read_lines, stream_texts
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError

HEADER = ("label", "text")
PLAIN = [*"ab 1,;|日本語かな\u2028😀", "NA", "null", "e\u0301"]
SENTENCES = {
    "ja": ["今日は天気が良いので散歩に出かけた。", "新しい携帯電話が来月から発売される。"],
    "hans": ["今天天气很好，我们一起去公园散步。", "这家公司发布了新的手机产品。"],
    "hant": ["今天天氣很好，我們一起去公園散步。", "這家公司發表了新的手機產品。"],
    "ko": ["오늘은 날씨가 좋아서 산책을 했다.", "새로운 휴대전화가 다음 달에 나온다."],
}
ENCODINGS = [("ja", name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "euc_jp")]
ENCODINGS += [("hans", "gbk"), ("hant", "big5"), ("ko", "cp949")]


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


def corpora(texts):
    labels = st.sampled_from(["sports", "007", "NA", "IT/科学", "a/b|c"])
    return st.lists(st.tuples(labels, texts), min_size=1, max_size=8)


def unquoted(rows):
    return "".join(f"{label}\t{text}\n" for label, text in [HEADER, *rows]).encode()


def quoted(**dialect):
    def write(rows):
        csv.writer(file := io.StringIO(), **dialect).writerows([HEADER, *rows])
        return file.getvalue().encode()

    return write


def jsonl(rows):
    return "\n".join(json.dumps({"label": label.split("|"), "text": text}) for label, text in rows).encode()


def fasttext(rows):
    return "".join(f"__label__{label.replace('|', ' __label__')} {text}\n" for label, text in rows).encode()


def xlsx(rows):
    book = openpyxl.Workbook()
    for row in [HEADER, *rows]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(rows):
    pq.write_table(pa.table(list(zip(*rows, strict=True)), names=HEADER), file := io.BytesIO())
    return file.getvalue()


ANYTHING = texts([*PLAIN, '"', "\t", "\n", "\0"])
# Left out are the few files with two fair readings, such as a quoted cell whose lines all look like rows.
FORMATS = {
    "unquoted TSV": (unquoted, texts([*PLAIN, '"', "\0"]).filter(lambda text: not text.endswith('"'))),
    "Excel TSV": (quoted(delimiter="\t"), ANYTHING.filter(lambda text: not {"\t", "\n"} <= set(text))),
    "CSV": (quoted(), ANYTHING),
    "semicolons": (quoted(delimiter=";"), ANYTHING),
    "all quoted": (quoted(quoting=csv.QUOTE_ALL), ANYTHING),
    "JSON Lines": (jsonl, st.text(st.characters(codec="utf-8"))),
    "fastText": (fasttext, texts([*PLAIN, '"', "\t"]).filter(lambda text: not text.startswith(", "))),
    "xlsx": (xlsx, texts([*PLAIN, '"', "\t", "\n", "="])),
    "Parquet": (parquet, ANYTHING),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("reader") / "corpus"


def pairs(*batches):
    return [
        ("|".join(labels), text) for batch in batches for labels, text in zip(batch.labels, batch.texts, strict=True)
    ]


@pytest.mark.parametrize("name", FORMATS)
@seeded(40)
@given(data=st.data(), packed=st.booleans())
def test_every_format_round_trips(path, name, data, packed):
    write, cells = FORMATS[name]
    rows = data.draw(corpora(cells))
    path.write_bytes(gzip.compress(write(rows)) if packed else write(rows))
    assert pairs(read_corpus(path)) == rows
    assert [text for batch in stream_texts(path, ReadOptions()) for text in batch["text"]] == [text for _, text in rows]


@pytest.mark.parametrize(("language", "encoding"), ENCODINGS)
@seeded(10)
@given(data=st.data())
def test_every_encoding_round_trips(path, language, encoding, data):
    rows = data.draw(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(SENTENCES[language])), min_size=1))
    path.write_bytes(unquoted(rows).decode().encode(encoding))
    assert pairs(read_corpus(path)) == rows


@seeded(200)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\n\ufeff")) | texts([*"a日\0"])))
def test_valid_utf8_lines_come_back(path, lines):
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    assert [line for batch in read_lines(path) for line in batch] == lines


TOKENS = [
    *'\t\n\r",;|{}[]: a1日\0',
    "label",
    "text",
    "title",
    "id",
    "sep=",
    "__label__",
    '{"text":',
    "\ufeff",
]
WHOLE_FILES = [write([("a", "一"), ("b", '"二"\n')]) for write, _ in FORMATS.values()]


@st.composite
def damaged_files(draw):
    content = draw(st.sampled_from([*WHOLE_FILES, gzip.compress(WHOLE_FILES[0])]))
    at, lost = draw(st.integers(0, 999)) * len(content) // 1000, draw(st.integers(0, 4))
    return content[:at] + draw(st.binary(max_size=4)) + content[at + lost :]


@seeded(600)
@given(
    content=st.binary() | st.lists(st.sampled_from(TOKENS), max_size=40).map("".join).map(str.encode) | damaged_files(),
    options=st.sampled_from([ReadOptions(), ReadOptions("2", ("1",)), ReadOptions(time_column="1")]),
)
def test_any_bytes_give_a_corpus_or_a_message(path, content, options):
    path.write_bytes(content)
    with suppress(GlyphError):
        corpus = read_corpus(path, options)
        assert len(corpus.texts) == len(corpus.labels)
        assert all(all(row) for row in corpus.labels)
    with suppress(GlyphError):
        list(stream_texts(path, options))
    with suppress(GlyphError):
        list(read_lines(path))
