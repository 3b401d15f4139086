"""What the labels say about the task: its classes, their tree, and whether a row may have several."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from glyphcli.corpus.corpus import Corpus, Labels
from glyphcli.corpus.labels import paths
from glyphcli.errors import require

MAX_CLASSES = 5_000
# Training holds a few numbers for every pair of row and class.
MAX_ROWS_TIMES_CLASSES = 400_000_000


@dataclass(frozen=True)
class LabelTree:
    """`classes` are the deepest paths that rows carry; their parents are implied."""

    classes: tuple[str, ...]
    multi_label: bool
    # Empty for flat labels.
    separator: str
    # Whether a row may have no label at all, which only a multi-label one can.
    allows_none: bool = False

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> "LabelTree":
        return replace(cls(**fields), classes=tuple(fields["classes"]))

    @classmethod
    def infer(cls, corpus: Corpus) -> "LabelTree":
        distinct_rows = set(corpus.labels)
        separator = corpus.options.level_separator
        if not _share_a_parent({label for row in distinct_rows for label in row}, separator):
            separator = ""
        rows = [paths.deepest(row, separator) for row in distinct_rows]
        classes = tuple(sorted({label for row in rows for label in row}))
        _check_size(corpus, classes)
        return cls(classes, any(len(row) != 1 for row in rows), separator, () in rows)

    @cached_property
    def index(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.classes)}

    @cached_property
    def depth(self) -> int:
        return max(len(self.lineage(label)) for label in self.classes)

    @cached_property
    def columns_below(self) -> dict[str, list[int]]:
        """For each node, the numbers of the classes that pass through it."""
        below: dict[str, list[int]] = {}
        for column, label in enumerate(self.classes):
            for node in self.lineage(label):
                below.setdefault(node, []).append(column)
        return below

    @cached_property
    def children(self) -> dict[str | None, list[str]]:
        """For each node, and for None, the root."""
        children: dict[str | None, list[str]] = {node: [] for node in (None, *self.columns_below)}
        for node in self.columns_below:
            children[[None, *self.lineage(node)][-2]].append(node)
        return children

    @cached_property
    def has_inner_classes(self) -> bool:
        """Whether one class may imply another."""
        return any(self.children[label] for label in self.classes)

    def lineage(self, label: str) -> list[str]:
        return paths.lineage(label, self.separator)

    def deepest(self, labels: Sequence[str]) -> Labels:
        return paths.deepest(labels, self.separator)

    def at_level(self, labels: Sequence[str], level: int) -> Labels:
        """The nodes at `level` (from 1) that `labels` pass through; a shallower label has none."""
        lineages = map(self.lineage, labels)
        return tuple(dict.fromkeys(nodes[level - 1] for nodes in lineages if len(nodes) >= level))

    def cut(self, labels: Sequence[str], level: int) -> Labels:
        """`labels` with everything below `level` cut off."""
        return self.deepest([self.lineage(label)[:level][-1] for label in labels])

    def targets(self, rows: Sequence[Labels]) -> np.ndarray:
        """Booleans, rows × classes. A label that is not a class sets nothing."""
        numbers: dict[Labels, int] = {}
        kinds = [numbers.setdefault(row, len(numbers)) for row in rows]
        table = np.zeros((len(numbers), len(self.classes)), bool)
        for row, number in numbers.items():
            table[number, [self.index[label] for label in self.deepest(row) if label in self.index]] = True
        return table[kinds]

    def describe(self) -> str:
        shape = f"in a hierarchy of {self.depth} levels" if self.separator else "flat"
        count = "multi-label" + ", possibly none" * self.allows_none if self.multi_label else "one label a row"
        return f"{len(self.classes)} classes, {shape}, {count}"


def _share_a_parent(labels: Iterable[str], separator: str) -> bool:
    if not separator:
        return False
    split = (label.split(separator) for label in labels)
    nodes = {tuple(levels[:depth]) for levels in split for depth in range(2, len(levels) + 1)}
    return any(children > 1 for children in Counter(node[:-1] for node in nodes).values())


def _check_size(corpus: Corpus, classes: tuple[str, ...]) -> None:
    name, rows, count = corpus.name, len(corpus), len(classes)
    require(rows, f"{name} has no rows. Add some labelled texts.")
    require(count > 1, f"{name} has only one class ({', '.join(classes)}). Training needs two or more.")
    guessed = corpus.path and not corpus.options.label_column
    require(
        count <= 100 or count < 0.9 * rows or not guessed,
        f"{name} has {count:,} different labels in {rows:,} rows, so they look like ids. "
        "Name the column of labels with --label-column, even if it is this one.",
    )
    require(
        count <= MAX_CLASSES and count * rows <= MAX_ROWS_TIMES_CLASSES,
        f"{name} has {count:,} classes in {rows:,} rows; the limits are {MAX_CLASSES:,} classes and "
        f"{MAX_ROWS_TIMES_CLASSES:,} rows × classes. Check --label-column, or merge rare labels.",
    )
