"""What a user can say about how a corpus is to be read. Whatever is left out is found from the file."""

from dataclasses import dataclass, replace
from typing import Any, Self

from glyphcli.errors import GlyphError, require
from glyphcli.options import Options, option

SPLITTING = ("group_column", "time_column")


@dataclass(frozen=True)
class ReadOptions(Options):
    label_column: tuple[str, ...] = option((), "Column of labels; repeat it for a 0/1 column for each label.")
    text_columns: tuple[str, ...] = option((), "Column of text; repeat it to join several.", flag="--text-column")
    id_column: str | None = option(None, "Column that identifies a row.")
    group_column: str | None = option(None, "Keep rows that share this column's value on one side of a split.")
    time_column: str | None = option(None, "Hold out the latest rows by this column.")
    encoding: str | None = option(None, "The file's encoding, such as cp932.")
    label_separator: str = option("|", "Stands between a row's labels; '' for none.")
    level_separator: str = option("/", "Stands between a label's levels; '' for none.")
    delimiter: str | None = option(None, r"Stands between a row's cells; \t is a tab.")
    header: bool | None = option(None, "Whether the first row names the columns.")
    exact_labels: bool = option(False, "Take labels as typed: merge no spellings, split no a,b, and keep NaN.")
    blank_is_none: bool = option(False, "A blank label or [] means none of the labels, not an unlabelled row.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delimiter in (r"\t", "tab"):
            object.__setattr__(self, "delimiter", "\t")
        is_usable = self.delimiter != "" and not set(self.delimiter or "") & set('"\r\n')
        require(is_usable, "--delimiter cannot be empty, or hold a line break or a double quote.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise GlyphError(
                f"Unknown encoding '{self.encoding}'. Give --encoding one such as utf-8 or cp932."
            ) from None


@dataclass(frozen=True)
class Precedent:
    """How a model's corpus was read. New data follows it as far as that file allows."""

    options: ReadOptions
    classes: tuple[str, ...] = ()

    @classmethod
    def of(cls, origin: dict[str, Any], classes: tuple[str, ...]) -> Self:
        return cls(ReadOptions(**origin["options"] | origin["columns"]), classes)

    def completing(self, given: ReadOptions) -> ReadOptions:
        """`given`, with the corpus's way of writing labels wherever it says nothing."""
        names = ("label_separator", "level_separator", "exact_labels", "blank_is_none")
        unsaid = (name for name in names if getattr(given, name) == getattr(ReadOptions, name))
        return replace(given, **{name: getattr(self.options, name) for name in unsaid})


NO_PRECEDENT = Precedent(ReadOptions())
