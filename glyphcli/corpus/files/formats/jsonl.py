"""JSON Lines, or one JSON value that holds the rows. Numbers stay as they were typed."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

from glyphcli.corpus.files.grid import ABSENT, Grid, Record, as_cell
from glyphcli.corpus.files.source import Source, check_document
from glyphcli.errors import GlyphError, require

COMMENT_MARKS = ("#", "//", "```")
_FLAT_ROW = re.compile(r"(?!.*\[\s*\{)\{.*\}")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)

# An empty one stands for a blank line.
_Objects = Iterator[tuple[int, dict[str, Any]]]


def read_json(source: Source, known: Collection[str]) -> Grid:
    """Columns come from all rows; from a pipe that is answered as it goes, from those that have arrived."""
    name, passed_over = source.name, Counter[str]()
    if not (source.is_pipe and _FLAT_ROW.fullmatch(source.beginning.lines[0])):
        source.keep()
        filled = (line.strip() for line in source.lines() if line.strip())
        first, *more = islice((line for line in filled if not line.startswith(COMMENT_MARKS)), 2)
        if not (more and first.endswith("}")) or first.startswith("["):
            items = [(nth, _row(item, name, "item", nth)) for nth, item in enumerate(_items(source, known), 1)]
            return Grid(name, "JSON", *_table(name, iter(items), iter(items), known), "item")
    objects = _line_objects(source, passed_over)
    arrived = [next(objects), *islice(objects, source.arrived - 1)] if source.is_pipe else []
    table = _table(name, iter(arrived) if arrived else _line_objects(source, Counter()), chain(arrived, objects), known)
    return Grid(name, "JSON Lines", *table, passed_over=passed_over, pipe=source if source.is_pipe else None)


def _table(
    name: str, naming: _Objects, objects: _Objects, known: Collection[str]
) -> tuple[Iterator[Record], list[str]]:
    keys = {key: None for _, row in naming for key in row}

    def records() -> Iterator[Record]:
        for number, row in objects:
            if not row.keys() <= keys.keys() and (late := [key for key in row if key in known and key not in keys]):
                raise GlyphError(f"{name}, line {number}: '{late[0]}' is not in the first rows. Give them as a file.")
            yield number, [as_cell(row.get(key, ABSENT)) for key in keys] if row else []

    return records(), list(keys)


def _line_objects(source: Source, passed_over: Counter[str]) -> _Objects:
    for number, line in enumerate(source.lines(), 1):
        if line.lstrip().startswith(COMMENT_MARKS):
            passed_over["comment line"] += 1
        else:
            yield number, _row(_parse(source.name, number, line), source.name, "line", number) if line.strip() else {}


def _items(source: Source, known: Collection[str]) -> list[Any]:
    """An array's items, those of the one list of rows in an object, or else that object."""
    held, length = [], 0
    for line in source.lines():
        held.append("" if line.startswith(COMMENT_MARKS) else line)
        check_document(source.name, length := length + len(line) + 1, "Save it as JSON Lines")
    if not isinstance(value := _parse(source.name, 1, "\n".join(held)), dict):
        return value
    lists = {key: rows for key, rows in value.items() if isinstance(rows, list) and rows and isinstance(rows[0], dict)}
    keys = [key for key, rows in lists.items() if len(rows[0].keys() & known) >= len(value.keys() & known)]
    require(len(keys) < 2, f"{source.name} has rows under several keys: {', '.join(keys)}. Keep one list of rows.")
    return value[keys[0]] if keys else [value]


def _parse(name: str, number: int, text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise GlyphError(
            f"{name}, line {number + error.lineno - 1}: not valid JSON ({error.msg}: column {error.colno}). "
            "JSON Lines has one whole object on each line."
        ) from error


def _row(value: Any, name: str, unit: str, number: int) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise GlyphError(f'{name}, {unit} {number}: not a JSON object like {{"label": "a", "text": "b"}}.')
    if isinstance(value.get("data"), dict) and isinstance(annotations := value.get("annotations"), list):
        # A Label Studio task. Its last annotation counts.
        results = [each["result"] for each in annotations if isinstance(each, dict) and each.get("result")]
        return {"id": value.get("id")} | value["data"] | {"label": results[-1] if results else None}
    return value
