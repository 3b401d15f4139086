"""What every format is turned into: numbered rows of strings."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass, field
from itertools import chain

from glyphcli.corpus.files.source import Source
from glyphcli.errors import require

# A line or row number, and the cells there. A blank line has none.
Record = tuple[int, list[str]]

WHAT_A_CORPUS_IS = "A corpus has a label and a text in each row."
MAX_COLUMNS = 20_000
SAMPLE_ROWS = 1_000
_SAMPLE_CHARACTERS = 4_000_000
_SURROGATE = re.compile("[\ud800-\udfff]")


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
    # Whether a quote in a delimited file is a character like any other.
    is_unquoted: bool = False
    # What the user is to be told, counted: {"empty row": 5}.
    passed_over: Counter[str] = field(default_factory=Counter)
    # For a format that need not convert every column: the records again, with only these columns filled.
    reread: Callable[[set[int]], Iterator[Record]] | None = None
    # A pipe that is answered as it goes, so that nothing may wait for more than has arrived.
    pipe: Source | None = None
    # To hand the file back as it is: `xlsx`, `jsonl`, `parquet` or `lines`; and a sheet's title and file.
    kind: str = ""
    sheet: tuple[str, str] = ("", "")
    # The first records, which `records` still yields.
    sample: list[Record] = field(init=False)

    def __post_init__(self) -> None:
        check_width(self.name, self.header or [])
        self.sample = take_sample(self.records)
        self.records = chain(self.sample, self.records)

    def only(self, columns: set[int]) -> Iterator[Record]:
        if self.reread:
            self.records = self.reread(columns)
        return self.records

    @property
    def is_text(self) -> bool:
        return self.kind not in ("xlsx", "parquet")

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"


def check_width(name: str, columns: Sized) -> None:
    require(len(columns) <= MAX_COLUMNS, f"{name} has more than the limit of {MAX_COLUMNS:,} columns. Remove some.")


def take_sample(records: Iterable[Record], most: int = SAMPLE_ROWS) -> list[Record]:
    sample, size = [], 0
    for record in records:
        sample.append(record)
        size += sum(map(len, record[1])) + len(record[1])
        if len(sample) >= most or (size > _SAMPLE_CHARACTERS and len(sample) > 3):
            break
    return sample


def as_cell(value: object) -> str:
    """A typed value as a person would write it. A flat list has an item a line; any other structure is JSON."""
    if isinstance(value, str):
        # Half an emoji, as in a text cut by JavaScript, cannot be written out again.
        return _SURROGATE.sub("\ufffd", value) if _SURROGATE.search(value) else value
    if value is None or value != value:
        return ""
    if isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, list | dict) for item in value)):
        return as_cell(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, list):
        return "\n".join(map(as_cell, value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
