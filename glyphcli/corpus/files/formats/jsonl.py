"""JSON Lines, or one JSON value that holds the rows. Numbers stay as they were typed."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from glyphcli.corpus.files.grid import ABSENT, SAMPLE_ROWS, Grid, Record, as_cell, check_width, take_sample
from glyphcli.corpus.files.source import Source, check_document
from glyphcli.errors import GlyphError, require

COMMENT_MARKS = ("#", "//", "```")
_FLAT_ROW = re.compile(r"(?!.*\[\s*\{)\{.*\}")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)

_MOST_LATE_ROWS = 100

# None stands for a blank line.
_Objects = Iterable[tuple[int, dict[str, Any] | None]]


def read_json(source: Source, known: Collection[str]) -> Grid:
    """Columns come from all rows; from a pipe that is answered as it goes, from those that have arrived."""
    name = source.name
    if source.is_pipe and _FLAT_ROW.fullmatch(source.beginning.lines[0]):
        later = _line_objects(source, passed_over := Counter[str]())
        arrived = [next(later), *islice(later, source.arrived - 1)]
        return _grid(name, "JSON Lines", "line", arrived, chain(arrived, later), known, passed_over, source)
    source.keep()
    filled = (line.strip() for line in source.lines() if line.strip())
    first, *more = islice((line for line in filled if not line.startswith(COMMENT_MARKS)), 2)
    if more and first.endswith("}") and not first.startswith("["):
        naming, passed_over = _line_objects(source, Counter()), Counter()
        return _grid(name, "JSON Lines", "line", naming, _line_objects(source, passed_over), known, passed_over)
    items = [(nth, _row(item, name, "item", nth)) for nth, item in enumerate(_items(source, known), 1)]
    return _grid(name, "JSON", "item", items, items, known, Counter())


def _grid(
    name: str,
    kind: str,
    unit: str,
    naming: _Objects,
    objects: _Objects,
    known: Collection[str],
    passed_over: Counter[str],
    pipe: Source | None = None,
) -> Grid:
    """The sample is the first of the `naming` rows, and then those that bring a new key."""
    keys: dict[str, None] = {}
    sample: list[tuple[int, dict[str, Any] | None]] = []
    for number, row in naming:
        if is_new := bool(row and not row.keys() <= keys.keys()):
            keys |= dict.fromkeys(row or ())
            check_width(name, keys)
        if len(sample) < SAMPLE_ROWS + _MOST_LATE_ROWS * is_new:
            sample.append((number, row))
    header = list(keys)

    def records(rows: _Objects, wanted: Iterable[int]) -> Iterator[Record]:
        for number, row in rows:
            if pipe and (late := [key for key in row or () if key in known and key not in keys]):
                raise GlyphError(f"{name}, line {number}: '{late[0]}' is not in the first rows. Give them as a file.")
            cells: list[str] = [] if row is None else [ABSENT] * len(header)
            for at in wanted if cells else ():
                cells[at] = as_cell((row or {}).get(header[at], ABSENT))
            yield number, cells

    grid = Grid(
        name, kind, iter(()), header, unit, passed_over=passed_over, reread=partial(records, objects), pipe=pipe
    )
    grid.kind = "jsonl" * (unit == "line")
    grid.sample = take_sample(records(sample, range(len(header))), len(sample))
    return grid


def _line_objects(source: Source, passed_over: Counter[str]) -> Iterator[tuple[int, dict[str, Any] | None]]:
    for number, line in enumerate(source.lines(), 1):
        if line.lstrip().startswith(COMMENT_MARKS):
            passed_over["comment line"] += 1
        else:
            yield number, _row(_parse(source.name, number, line), source.name, "line", number) if line.strip() else None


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
        done = [each for each in annotations if isinstance(each, dict) and not each.get("was_cancelled")]
        return (
            {"id": value.get("id")}
            | value["data"]
            | {"label": next(filter(None, (each.get("result") for each in done[::-1])), None)}
        )
    # Prodigy keeps the labels that its user turned down.
    return value | {"label": None} if "label" in value and value.get("answer") in ("reject", "ignore") else value
