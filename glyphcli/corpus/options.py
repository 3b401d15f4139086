"""What a user can say about how a corpus is to be read. Whatever is left out is found from the file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from glyphcli.errors import GlyphError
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


def read_like(training: ReadOptions, given: ReadOptions, read: Callable[[ReadOptions], T]) -> T:
    """Read new data with the separators of a model's corpus and, if the file has them, its columns."""

    def inheriting(options: ReadOptions, *names: str) -> ReadOptions:
        left_out = [name for name in names if getattr(options, name) == getattr(ReadOptions, name)]
        return replace(options, **{name: getattr(training, name) for name in left_out})

    given = inheriting(given, "label_separator", "level_separator")
    with_columns = inheriting(given, "label_column", "text_columns")
    try:
        return read(with_columns)
    except GlyphError:
        if with_columns == given:
            raise
        return read(given)
