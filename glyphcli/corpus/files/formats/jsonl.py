"""JSON Lines, or one JSON array of objects. Numbers stay as they were typed."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from glyphcli.corpus.files.grid import ABSENT, Grid, as_cell
from glyphcli.corpus.files.source import MAX_DOCUMENT_CHARACTERS
from glyphcli.errors import GlyphError

JSON_START = re.compile(r'(\[\s*)?\{\s*("[^"\t]*"\s*:|$)|\[\s*$')

COMMENT_MARKS = ("#", "//", "```")

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_SURROGATE = re.compile("[\ud800-\udfff]")
_ROWS_THAT_NAME_COLUMNS = 100

_Objects = Iterator[tuple[int, dict[str, Any] | None]]


def read_json(name: str, lines: Iterable[str], *, is_array: bool) -> Grid:
    passed_over: Counter[str] = Counter()
    objects = _array_items(name, lines) if is_array else _line_objects(name, lines, passed_over)
    first = list(islice(objects, _ROWS_THAT_NAME_COLUMNS))
    keys = list(dict.fromkeys(key for _, row in first for key in row or ()))
    records = (
        (number, [] if row is None else [_cell(row.get(key, ABSENT)) for key in keys])
        for number, row in chain(first, objects)
    )
    kind, unit = ("JSON", "item") if is_array else ("JSON Lines", "line")
    return Grid(name, kind, records, keys, unit, passed_over=passed_over)


def _line_objects(name: str, lines: Iterable[str], passed_over: Counter[str]) -> _Objects:
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith(COMMENT_MARKS):
            passed_over["comment line"] += 1
        else:
            yield number, _object(_parse(name, number, line), name, "line", number) if line.strip() else None


def _array_items(name: str, lines: Iterable[str]) -> _Objects:
    held, length = [], 0
    for line in lines:
        held.append(line)
        if (length := length + len(line) + 1) > MAX_DOCUMENT_CHARACTERS:
            raise GlyphError(
                f"{name} is one JSON array of over {MAX_DOCUMENT_CHARACTERS:,} characters. Save it as JSON Lines."
            )
    for number, item in enumerate(_parse(name, 1, "\n".join(held)), 1):
        yield number, _object(item, name, "item", number)


def _parse(name: str, number: int, text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise GlyphError(
            f"{name}, line {number + error.lineno - 1}: not valid JSON ({error.msg}: column {error.colno}). "
            "JSON Lines has one whole object on each line."
        ) from error


def _object(value: Any, name: str, unit: str, number: int) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise GlyphError(f'{name}, {unit} {number}: not a JSON object like {{"label": "a", "text": "b"}}.')
    return value


def _cell(value: Any) -> str:
    # Half an emoji, as in a text cut by JavaScript, is valid JSON but cannot be written out again.
    cell = as_cell(value)
    return _SURROGATE.sub("\ufffd", cell) if _SURROGATE.search(cell) else cell
