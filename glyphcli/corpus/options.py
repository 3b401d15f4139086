"""What a user can say about how a corpus is to be read. Whatever is left out is found from the file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    label_column: str | None = None
    text_columns: tuple[str, ...] = ()
    id_column: str | None = None
    group_column: str | None = None
    time_column: str | None = None
    encoding: str | None = None
    # Between a row's labels, and between a label's levels. An empty one splits nothing.
    label_separator: str = "|"
    level_separator: str = "/"
