"""TSV and CSV, quoted or not.

Most TSV is unquoted, and a text there may begin with `"`; spreadsheets quote theirs. A wrong guess
merges rows, so the file's quotation marks are weighed in a pass of their own before any row is read.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from statistics import mode
from typing import NamedTuple

from glyphcli.console import note
from glyphcli.corpus.files.grid import MAX_COLUMNS, Grid, Record, take_sample
from glyphcli.corpus.files.header import named_header
from glyphcli.corpus.files.source import MAX_DOCUMENT_CHARACTERS, Source

DELIMITERS = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_EXCEL_HINT = re.compile(r'"?sep=([^\w\s"]|\t)"?[\s,;]*', re.IGNORECASE)
_SNIFFED_CHARACTERS = 200_000
_QUOTED_ROWS_WEIGHED = 2_000
_ROWS_THAT_END_A_QUOTE = 1_000

# A row's first line number, its lines, and its cells, which are None where the quoting is broken.
_Parsed = tuple[int, list[str], list[str] | None]


class _PlainRows(NamedTuple):
    """What the rows with no quotation mark look like: their usual width, and each (column, value)."""

    width: int
    cells: set[tuple[int, str]]


def read_delimited(source: Source, given: str | None, trained: str | None, known: Collection[str]) -> Grid:
    """The delimiter is the `given` one; else the one that a model was `trained` with, if the file has it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
    sample = take_sample(enumerate(([line] for line in source.lines()), 1))
    head = [line[:_SNIFFED_CHARACTERS] for _, (line,) in sample] or [""]
    hint = _EXCEL_HINT.fullmatch(head[0])
    delimiter = (
        given
        or (hint and hint[1])
        or (trained if trained and trained in head[0] else _choose_delimiter(source.name, head, known))
    )
    # The rules of CSV are for single characters.
    can_quote = len(delimiter) == 1
    delimiter += " " * (can_quote and _is_spaced(head[bool(hint) :], delimiter))
    quoted = can_quote and _is_quoted(source.name, head, source.lines(), delimiter)
    records = (_quoted_records if quoted else _plain_records)(source.lines(), delimiter)
    kind = f"{DELIMITERS.get(delimiter[0], f'cells between {delimiter!r}')}, {'quoted' if quoted else 'unquoted'}"
    return Grid(source.name, kind, islice(records, bool(hint), None), delimiter=delimiter, is_unquoted=not quoted)


def _choose_delimiter(name: str, head: list[str], known: Collection[str]) -> str:
    def fitness(delimiter: str) -> tuple[int, bool, float]:
        records = list(_quoted_records(head, delimiter))
        header = named_header(records, known)
        widths = Counter(len(cells) for _, cells in records if cells)
        split = widths.total() - widths[1]
        if header and len(header[1]) > 1:
            return 2, delimiter == "\t", len(header[1])
        if header or delimiter == "|" or 2 * split <= widths.total():
            return 0, delimiter == usual, 0
        return 1, delimiter == "\t", max(count for width, count in widths.items() if width > 1)

    usual = "," if ".csv" in name.lower() else "\t"
    return max(DELIMITERS, key=fitness)


def _is_spaced(head: list[str], delimiter: str) -> bool:
    """Whether the rows are typed as `label, text`."""
    rows, spaced = [line for line in head if delimiter in line], delimiter + " "
    if delimiter.isspace() or not rows or rows[0].count(delimiter) != rows[0].count(spaced):
        return False
    return all(line.startswith(spaced, line.index(delimiter)) for line in rows)


def _is_quoted(name: str, head: list[str], lines: Iterable[str], delimiter: str) -> bool:
    plain_lines = [line for line in head if line and '"' not in line]
    plain = _PlainRows(
        width=mode([line.count(delimiter) + 1 for line in plain_lines if delimiter in line] or [0]),
        cells={cell for line in plain_lines for cell in enumerate(line.split(delimiter, 10))},
    )
    signs: Counter[str] = Counter()
    number = doubtful_line = 0
    for number, raw, cells in islice(_parse(lines, delimiter, only_quotes=True), _QUOTED_ROWS_WEIGHED):
        signs[sign := _sign(raw, cells, delimiter, plain)] += 1
        doubtful_line = doubtful_line or number * (sign == "two readings")
    against = signs["literal"] + signs["two readings"]
    if 2 * (signs.total() - against) > max(number, len(head)):
        quoted = True
    elif delimiter != "\t":
        quoted = signs["needed"] > 0 or signs["needless"] > against
    else:
        # Excel quotes every cell that has a comma, even in TSV.
        by_excel = signs["comma"] > 0 and not against and not any("," in line for line in plain_lines)
        quoted = signs["needed"] > signs["literal"] or by_excel
    if doubtful_line and (quoted or not signs["literal"]):
        reading = "one text" if quoted else "separate rows"
        note(
            f"{name}, line {doubtful_line}: a quotation mark closes on a later line that looks like a row; "
            f"read as {reading}. If that is wrong, save the file as .xlsx or JSON Lines."
        )
    return quoted


def _sign(raw: list[str], cells: list[str] | None, delimiter: str, plain: _PlainRows) -> str:
    """What one row's quotation marks say about the program that wrote them."""
    whole = "\n".join(raw)
    if cells is None or any('"' in cell and '"' + cell.replace('"', '""') + '"' not in whole for cell in cells):
        return "literal"
    if len(raw) == 1 and len(cells) < plain.width == whole.count(delimiter) + 1:
        return "literal"
    if len(raw) > 1 and all(line.count(delimiter) >= max(len(cells) - 1, 1) for line in raw if line):
        # Commas are common in prose, so a line of CSV looks like a row only if it also repeats a label.
        last = set(enumerate(raw[-1].split(delimiter, 10)))
        if delimiter == "\t" or last & plain.cells or last & set(enumerate(cells)):
            return "two readings"
    content = "".join(cells)
    if any(mark in content for mark in ('"', "\n", "\r", delimiter[0])):
        return "needed"
    return "comma" if delimiter == "\t" and "," in "".join(whole.split('"')[1::2]) else "needless"


def _split(line: str, delimiter: str) -> list[str]:
    return line.split(delimiter, MAX_COLUMNS) if line else []


def _plain_records(lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    return enumerate((_split(line, delimiter) for line in lines), 1)


def _quoted_records(lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    for number, raw, cells in _parse(lines, delimiter):
        yield number, _split(raw[0], delimiter) if cells is None else cells


def _parse(lines: Iterable[str], delimiter: str, *, only_quotes: bool = False) -> Iterator[_Parsed]:
    """Rows by the rules of CSV. Where those fail, each line is a row, so a stray `"` swallows nothing."""
    numbered = enumerate(lines, 1)
    dialect = csv.reader((), delimiter=delimiter[0], skipinitialspace=len(delimiter) > 1, strict=True).dialect

    def continuation(raw: list[str]) -> Iterator[str]:
        for _, line in numbered:
            raw.append(line)
            # An unclosed quotation mark need not hold the rest of a large TSV in memory.
            if len(raw) == _ROWS_THAT_END_A_QUOTE and delimiter == "\t" and all("\t" in row for row in raw):
                return
            yield line + "\n"

    for number, line in numbered:
        while '"' in line:
            raw = [line]
            try:
                cells = next(csv.reader(chain([line + "\n"], continuation(raw)), dialect))
            except csv.Error:
                # The line where it went wrong may itself start a quoted row.
                line = raw.pop() if len(raw) > 1 else ""
                for at, skipped in enumerate(raw, number):
                    if '"' in skipped or not only_quotes:
                        yield at, [skipped], None if skipped else []
                if not line:
                    break
                number += len(raw)
            else:
                yield number, raw, cells
                break
        else:
            if not only_quotes:
                yield number, [line], _split(line, delimiter)
