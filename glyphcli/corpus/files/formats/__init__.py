"""A module for each file format. The content decides which is used, since extensions are often wrong."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from glyphcli.corpus.files.formats.delimited import read_delimited
from glyphcli.corpus.files.formats.fasttext import LABEL_PREFIX, read_fasttext
from glyphcli.corpus.files.formats.jsonl import COMMENT_MARKS, JSON_START, read_json
from glyphcli.corpus.files.formats.parquet import read_parquet
from glyphcli.corpus.files.formats.workbook import read_workbook
from glyphcli.corpus.files.grid import WHAT_A_CORPUS_IS, Grid
from glyphcli.corpus.files.source import Source
from glyphcli.corpus.options import ReadOptions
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


def read_grid(source: Source, options: ReadOptions) -> Grid:
    start = next(source.chunks(), b"")
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(source, options)
    if start.startswith(b"PAR1\x15"):
        return read_parquet(source)
    for magic, kind in _UNREADABLE.items():
        require(not start.startswith(magic), f"{source.name} is {kind}. Save its rows as TSV, CSV or .xlsx.")
    newline = source.newline()

    def lines() -> Iterator[str]:
        return chain.from_iterable(source.line_batches(newline))

    filled = (line.lstrip() for line in lines() if line.strip())
    head = [line[:1000] for line in islice(filled, 5)]
    require(head, f"{source.name} is empty. {WHAT_A_CORPUS_IS}")
    first = next((line for line in head if not line.startswith(COMMENT_MARKS)), "")
    if JSON_START.match(first) or ("json" in Path(source.name).name.lower() and any(map(JSON_START.match, head))):
        return read_json(source.name, lines(), is_array=first.startswith("["))
    if first.startswith(LABEL_PREFIX):
        return read_fasttext(source.name, lines())
    return read_delimited(source.name, lines, options)
