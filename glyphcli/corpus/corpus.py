"""A corpus in memory."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from glyphcli.corpus.options import Precedent, ReadOptions
from glyphcli.corpus.times import Clock

Labels = tuple[str, ...]
_OF_EACH_ROW = ("texts", "labels", "ids", "groups", "times", "weights", "numbers", "prints", "families")


@dataclass(frozen=True)
class Unlabelled:
    """Texts without labels, each with its group or None, and its time as a `Clock` gives it."""

    texts: list[str] = field(default_factory=list)
    groups: list[str | None] = field(default_factory=list)
    times: list[float] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[str]:
        return iter(self.texts)

    def plus(
        self, texts: list[str], groups: Sequence[str] | None = None, times: list[float] | None = None
    ) -> "Unlabelled":
        own: Sequence[str | None] = groups or [None for _ in texts]
        return Unlabelled(self.texts + texts, [*self.groups, *own], self.times + (times or [-math.inf] * len(texts)))

    def take(self, rows: Iterable[int]) -> "Unlabelled":
        chosen = [int(row) for row in rows]
        columns: tuple[list[Any], ...] = self.texts, self.groups, self.times
        return Unlabelled(*([column[row] for row in chosen] for column in columns))


@dataclass(frozen=True)
class Corpus:
    """Texts as they were typed, each with its distinct labels, such as `("sports/baseball",)`; `()` is none of them."""

    texts: list[str]
    labels: list[Labels]
    ids: list[str] | None = None
    groups: list[str] | None = None
    # Numbers that sort as the rows' times do.
    times: list[float] | None = None
    clock: Clock = field(default_factory=Clock)
    # How much each row counts, with a mean of 1.
    weights: list[float] | None = None
    # Each row's place in the file, from 0, where some were set aside.
    numbers: list[int] | None = None
    # Once a split has found them: each text's fingerprint, and one that it shares with its near copies.
    prints: list[int] | None = None
    families: list[int] | None = None
    # Whether near copies were too many to keep together.
    is_templated: bool = False
    # As the user gave it; "-" is standard input, and "" a corpus made in Python.
    path: str = ""
    sha256: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    # The columns that were found by name or by their looks, as the options that would name them.
    columns: dict[str, list[str]] = field(default_factory=dict)
    set_aside: int = 0
    # The texts of those rows, and any that were added. `take` keeps them all.
    unlabelled: Unlabelled = field(default_factory=Unlabelled)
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

    @property
    def file_rows(self) -> Sequence[int]:
        return self.numbers or range(len(self))

    def distinct_labels(self) -> set[str]:
        return {label for row in set(self.labels) for label in row}

    def origin(self) -> dict[str, Any]:
        """What an artifact records of its corpus. A pipe cannot be read again, so its name is of no use."""
        path = Path(self.path)
        is_lasting = self.path not in ("", "-") and (path.is_file() or path.is_dir())
        origin: dict[str, Any] = {
            "path": str(path.resolve()) if is_lasting else self.path and "-",
            "sha256": self.sha256,
        }
        origin |= {"options": asdict(self.options), "columns": self.columns}
        return origin | {"set_aside_rows": self.set_aside, "is_templated": self.is_templated}

    def precedent(self) -> Precedent:
        return Precedent.of(self.origin(), tuple(sorted(self.distinct_labels())))

    def take(self, rows: Iterable[int]) -> "Corpus":
        chosen = [int(row) for row in rows]
        columns = {name: getattr(self, name) for name in _OF_EACH_ROW}
        taken: dict[str, Any] = {name: column and [column[row] for row in chosen] for name, column in columns.items()}
        return replace(self, **taken)
