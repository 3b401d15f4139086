"""Excel workbooks: the first sheet with a header, each cell as it is shown."""

import re
import warnings
import zipfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, pairwise
from typing import Any

from glyphcli.corpus.files.grid import WHAT_A_CORPUS_IS, Grid, Record, as_cell
from glyphcli.corpus.files.header import evident_header, named_header
from glyphcli.corpus.files.source import Source, check_size
from glyphcli.errors import GlyphError, require

_EXCEL_ROWS = 2**20
# Real sheets shrink about tenfold, and openpyxl holds all of a workbook's strings in memory.
_MAX_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 2**27
_ZERO_PADDED = re.compile("00+")
# What openpyxl lacks: Excel's built-in date formats for East Asia, its escapes, and merged cells in a streamed sheet.
_CJK_DATE_FORMATS = {*range(27, 37), *range(50, 59)}
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F)_")
_COLUMN = r"(?P<column>[A-Z]+)\d+:(?P=column)(?P<last>\d+)|\w*\[[^@#\]]+\]"
_TOTAL = re.compile(rf"=(?:SUM|COUNTA?|AVERAGE|SUBTOTAL)\((?:\d+, ?)?(?:{_COLUMN})\)")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')


def read_workbook(source: Source, known: Collection[str]) -> Grid:
    with _explained(source.name):
        _check_unpacked_size(source)
        sheets = [sheet for sheet in _load(source).worksheets if sheet.sheet_state == "visible"]
    grids = [_grid(source, sheet) for sheet in sheets]
    filled = [grid for grid in grids if grid.sample]
    require(filled, f"{source.name} is empty. {WHAT_A_CORPUS_IS}")
    headed = chain(
        (grid for grid in filled if named_header(grid.sample, known)),
        (grid for grid in filled if evident_header(grid.sample)),
    )
    chosen = next(headed, filled[0])
    chosen.passed_over["other sheet"] = len(filled) - 1
    return chosen


def _grid(source: Source, sheet: Any) -> Grid:
    passed_over, title = Counter[str](), f"Excel workbook, sheet '{sheet.title}'"
    place = sheet.title, sheet._worksheet_path
    records = _with_empty_rows(_without_totals(_filled_rows(source, sheet), passed_over))
    return Grid(source.name, title, records, unit="row", passed_over=passed_over, kind="xlsx", sheet=place)


def _check_unpacked_size(source: Source) -> None:
    with zipfile.ZipFile(source.file) as archive:
        parts = archive.infolist()
    size, packed = sum(part.file_size for part in parts), sum(part.compress_size for part in parts)
    check_size(source.name, size, 0)
    require(
        size <= max(_ALWAYS_ALLOWED_BYTES, _MAX_EXPANSION * packed),
        f"{source.name} unpacks to {size:,} bytes, past the limit of {_MAX_EXPANSION} times its size. "
        "Save its rows as TSV or CSV.",
    )


def _load(source: Source, *, results: bool = False) -> Any:
    from openpyxl import load_workbook

    # Said while rows are read: of what saving would lose, and of a date that Excel too shows as an error.
    warnings.filterwarnings("ignore", ".* (extension is not supported|is marked as a date)", module="openpyxl")
    with warnings.catch_warnings(action="ignore"):
        return load_workbook(source.file, read_only=True, data_only=results)


def _rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    # Some programs record a wrong size, and openpyxl would stop there.
    sheet.reset_dimensions()
    return enumerate(islice(sheet.iter_rows(), _EXCEL_ROWS), 1)


def _filled_rows(source: Source, sheet: Any) -> Iterator[tuple[Record, bool]]:
    """Each with whether it sums up a column above it."""
    results = None
    with _explained(source.name):
        merged, covering = _merged(sheet), dict[int, tuple[int, str]]()
        for number, row in _rows(sheet):
            sums_up = False
            if formulas := [cell for cell in row if cell.data_type == "f"]:
                sums_up = any(map(_sums_up, formulas))
                # A formula with no saved result is a text that began with "=".
                results = results or _rows(_load(source, results=True)[sheet.title])
                saved = next(cells for at, cells in results if at == number)
                row = [
                    typed if result.value is None and result.data_type == "n" else result
                    for typed, result in zip(row, saved, strict=True)
                ]
            cells = [_shown(cell) for cell in row]
            if any(cells):
                covering |= {at: (last, "".join(cells[at : at + 1])) for at, last in merged.get(number, ())}
                for at, (last, cell) in covering.items():
                    if number <= last:
                        cells[at : at + 1] = [*[""] * (at - len(cells)), cell]
                yield (number, cells), sums_up


def _sums_up(cell: Any) -> bool:
    found = _TOTAL.fullmatch(str(cell.value).replace("$", ""))
    if not found or not found["column"]:
        return bool(found)
    return found["column"] == cell.column_letter and int(found["last"]) < cell.row


def _without_totals(rows: Iterator[tuple[Record, bool]], passed_over: Counter[str]) -> Iterator[Record]:
    """Where a neighbouring row sums up too, that is a running count, and the rows are data."""
    before = False
    for (record, sums_up), (_, after) in pairwise(chain(rows, [((0, []), False)])):
        if sums_up and not (before or after):
            passed_over["totals row"] += 1
        else:
            yield record
        before = sums_up


def _with_empty_rows(records: Iterator[Record]) -> Iterator[Record]:
    """Formatted but empty rows below the last filled one are no part of the table."""
    last = 0
    for number, cells in records:
        yield from ((empty, [""]) for empty in range(last + 1, number))
        yield number, cells
        last = number


def _merged(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By the first row of merged cells, their first column and last row. Across, they are a title and not repeated."""
    from openpyxl.utils import column_index_from_string

    merged = defaultdict(list)
    with sheet._get_source() as xml:
        for column, first, last in _MERGED.findall(xml.read()):
            merged[int(first)].append((column_index_from_string(column.decode()) - 1, int(last)))
    return merged


def _shown(cell: Any) -> str:
    text = "" if cell.data_type == "e" else as_cell(cell.value)
    if cell.data_type == "n" and text and cell.style_array.numFmtId in _CJK_DATE_FORMATS:
        from openpyxl.utils.datetime import from_excel

        with suppress(OverflowError, ValueError):  # such as a telephone number in a column of dates
            return str(from_excel(cell.value, cell.parent.parent.epoch))
    if cell.data_type == "n" and text and _ZERO_PADDED.fullmatch(cell.number_format):
        return text.zfill(len(cell.number_format))
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text).replace("\r\n", "\n")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except GlyphError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML layers raise.
        raise GlyphError(
            f"{name} is a zip file but no readable .xlsx workbook ({error}). Unzip it, or save it again as .xlsx."
        ) from error
