"""One table, in each of the forms that reports take. Users' text stays text in all of them."""

import csv
import io
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from glyphcli.console import printable

# Without it, Excel reads UTF-8 as the local code page.
BYTE_ORDER_MARK = "\ufeff"
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)*")


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    # This many columns hold text and align left; the others hold figures.
    text_columns: int = 1
    footnote: str = ""


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def as_terminal(tables: Iterable[Table], *, styled: bool = True) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text

    on_terminal = styled and sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if on_terminal else 10_000
    console = Console(file=io.StringIO(), force_terminal=on_terminal, width=width)
    for table in tables:
        drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(table.header))
        for column, name in enumerate(table.header):
            left = column < table.text_columns
            drawn.add_column(Text(printable(name)), justify="left" if left else "right", overflow="fold")
        for row in table.rows:
            drawn.add_row(*(Text(printable(cell)) for cell in row))
        if table.title:
            console.print(Text(printable(table.title), style="bold"))
        if table.rows:
            console.print(drawn)
        if table.footnote:
            console.print(Text(printable(table.footnote)))
        console.print()
    return console.file.getvalue()  # type: ignore[attr-defined]


def as_markdown(tables: Iterable[Table]) -> str:
    lines = []
    for table in tables:
        rule = ["---" if column < table.text_columns else "--:" for column in range(len(table.header))]
        header, *rows = ([_markdown_text(cell) for cell in row] for row in (table.header, *table.rows))
        lines += [f"### {_markdown_text(table.title)}", ""]
        lines += [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        lines += ["", _markdown_text(table.footnote), ""] if table.footnote else [""]
    return "\n".join(lines)


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([inert(printable(str(cell))) for cell in row] for row in rows)
    return buffer.getvalue()


def as_spreadsheet(header: Sequence[object], rows: Iterable[Sequence[object]] = ()) -> str:
    """The start of a CSV file."""
    return BYTE_ORDER_MARK + as_csv([header, *rows])


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", printable(text))


def inert(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    runs = text.lstrip().startswith(tuple("=+-@＝＋－＠")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if runs else text
