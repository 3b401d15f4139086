"""fastText's training lines: `__label__a __label__b text`."""

import re
from collections.abc import Iterable

from glyphcli.corpus.files.grid import Grid

LABEL_PREFIX = "__label__"
# Some tutorials put " , " between the labels and the text.
_LEADING_LABELS = re.compile(rf"(?:\s*{LABEL_PREFIX}\S*)+(?: , |\s?)")


def read_fasttext(name: str, lines: Iterable[str]) -> Grid:
    return Grid(name, "fastText lines", enumerate(map(_cells, lines), 1), header=["label", "text"])


def _cells(line: str) -> list[str]:
    if not (match := _LEADING_LABELS.match(line)):
        return ["", line] if line.strip() else []
    labels = match[0].removesuffix(" , ").replace(LABEL_PREFIX, " ").split()
    return ["\n".join(label.rstrip(",") for label in labels), line[match.end() :]]
