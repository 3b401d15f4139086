"""The cells of a time column as numbers that sort as the times do."""

import math
import re
import unicodedata
from datetime import UTC, datetime, timedelta

_CLOCK = r"(?:[ T]+(\d{1,2})[:時时]\s?(\d\d?)(?:[:分]\s?(\d\d?(?:\.\d+)?)?秒?)?\s?([AP]M)?)?"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年년] ?(\d\d?)(?:[-/.月월] ?(\d\d?)[.日일]?|[月월])?" + _CLOCK)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})" + _CLOCK)


def parse_time(cell: str) -> tuple[str, float]:
    """The cell's kind, "number" or "date", and its value. A ValueError says what is wrong with it."""
    text = unicodedata.normalize("NFKC", cell).strip().upper()
    try:
        if math.isfinite(number := float(text)):
            return "number", number
    except ValueError:
        pass
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = int(match[1]), int(match[2]), int(match[3] or 1)
    elif match := _YEAR_LAST.fullmatch(text):
        year, (month, day) = int(match[3]), sorted([int(match[1]), int(match[2])])
        if month < day <= 12:
            raise ValueError("could have its day or its month first")
    try:
        moment = datetime(year, month, day) + _clock(match) if match else datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise ValueError("is neither a number nor a date") from None
    return "date", moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _clock(match: re.Match[str]) -> timedelta:
    hours, minutes, seconds = (float(part or 0) for part in match.group(4, 5, 6))
    if match[7]:
        hours = hours % 12 + (12 if match[7] == "PM" else 0)
    return timedelta(hours=hours, minutes=minutes, seconds=seconds)
