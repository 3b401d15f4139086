"""What a user can say about how a corpus is to be read. Whatever is left out is found from the file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from glyphcli.console import note
from glyphcli.errors import MissingColumnError
from glyphcli.options import Options, option

T = TypeVar("T")


@dataclass(frozen=True)
class ReadOptions(Options):
    label_column: str | None = option(None, "Column of labels.")
    text_columns: tuple[str, ...] = option((), "Column of text; repeat it to join several.", flag="--text-column")
    id_column: str | None = option(None, "Column that identifies a row.")
    group_column: str | None = option(None, "Keep rows that share this column's value on one side of a split.")
    time_column: str | None = option(None, "Hold out the latest rows by this column.")
    encoding: str | None = option(None, "The file's encoding, such as cp932.")
    label_separator: str = option("|", "Stands between a row's labels; '' for none.")
    level_separator: str = option("/", "Stands between a label's levels; '' for none.")


def read_like(training: ReadOptions, given: ReadOptions, path: Path, read: Callable[[Path, ReadOptions], T]) -> T:
    """Read new data with the separators of a model's corpus, and with each of its columns that the file has."""
    names = ("label_separator", "level_separator", "label_column", "text_columns")
    inherited = {name: getattr(training, name) for name in names if getattr(given, name) == getattr(ReadOptions, name)}
    while True:
        try:
            return read(path, replace(given, **inherited))
        except MissingColumnError as error:
            name = "label_column" if error.column == inherited.get("label_column") else "text_columns"
            was_inherited = name == "label_column" or error.column in inherited.get(name, ())
            if not was_inherited or str(path) == "-":  # standard input cannot be read again
                raise
            note(f"{path} lacks the training corpus's column '{error.column}', so the usual names are looked for.")
            del inherited[name]
