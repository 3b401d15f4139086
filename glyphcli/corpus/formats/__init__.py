"""A module for each file format. The content decides which is used, since extensions are often wrong."""

from collections.abc import Iterator
from itertools import chain

from glyphcli.corpus.formats.delimited import read_delimited
from glyphcli.corpus.formats.fasttext import LABEL_PREFIX, read_fasttext
from glyphcli.corpus.formats.jsonl import JSON_START, read_json
from glyphcli.corpus.formats.parquet import read_parquet
from glyphcli.corpus.formats.table import Table
from glyphcli.corpus.formats.workbook import read_workbook
from glyphcli.corpus.options import ReadOptions
from glyphcli.corpus.source import Source
from glyphcli.errors import require

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\x1f\x8b": "gzipped twice",
    b"SQLite format 3\0": "an SQLite database",
}


def read_table(source: Source, options: ReadOptions) -> Table:
    start = next(source.chunks(), b"")
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(source, options)
    if start.startswith(b"PAR1\x15"):
        return read_parquet(source)
    for magic, kind in _UNREADABLE.items():
        require(not start.startswith(magic), f"{source.name} is {kind}. Save its rows as TSV, CSV or .xlsx.")
    # Excel for Mac ends rows with a bare CR, and may still put LF inside a cell.
    newline = "\r" if start.count(b"\r") > 2 * start.count(b"\n") + 1 or _only_cr(start) else "\n"

    def lines() -> Iterator[str]:
        return chain.from_iterable(source.line_batches(newline))

    first = next(filter(str.strip, lines()), "").lstrip()
    require(first, f"{source.name} is empty. A corpus has a label and a text in each row.")
    if JSON_START.match(first):
        return read_json(source.name, lines(), is_array=first.startswith("["))
    if first.startswith(LABEL_PREFIX):
        return read_fasttext(source.name, lines())
    return read_delimited(source.name, lines, options)


def _only_cr(start: bytes) -> bool:
    return b"\r" in start and b"\n" not in start
