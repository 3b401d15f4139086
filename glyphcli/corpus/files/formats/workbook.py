"""Excel workbooks: the first sheet with a header, each cell as it is shown."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from glyphcli.corpus.files.columns import find_named_header
from glyphcli.corpus.files.grid import WHAT_A_CORPUS_IS, Grid, Record, as_cell
from glyphcli.corpus.files.source import Source, check_size
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError, require

_EXCEL_ROWS = 2**20
# Real sheets shrink about tenfold, and openpyxl holds all of a workbook's strings in memory.
_MAX_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 2**27
_ZERO_PADDED = re.compile("00+")


def read_workbook(source: Source, options: ReadOptions) -> Grid:
    with _explained(source.name):
        _check_unpacked_size(source)
        sheets = [sheet for sheet in _load(source).worksheets if sheet.sheet_state == "visible"]
    grids = [
        Grid(source.name, f"Excel workbook, sheet '{sheet.title}'", _records(source, sheet), unit="row")
        for sheet in sheets
    ]
    filled = [grid for grid in grids if grid.sample]
    require(filled, f"{source.name} is empty. {WHAT_A_CORPUS_IS}")
    chosen = next((grid for grid in filled if find_named_header(grid.sample, options)), filled[0])
    chosen.passed_over["other sheet"] = len(filled) - 1
    return chosen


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

    with warnings.catch_warnings(action="ignore"):
        return load_workbook(source.file, read_only=True, data_only=results)


def _rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    # Some programs record a wrong size, and openpyxl would stop there.
    sheet.reset_dimensions()
    return enumerate(islice(sheet.iter_rows(), _EXCEL_ROWS), 1)


def _records(source: Source, sheet: Any) -> Iterator[Record]:
    results, last_filled = None, 0
    with _explained(source.name):
        for number, row in _rows(sheet):
            if any(cell.data_type == "f" for cell in row):
                # A formula with no saved result is a text that began with "=".
                results = results or _rows(_load(source, results=True)[sheet.title])
                saved = next(cells for at, cells in results if at == number)
                row = [
                    typed if result.value is None and result.data_type == "n" else result
                    for typed, result in zip(row, saved, strict=True)
                ]
            cells = [_shown(cell) for cell in row]
            # Formatted but empty rows below the last filled one are no part of the table.
            if any(cells):
                yield from ((empty, [""]) for empty in range(last_filled + 1, number))
                yield number, cells
                last_filled = number


def _shown(cell: Any) -> str:
    text = as_cell(cell.value)
    if cell.data_type == "n" and text and _ZERO_PADDED.fullmatch(cell.number_format):
        return text.zfill(len(cell.number_format))
    return text.replace("_x000D_\n", "\n")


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
