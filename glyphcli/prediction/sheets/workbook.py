"""An Excel workbook with its answers.

Only the one sheet, its table and its filter are edited, and every other part is copied as it is. Saving through
openpyxl would drop charts, pictures and the results of formulas.
"""

import io
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.xml.constants import ARC_WORKBOOK, MAX_ROW, XLSM

from glyphcli.console import warn
from glyphcli.corpus.files.grid import Grid
from glyphcli.errors import require
from glyphcli.outputs.guards import WORKBOOK_MARK
from glyphcli.prediction.sheets.answers import Answered
from glyphcli.prediction.sheets.sheet_xml import Sheet, escaped, with_filter_name

_LONGEST_CELL = 32_767
# At zlib's usual level, compressing a sheet takes as long as labelling it.
_COMPRESSION = 1


def with_columns(file: IO[bytes], grid: Grid, output: Path, added: Mapping[int, Sequence[Any]]) -> bytes:
    """`added` has each row's values by its number. The first are the header's, which is row 0 if there is none."""
    title, part = grid.sheet
    with ZipFile(file) as old, ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED) as new:
        _check_name(output, has_macros=XLSM.encode() in old.read("[Content_Types].xml"))
        if any(name.startswith("_xmlsignatures/") for name in old.namelist()):
            warn(f"The digital signature of {grid.name} does not hold for {output}.")
        sheet = Sheet(old.read(part).decode(), {name: old.read(name).decode() for name in _tables(old, part)})
        sheet.add_columns(added, grid.name)
        edited = sheet.tables | {part: sheet.xml}
        if sheet.filter_end and ARC_WORKBOOK in old.namelist():
            edited[ARC_WORKBOOK] = with_filter_name(old.read(ARC_WORKBOOK).decode(), title, sheet.filter_end)
        for name in dict.fromkeys(old.namelist()):
            if name in edited:
                new.writestr(name, edited[name], compresslevel=_COMPRESSION)
            else:
                with old.open(name) as source, new.open(name, "w") as target:
                    shutil.copyfileobj(source, target)
        new.comment = WORKBOOK_MARK
    return buffer.getvalue()


def new_workbook(header: list[str] | None, answers: Iterable[Answered], output: Path) -> bytes:
    _check_name(output, has_macros=False)
    rows: list[Sequence[Any]] = [header] if header else []
    rows += ([*cells, *answer] for _, cells, answer in answers)
    require(len(rows) <= MAX_ROW, f"A sheet holds at most {MAX_ROW:,} rows. Give -o a .csv.")
    # openpyxl cuts a longer one without a word, and counts its escapes.
    is_short = all(len(escaped(value)) <= _LONGEST_CELL for row in rows for value in row if isinstance(value, str))
    require(is_short, f"A sheet's cell holds at most {_LONGEST_CELL:,} characters. Give -o a .csv.")
    book, buffer = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("Sheet1")

    def as_text(value: str) -> WriteOnlyCell:
        cell = WriteOnlyCell(sheet, escaped(value))
        cell.data_type = "s"  # or one that begins with = would be a formula
        return cell

    for row in rows:
        sheet.append([(as_text(value) if value else None) if isinstance(value, str) else value for value in row])
    book.save(buffer)
    with ZipFile(buffer, "a") as archive:
        archive.comment = WORKBOOK_MARK
    return buffer.getvalue()


def _check_name(output: Path, *, has_macros: bool) -> None:
    suffix = ".xlsm" if has_macros else ".xlsx"
    require(output.suffix.lower() == suffix, f"Excel opens this workbook only as {suffix}. Give -o such a name.")


def _tables(archive: ZipFile, sheet: str) -> list[str]:
    links = get_dependents(archive, path) if (path := get_rels_path(sheet)) in archive.namelist() else []
    return [link.target for link in links if link.Type.endswith("/table")]
