"""A module for each file format, and here the one decision of which a file is, or whether it is plain text."""

import re
from itertools import islice
from pathlib import Path

from glyphcli.corpus.files.formats.delimited import DELIMITERS, read_delimited
from glyphcli.corpus.files.formats.fasttext import LABEL_PREFIX, read_fasttext
from glyphcli.corpus.files.formats.jsonl import COMMENT_MARKS, read_json
from glyphcli.corpus.files.formats.parquet import read_parquet
from glyphcli.corpus.files.formats.workbook import read_workbook
from glyphcli.corpus.files.grid import Grid
from glyphcli.corpus.files.header import fold, known_names
from glyphcli.corpus.files.source import Source
from glyphcli.corpus.options import Precedent, ReadOptions
from glyphcli.errors import require
from glyphcli.outputs.guards import ZIP_START

TABLE_NAME = re.compile(r"\.(tsv|tab|csv|jsonl?|ndjson|parquet|pq|xls[xm]?|ods)(\.gz)?$", re.IGNORECASE)
_JSON_START = re.compile(r'(\[\s*)?\{\s*("[^"\t]*"\s*:|$)|\[\s*$')


def is_embedded(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".npz"


def format_of(source: Source) -> str:
    """By content, since extensions are often wrong. Plain text counts as `delimited`."""
    if source.start().startswith(ZIP_START):
        return "workbook"
    media = source.beginning.media_type
    require(not media or "parquet" in media, f"{source.name} is not text but {media}. Save it as TSV, CSV or .xlsx.")
    head = [line.strip() for line in source.beginning.lines[:5] if not line.lstrip().startswith(COMMENT_MARKS)]
    if any(map(_JSON_START.match, head if "json" in Path(source.name).name.lower() else head[:1])):
        return "JSON"
    return "Parquet" if media else "fastText" if "".join(head).startswith(LABEL_PREFIX) else "delimited"


def is_said_to_be_table(name: str, options: ReadOptions) -> bool:
    asked = options.text_columns or options.label_column or options.id_column or options.delimiter or options.header
    return bool(asked or TABLE_NAME.search(name))


def looks_like_table(source: Source, options: ReadOptions, precedent: Precedent) -> bool:
    """A pipe is judged by its first line, which may be all that is sent before an answer is awaited."""
    lines, known = source.beginning.lines or [""], known_names(options, precedent)
    if (kind := format_of(source)) != "delimited":
        return kind != "JSON" or len(lines[0]) > 1_000 or lines[0].endswith(tuple("{}[],"))
    own, trained = {*precedent.options.text_columns}, precedent.options.delimiter or ""
    if lines[0].strip('"') in own and not lines[0].isdecimal():  # with nothing below it, a lone name is a text
        source.keep()
        return len(list(islice(source.lines(), 2))) > 1
    for delimiter in (each for each in [trained, *DELIMITERS] if each):
        first = {cell.strip('"') for cell in lines[0].split(delimiter, 500) if len(cell) < 200 and not cell.isdecimal()}
        is_header = len({*map(fold, first)} & known) > (delimiter != "\t") or first & {*own, "text", "本文"}
        if delimiter in lines[0] and (is_header or len(delimiter) > 1):
            return True
        rows = [line.split(delimiter) for line in lines if delimiter in line]
        if not source.is_pipe and len(rows) > max(0.8 * len(lines), 3) and _has_labels(rows, precedent.classes):
            return True
    return False


def _has_labels(rows: list[list[str]], classes: tuple[str, ...]) -> bool:
    """A column of a model's classes or, with no model, cells that repeat at one end."""
    if classes:
        return any(2 * len({*cells} & {*classes}) > len({*cells}) for cells in zip(*rows, strict=False))
    return any(0 < 2 * len({row[at] for row in rows} - {""}) <= len({*map(tuple, rows)}) for at in (0, -1))


def read_grid(source: Source, options: ReadOptions, precedent: Precedent) -> Grid:
    kind, known = format_of(source), known_names(options, precedent)
    if kind == "JSON":
        return read_json(source, known)
    source.keep()
    if kind == "delimited":
        return read_delimited(source, options.delimiter, precedent.options.delimiter, known)
    if kind == "fastText":
        return read_fasttext(source.name, source.lines())
    return read_parquet(source.name, [source.file]) if kind == "Parquet" else read_workbook(source, known)
