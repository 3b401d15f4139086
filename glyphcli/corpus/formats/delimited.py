"""TSV and CSV, quoted or not.

Most TSV is unquoted, and a text there may begin with `"`; spreadsheets quote theirs. A wrong guess
merges rows, so the file's quotation marks are weighed in a pass of their own before any row is read.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from glyphcli.console import note
from glyphcli.corpus.columns import find_named_header
from glyphcli.corpus.formats.table import Record, Table, take_sample
from glyphcli.corpus.options import ReadOptions
from glyphcli.corpus.source import MAX_DOCUMENT_CHARACTERS
from glyphcli.errors import GlyphError

_FORMATS = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_EXCEL_HINT = re.compile(r'"?sep=([^\w\s"]|\t)"?[\s,;]*', re.IGNORECASE)
_QUOTED_ROWS_WEIGHED = 2_000

# A row's first line number, its lines, and its cells, which are None where the quoting is broken.
_Parsed = tuple[int, list[str], list[str] | None]


def read_delimited(name: str, lines: Callable[[], Iterator[str]], options: ReadOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
    head = [cells[0] for _, cells in take_sample(enumerate(([line] for line in lines()), 1))]
    hint = _EXCEL_HINT.fullmatch(head[0])
    delimiter = hint[1] if hint else _choose_delimiter(name, head, options)
    quoted = _is_quoted(name, head, lines(), delimiter)
    records = (_quoted_records if quoted else _plain_records)(lines(), delimiter)
    kind = f"{_FORMATS.get(delimiter, 'CSV')}, {'quoted' if quoted else 'unquoted'}"
    return Table(name, kind, islice(records, bool(hint), None), delimiter=delimiter)


def _choose_delimiter(name: str, head: list[str], options: ReadOptions) -> str:
    def fitness(delimiter: str) -> tuple[int, bool, float]:
        records = list(_quoted_records(head, delimiter))
        header = find_named_header(records, options)
        widths = Counter(len(cells) for _, cells in records if cells)
        split = widths.total() - widths[1]
        if header and len(header[1]) > 1:
            return 2, delimiter == "\t", len(header[1])
        if header or delimiter == "|" or 2 * split <= widths.total():
            return 0, delimiter == usual, 0
        return 1, delimiter == "\t", max(count for width, count in widths.items() if width > 1)

    usual = "," if ".csv" in name.lower() else "\t"
    return max(_FORMATS, key=fitness)


def _is_quoted(name: str, head: list[str], lines: Iterable[str], delimiter: str) -> bool:
    known_cells = {cell for line in head if '"' not in line for cell in enumerate(line.split(delimiter))}
    signs: Counter[str] = Counter()
    first_seen: dict[str, int] = {}
    number = 0
    for number, raw, cells in islice(_parse(lines, delimiter, only_quotes=True), _QUOTED_ROWS_WEIGHED):
        sign = _sign(raw, cells, delimiter, known_cells)
        signs[sign] += 1
        first_seen.setdefault(sign, number)
    habitual = 2 * signs.total() > max(number, len(head)) and signs["needless"] > signs["literal"]
    if signs["needed"] > signs["literal"] or habitual:
        return True
    if signs["two readings"] and not signs["literal"]:
        place = f"{name}, line {first_seen['two readings']}"
        if signs["needed"] or signs["comma"]:
            raise GlyphError(
                f"{place}: a quotation mark may or may not join several lines. Save the file as .xlsx."
            )
        note(
            f"{place}: a quotation mark closes on a later line that looks like a row, so they are kept apart."
        )
    if signs["literal"] or signs["two readings"]:
        return delimiter != "\t" and signs["needed"] > 0 and not signs["two readings"]
    return signs["needless" if delimiter != "\t" else "comma"] > 0


def _sign(raw: list[str], cells: list[str] | None, delimiter: str, known_cells: set[tuple[int, str]]) -> str:
    """What one row's quotation marks say about the program that wrote them."""
    whole = "\n".join(raw)
    if cells is None or any(
        '"' in cell and '"' + cell.replace('"', '""') + '"' not in whole for cell in cells
    ):
        return "literal"
    if len(raw) > 1 and all(line.count(delimiter) >= max(len(cells) - 1, 1) for line in raw if line):
        # Commas are common in prose, so a line of CSV looks like a row only if it also repeats a label.
        last = set(enumerate(raw[-1].split(delimiter)))
        if delimiter == "\t" or last & known_cells or last & set(enumerate(cells)):
            return "two readings"
    content = "".join(cells)
    if '"' in content or "\n" in content or "\r" in content or delimiter in content:
        return "needed"
    # Excel quotes a cell with a comma even in TSV.
    return "comma" if whole.count(",") > "".join(whole.split('"')[::2]).count(",") else "needless"


def _plain_records(lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    return enumerate((line.split(delimiter) if line else [] for line in lines), 1)


def _quoted_records(lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    for number, raw, cells in _parse(lines, delimiter):
        yield number, raw[0].split(delimiter) if cells is None else cells


def _parse(lines: Iterable[str], delimiter: str, *, only_quotes: bool = False) -> Iterator[_Parsed]:
    """Rows by the rules of CSV. Where those fail, each line is a row, so a stray `"` swallows nothing."""
    numbered = enumerate(lines, 1)
    dialect = csv.reader((), delimiter=delimiter, strict=True).dialect

    def continuation(raw: list[str]) -> Iterator[str]:
        for _, line in numbered:
            raw.append(line)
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
                yield number, [line], line.split(delimiter) if line else []
