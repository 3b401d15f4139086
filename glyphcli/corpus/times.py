"""The cells of a time column as numbers that sort as the times do."""

import math
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import NamedTuple

from glyphcli.errors import GlyphError

_YEAR_AND_MONTH = re.compile(r"(\d{4})\.(0?[1-9]|1[0-2])\.?")
# Each is read twice, for the clock and for its time.
_REMEMBERED_CELLS = 2**17
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d")
_UNITS = str.maketrans("年月日년월일時时시分분秒초", "      hhhmmss")
# A weekday; a zone's name, as JavaScript adds it; and the `GMT` of `GMT+9`, which dateutil takes for nine hours behind.
_LEFT_OUT = re.compile(r"\(\w\)|\(\D+\)$|(?:GMT|UTC)(?=[+-]\d)")


class Clock(NamedTuple):
    """How a corpus writes its times: all as numbers, or all as dates. `2024.9` and `2024.10` are months."""

    has_dates: bool = False
    # None unless a day past the twelfth has shown it.
    is_day_first: bool | None = None

    @classmethod
    def of(cls, cells: list[str], place: Callable[[int], str]) -> "Clock":
        """The one that reads every one of `cells`."""
        if all(map(math.isfinite, map(_number, cells))) and not all(map(_YEAR_AND_MONTH.fullmatch, cells)):
            return cls()
        readings = {cell: _readings(cell) for cell in set(cells)}
        shown = {
            cell.startswith(str(one[0].day))
            for cell, one in readings.items()
            if len(one) == 1 and one[0].day > 12 and _YEAR_LAST.match(cell)
        }
        clock = cls(True, shown.pop() if len(shown) == 1 else None)
        for row, cell in enumerate(cells):
            if clock._moment(readings[cell]) == math.inf:
                unclear = "could have its day or its month first"
                cause = unclear if readings[cell] else "is no date, nor are all times numbers"
                raise GlyphError(f"{place(row)}: the time '{cell[:40]}' {cause}. Write dates as 2024-01-31.")
        return clock

    def times(self, cells: list[str]) -> list[float]:
        """A blank cell is earlier than any other, and one that cannot be read is later, since it might be."""
        times = {cell: self._moment(_readings(cell)) if self.has_dates else _number(cell) for cell in set(cells)}
        return [times[cell] if cell.strip() else -math.inf for cell in cells]

    def _moment(self, readings: list[datetime]) -> float:
        if not readings or (len(readings) > 1 and self.is_day_first is None):
            return math.inf
        moment = readings[-1 if self.is_day_first else 0]
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _number(cell: str) -> float:
    with suppress(ValueError):
        return number if math.isfinite(number := float(cell)) else math.inf
    return math.inf


@lru_cache(_REMEMBERED_CELLS)
def _readings(text: str) -> list[datetime]:
    """With the month first and then, if that differs, with the day first."""
    from dateutil.parser import parse

    text = unicodedata.normalize("NFKC", text)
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
