"""Texts as they were probably meant, streamed a batch at a time."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import repeat
from pathlib import Path

from glyphcli.console import printable_json, printable_lines
from glyphcli.corpus.files.loading import stream_texts
from glyphcli.corpus.options import ReadOptions
from glyphcli.models.base import Model
from glyphcli.spelling.edits import Edit, with_edits


def reading_lines(
    model: Model, path: Path, options: ReadOptions, form: str, *, as_corpus: bool | None, to_terminal: bool
) -> Iterator[str]:
    """A line for each text."""
    model.edits([])  # one that cannot read says so before any input is awaited
    for batch in stream_texts(path, options, model.precedent, as_corpus):
        texts, ids = batch["text"], batch.get("id")
        edits = model.edits(texts)
        if form == "jsonl":
            yield "".join(map(_json_line, texts, edits, ids or repeat(None)))
        else:
            yield "".join(f"{_one_line(meant, to_terminal)}\n" for meant in map(with_edits, texts, edits))


def _json_line(text: str, edits: list[Edit], id_: str | None) -> str:
    fields = ({} if id_ is None else {"id": id_}) | {"text": with_edits(text, edits), "edits": list(map(asdict, edits))}
    return printable_json(fields) + "\n"


def _one_line(text: str, to_terminal: bool) -> str:
    """A corpus's cell may hold a line break. Any other character stays as typed, unless a terminal would obey it."""
    line = text.replace("\n", "\\n")
    return printable_lines(line) if to_terminal else line
