"""Adding columns to a sheet's XML, as text: an XML library would rename prefixes that Excel depends on."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import unescape
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from openpyxl.utils import column_index_from_string, get_column_letter, quote_sheetname, range_boundaries
from openpyxl.xml.constants import MAX_COLUMN

from glyphcli.console import warn
from glyphcli.errors import require

_WIDTH = 18
# What XML cannot hold, and what Excel would take for its own escape of that.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def escaped(text: str) -> str:
    return _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def with_filter_name(workbook: str, title: str, last: str) -> str:
    """A filter's range is also a hidden name, and LibreOffice goes by that."""

    def widened(name: re.Match[str]) -> str:
        sheet = unescape(name["content"] or "").rpartition("!")[0]
        is_own = _attribute(name, "name") == "_xlnm._FilterDatabase" and sheet in (title, quote_sheetname(title))
        return re.sub(r":\$[A-Z]+(?=\$\d+<)", f":${last}", name[0]) if is_own else name[0]

    return _element("definedName").sub(widened, workbook)


class Sheet:
    """`tables` are the XML of the sheet's tables, by their names in the archive."""

    def __init__(self, xml: str, tables: dict[str, str]) -> None:
        self.xml, self.tables, self._prefix = xml, tables, _prefix_of(xml, "sheetData")
        self._row, self._cell = _element("row"), _element("c")
        # The last column of its filter, once that has been widened.
        self.filter_end = ""

    def add_columns(self, added: Mapping[int, Sequence[Any]], name: str) -> None:
        """They go right of all that is in use from the header down."""
        header, names = next(iter(added.items()))
        used = self._last_used_column(min(filter(None, added), default=1))
        last = used + len(names)
        require(last <= MAX_COLUMN, f"{name} has no room for {len(names)} more columns. Remove some.")
        self._edit_rows(lambda number, cells: self._with_cells(number, cells, used, added.get(number), header))
        self.xml = _widened(self.xml, "dimension", last)
        self._set_widths(used + 1, last)
        # Sorting moves only the columns of a filter or a table, and would part the others from their rows.
        filters = _ranges(self.xml, "autoFilter")
        is_apart = not filters and f"<{self._prefix}autoFilter" in self.xml
        for _, top, right, _ in filters:
            if (top, right) == (header, used):
                self.xml, self.filter_end = _widened(self.xml, "autoFilter", last), get_column_letter(last)
            is_apart |= (top, right) != (header, used)
        for part, table in self.tables.items():
            ((_, top, right, _),) = _ranges(table, "table")
            can_grow = (top, right) == (header, used) and not re.search('queryTable|headerRowCount="0"', table)
            self.tables[part] = _with_table_columns(table, names, last) if can_grow else table
            is_apart |= not can_grow
        if is_apart:
            warn(f"The new columns lie outside a filter or table of {name}. Widen that before you sort by it.")

    def _last_used_column(self, top: int) -> int:
        ranges = [
            *_ranges(self.xml, "mergeCell"),
            *_ranges(self.xml, "f"),
            *(each for xml in self.tables.values() for each in _ranges(xml, "table")),
        ]
        last = max((right for _, _, right, bottom in ranges if bottom >= top), default=0)
        for number, row in self._rows():
            filled = (column for column, cell in self._cells(row["content"] or "") if cell["content"])
            last = max(last, *filled, 0) if number >= top else last
        return last

    def _rows(self) -> Iterator[tuple[int, re.Match[str]]]:
        number, start = 0, self.xml.index("sheetData")
        for row in self._row.finditer(self.xml, start, self.xml.rindex("sheetData")):
            number = int(_attribute(row, "r") or number + 1)
            yield number, row

    def _cells(self, content: str) -> Iterator[tuple[int, re.Match[str]]]:
        column = 0
        for cell in self._cell.finditer(content):
            letters = _attribute(cell, "r").rstrip("0123456789")
            column = column_index_from_string(letters) if letters else column + 1
            yield column, cell

    def _edit_rows(self, edited: Callable[[int, str], str | None]) -> None:
        pieces, done, tag = [], 0, f"{self._prefix}row"
        for number, row in self._rows():
            if (content := edited(number, row["content"] or "")) is not None:
                attributes = re.sub(r"""\sspans=["'][^"']*["']""", "", row["attributes"])
                pieces += [self.xml[done : row.start()], f"<{tag}{attributes}>{content}</{tag}>"]
                done = row.end()
        self.xml = "".join([*pieces, self.xml[done:]])

    def _with_cells(
        self, number: int, content: str, used: int, values: Sequence[Any] | None, header: int
    ) -> str | None:
        """Empty cells may stand in the way, for their formats. A new heading looks like the last one."""
        if not any(value is not None for value in values or ()):
            return None
        assert values
        cells = dict(self._cells(content))
        left, right = (
            max(filter(used.__ge__, cells), default=0),
            min(filter((used + len(values)).__lt__, cells), default=0),
        )
        style = _attribute(cells[left], "s") if number == header and left else ""
        new = (
            self._new_cell(f"{get_column_letter(at)}{number}", value, style)
            for at, value in enumerate(values, used + 1)
        )
        before, after = content[: cells[left].end()] if left else "", content[cells[right].start() :] if right else ""
        return before + "".join(new) + after

    def _new_cell(self, place: str, value: Any, style: str) -> str:
        """An inline string is never a formula or a number, whatever it looks like."""
        if value is None:
            return ""
        p, opening = self._prefix, f'r="{place}"' + f' s="{style}"' * bool(style)
        if isinstance(value, str):
            text = f'<{p}t xml:space="preserve">{escape(escaped(value))}</{p}t>'
            return f'<{p}c {opening} t="inlineStr"><{p}is>{text}</{p}is></{p}c>'
        return f'<{p}c {opening} t="{"b" if isinstance(value, bool) else "n"}"><{p}v>{value + 0}</{p}v></{p}c>'

    def _set_widths(self, first: int, last: int) -> None:
        """Unused columns are often hidden, as one range that must then be cut in two."""
        p, start = self._prefix, self.xml.index(f"<{self._prefix}sheetData")
        head, ranges = self.xml[:start], [(first, last, f' width="{_WIDTH}" customWidth="1"')]
        for old in _element("col").finditer(head):
            low, high = int(_attribute(old, "min")), int(_attribute(old, "max"))
            rest = re.sub(r"""\s(?:min|max)=["']\d+["']""", "", old["attributes"])
            ranges += [(a, b, rest) for a, b in ((low, min(high, first - 1)), (max(low, last + 1), high)) if a <= b]
        columns = "".join(f'<{p}col min="{low}" max="{high}"{rest}/>' for low, high, rest in sorted(ranges))
        self.xml = f"{_element('cols').sub('', head)}<{p}cols>{columns}</{p}cols>{self.xml[start:]}"


def _with_table_columns(table: str, names: Sequence[str], last: int) -> str:
    p, ids = (
        _prefix_of(table, "tableColumns"),
        [int(_attribute(old, "id")) for old in _element("tableColumn").finditer(table)],
    )
    new = "".join(f'<{p}tableColumn id="{at}" name={quoteattr(name)}/>' for at, name in enumerate(names, max(ids) + 1))
    table = re.sub(r"""(tableColumns\s+count=["'])\d+""", rf"\g<1>{len(ids) + len(names)}", table)
    table = table.replace(f"</{p}tableColumns>", f"{new}</{p}tableColumns>")
    return _widened(_widened(table, "table", last), "autoFilter", last)


def _element(name: str) -> re.Pattern[str]:
    return re.compile(rf"<((?:\w+:)?{name})\b(?P<attributes>[^>]*?)(?:/>|>(?P<content>.*?)</\1>)", re.DOTALL)


def _attribute(element: re.Match[str], name: str) -> str:
    found = re.search(rf"""\s{name}=["']([^"']*)""", element["attributes"])
    return found[1] if found else ""


def _prefix_of(xml: str, name: str) -> str:
    return next(re.finditer(rf"<((?:\w+:)?){name}\b", xml))[1]


def _reference(name: str) -> re.Pattern[str]:
    return re.compile(rf"""(<(?:\w+:)?{name}\b[^>]*?\sref=["'])([A-Z]+\d+):([A-Z]+)(\d+)""")


def _ranges(xml: str, name: str) -> list[tuple[int, int, int, int]]:
    """Left, top, right and bottom."""
    return [range_boundaries(f"{start}:{column}{row}") for _, start, column, row in _reference(name).findall(xml)]


def _widened(xml: str, name: str, last: int) -> str:
    def wider(old: re.Match[str]) -> str:
        return f"{old[1]}{old[2]}:{get_column_letter(max(last, column_index_from_string(old[3])))}{old[4]}"

    return _reference(name).sub(wider, xml, count=1)
