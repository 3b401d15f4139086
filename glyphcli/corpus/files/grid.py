"""What every format is turned into: numbered rows of strings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field
from itertools import chain

from glyphcli.errors import require

# A line or row number, and the cells there. A blank line has none.
Record = tuple[int, list[str]]

WHAT_A_CORPUS_IS = "A corpus has a label and a text in each row."
MAX_COLUMNS = 20_000
_SAMPLE_ROWS = 1_000
_SAMPLE_CHARACTERS = 4_000_000


class _Absent(str):
    """Reads as an empty cell, but `is ABSENT` tells that the row has no such cell."""


ABSENT = _Absent()


@dataclass
class Grid:
    name: str
    format: str
    records: Iterator[Record]
    # Given by formats that name their columns; in the others a header is looked for among the records.
    header: list[str] | None = None
    unit: str = "line"
    delimiter: str = ""
    # What the user is to be told, counted: {"empty row": 5}.
    passed_over: Counter[str] = field(default_factory=Counter)
    # The first records, which `records` still yields.
    sample: list[Record] = field(init=False)

    def __post_init__(self) -> None:
        check_width(self.name, self.header or [])
        self.sample = take_sample(self.records)
        self.records = chain(self.sample, self.records)

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"


def check_width(name: str, columns: Sized) -> None:
    require(
        len(columns) <= MAX_COLUMNS,
        f"{name} has more than the limit of {MAX_COLUMNS:,} columns. Remove some.",
    )


def take_sample(records: Iterable[Record]) -> list[Record]:
    sample, size = [], 0
    for record in records:
        sample.append(record)
        size += sum(map(len, record[1])) + len(record[1])
        if len(sample) >= _SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and len(sample) > 3):
            break
    return sample


def as_cell(value: object) -> str:
    """A typed value as a person would write it. A list has an item a line."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, list):
        return "\n".join(map(as_cell, value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
