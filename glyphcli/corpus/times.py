"""The cells of a time column as numbers that sort as the times do."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from glyphcli.errors import GlyphError

_YEAR_AND_MONTH = re.compile(r"(\d{4})\.(0?[1-9]|1[0-2])\.?")
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d")
_UNITS = str.maketrans("年月日년월일時时시分분秒초", "      hhhmmss")
# A weekday; a zone's name, as JavaScript adds it; and the `GMT` of `GMT+9`, which dateutil takes for nine hours behind.
_LEFT_OUT = re.compile(r"\(\w\)|\(\D+\)$|(?:GMT|UTC)(?=[+-]\d)")


def times_of(cells: list[str], place: Callable[[int], str], needed: Iterable[int] = ()) -> list[float | None]:
    """None for a blank cell, unless its row is `needed`."""
    rows = sorted({*needed, *(row for row, cell in enumerate(cells) if cell.strip())})
    times = dict(zip(rows, _parsed([cells[row] for row in rows], lambda nth: place(rows[nth])), strict=True))
    return list(map(times.get, range(len(cells))))


def _parsed(cells: list[str], place: Callable[[int], str]) -> list[float]:
    """All are numbers, or all are dates. `2024.9` and `2024.10` are months."""
    with suppress(ValueError):
        if all(map(math.isfinite, numbers := list(map(float, cells)))) and not all(
            map(_YEAR_AND_MONTH.fullmatch, cells)
        ):
            return numbers
    readings = {cell: _readings(unicodedata.normalize("NFKC", cell)) for cell in set(cells)}
    # A day past the twelfth shows which way round the others are.
    shown = {
        cell.startswith(str(one[0].day))
        for cell, one in readings.items()
        if len(one) == 1 and one[0].day > 12 and _YEAR_LAST.match(cell)
    }
    if len(shown) == 1:
        readings = {cell: both[-1:] if True in shown else both[:1] for cell, both in readings.items()}
    for row, cell in enumerate(cells):
        if len(readings[cell]) != 1:
            cause = (
                "could have its day or its month first" if readings[cell] else "is no date, nor are all times numbers"
            )
            raise GlyphError(f"{place(row)}: the time '{cell[:40]}' {cause}. Write dates as 2024-01-31.")
    return [moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for cell in cells for moment in readings[cell]]


def _readings(text: str) -> list[datetime]:
    """With the month first and then, if that differs, with the day first."""
    from dateutil.parser import parse

    with suppress(ValueError):  # much the faster
        return [datetime.fromisoformat(text)]
    month = _YEAR_AND_MONTH.fullmatch(text)
    text = "-".join(month.groups()) if month else _LEFT_OUT.sub(" ", text).translate(_UNITS)
    with suppress(ValueError, ArithmeticError):
        # Left to itself, dateutil knows the name of this machine's zone, and no other.
        read = partial(parse, text, default=datetime.min, tzinfos=lambda _, offset: offset)
        moments = (read(dayfirst=first) for first in (False, not text[:4].isdecimal()))
        return [moment for moment in dict.fromkeys(moments) if f"{moment.year:04}" in text]
    return []
