"""One spelling for each label, so that `Sports`, `sports` and `ｓｐｏｒｔｓ` are one class."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from glyphcli.console import first_few, note
from glyphcli.corpus.corpus import Corpus

# A data frame turns a column of whole numbers into floats as soon as one is missing. 1.10 is not 1.1.
_WHOLE = re.compile(r"(-?\d+)\.0+")
_SHOWN = 3

_Path = tuple[str, ...]


def with_one_spelling(corpus: Corpus, known: Collection[str]) -> Corpus:
    """Each label as a model's `known` classes spell it, or else the shortest way, the commonest, the first."""
    separator, rows = corpus.options.level_separator, Counter(corpus.labels)
    fold = _composed if corpus.options.exact_labels else _folded
    counts: Counter[str] = Counter()
    for row, count in rows.items():
        counts.update(dict.fromkeys(row, count))
    uses: Counter[str] = Counter()
    for label, count in counts.items():
        uses[_composed(label)] += count
    levels = {label: label.split(separator) if separator else [label] for label in [*known, *counts]}

    def nodes(label: str) -> list[_Path]:
        folded = tuple(map(fold, levels[label]))
        return [folded[: depth + 1] for depth in range(len(folded))]

    spellings: dict[_Path, str] = {}
    for label in [*known, *sorted(counts, key=lambda label: (len(_composed(label)), -uses[_composed(label)]))]:
        spellings |= {
            node: level for node, level in zip(nodes(label), levels[label], strict=True) if node not in spellings
        }
    spelt = {label: separator.join(map(spellings.__getitem__, nodes(label))) for label in counts.keys() - set(known)}
    changed = sorted(label for label in spelt if spelt[label] != label)
    if not changed:
        return corpus
    merged = first_few([f"'{label}' as '{spelt[label]}'" for label in changed], _SHOWN)
    if any(_composed(label) != _composed(spelt[label]) for label in changed):
        note(f"{corpus.name}: merged labels, reading {merged}. --exact-labels keeps them apart.")
    respelt = {row: tuple(dict.fromkeys(spelt.get(label, label) for label in row)) for row in rows}
    return replace(corpus, labels=[respelt[row] for row in corpus.labels], layout=corpus.layout | {"merged": merged})


def _composed(level: str) -> str:
    """macOS saves `ポ` as `ホ` and a combining mark, which nobody means as another class."""
    return unicodedata.normalize("NFC", level)


def _folded(level: str) -> str:
    level = unicodedata.normalize("NFKC", level).casefold()
    level = level.rstrip(".。") or level
    return whole[1] if (whole := _WHOLE.fullmatch(level)) else level
