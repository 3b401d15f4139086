"""A label as a path through levels. With an empty separator, labels are flat."""

from collections.abc import Sequence

from glyphcli.corpus.corpus import Labels


def lineage(label: str, separator: str) -> list[str]:
    """`a/b/c` gives `a`, `a/b` and `a/b/c`."""
    levels = label.split(separator) if separator else [label]
    return [separator.join(levels[: depth + 1]) for depth in range(len(levels))]


def deepest(labels: Sequence[str], separator: str) -> Labels:
    """`labels` without those that another of them implies."""
    if len(labels) < 2:
        return tuple(labels)
    implied = {parent for label in labels for parent in lineage(label, separator)[:-1]}
    return tuple(label for label in dict.fromkeys(labels) if label not in implied)
