"""A corpus in memory."""

import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from glyphcli.corpus.options import ReadOptions

Labels = tuple[str, ...]
T = TypeVar("T")


@dataclass(frozen=True)
class Corpus:
    """Texts as they were typed, each with its distinct labels, such as `("sports/baseball",)`."""

    texts: list[str]
    labels: list[Labels]
    ids: list[str] | None = None
    groups: list[str] | None = None
    # Numbers that sort as the rows' times do.
    times: list[float] | None = None
    # As the user gave it; "-" is standard input, and "" a corpus made in Python.
    path: str = ""
    sha256: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    # How the file was read (format, encoding, columns, rows passed over), in words for users.
    layout: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def name(self) -> str:
        return {"-": "standard input", "": "the corpus"}.get(self.path, self.path)

    @property
    def is_structured(self) -> bool:
        """Whether splits must follow groups or times."""
        return self.groups is not None or self.times is not None

    def origin(self) -> dict[str, Any]:
        """What an artifact records of its corpus."""
        path = self.path if self.path in ("", "-") else str(Path(self.path).resolve())
        return {"path": path, "sha256": self.sha256, "options": asdict(self.options)}

    def with_one_spelling(self, known: Iterable[str] = ()) -> "Corpus":
        """Each label as `known` or its first row spells it: macOS saves `ポ` as `ホ` and a combining mark."""
        separator = self.options.level_separator
        first: dict[str, str] = {}

        def respelled(label: str) -> str:
            levels = label.split(separator) if separator else [label]
            return separator.join(first.setdefault(unicodedata.normalize("NFC", level), level) for level in levels)

        for label in known:
            respelled(label)
        rows = {row: tuple(dict.fromkeys(map(respelled, row))) for row in dict.fromkeys(self.labels)}
        return replace(self, labels=[rows[row] for row in self.labels])

    def take(self, rows: Iterable[int]) -> "Corpus":
        chosen = [int(row) for row in rows]

        def pick(column: list[T]) -> list[T]:
            return [column[row] for row in chosen]

        return replace(
            self,
            texts=pick(self.texts),
            labels=pick(self.labels),
            ids=self.ids and pick(self.ids),
            groups=self.groups and pick(self.groups),
            times=self.times and pick(self.times),
        )
