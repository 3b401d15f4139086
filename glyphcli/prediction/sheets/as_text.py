"""A table with its answers as CSV, TSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TypeVar

from glyphcli.console import note
from glyphcli.corpus.files.grid import Grid
from glyphcli.prediction.sheets.answers import Answer, Answered
from glyphcli.tables import BYTE_ORDER_MARK, inert

T = TypeVar("T")

_ROWS_AT_ONCE = 2_000


def delimited(header: list[str] | None, answers: Iterable[Answered], form: str, source: Grid) -> Iterator[str]:
    """Cells are quoted as Excel quotes them, but for TSV whose `source` had no quoting. Semicolons stay semicolons."""
    rows = chain([header] if header else [], ([*cells, *map(_spelt, answer)] for _, cells, answer in answers))
    delimiter, guarded = "\t" if form == "tsv" else ";" if source.delimiter == ";" else ",", 0
    is_bare = form == "tsv" and source.is_unquoted
    yield BYTE_ORDER_MARK * (form == "csv")
    for some in _in_chunks(rows):
        buffer, safe = io.StringIO(), [list(map(inert, row)) for row in some] if form == "csv" else some
        guarded += sum(map(str.__ne__, chain(*some), chain(*safe)))
        writer = csv.writer(buffer, delimiter=delimiter)
        for row in safe:
            if is_bare and not any("\t" in cell or "\n" in cell for cell in row):
                buffer.write("\t".join(row) + "\n")
            else:
                writer.writerow(row)
        yield buffer.getvalue()
    if guarded:
        note(f"Cells that a spreadsheet would run as a formula now begin with an apostrophe: {guarded:,}.")


def json_lines(keys: list[str], answers: Iterable[Answered]) -> Iterator[str]:
    lines = (f"{{{_members(keys, [*cells, *answer])}}}\n" for _, cells, answer in answers)
    return map("".join, _in_chunks(lines))


def json_lines_with(lines: Iterable[str], names: list[str], answers: Mapping[int, Answer]) -> Iterator[str]:
    """Each line keeps its own spelling, so that no number or nested value changes."""

    def extended(number: int, line: str) -> str:
        if number not in answers:
            return f"{line}\n"
        opening = line.rstrip().removesuffix("}").rstrip()
        return f"{opening}{', ' * (opening.strip() != '{')}{_members(names, answers[number])}}}\n"

    return map("".join, _in_chunks(extended(*pair) for pair in enumerate(lines, 1)))


def _members(keys: list[str], values: Sequence[object]) -> str:
    return json.dumps(dict(zip(keys, values, strict=True)), ensure_ascii=False)[1:-1]


def _spelt(value: object) -> str:
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)


def _in_chunks(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, _ROWS_AT_ONCE)), [])
