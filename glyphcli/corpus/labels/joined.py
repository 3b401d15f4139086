"""Labels that are joined by some other mark than the separator, as in `a,b` or doccano's `a#b`."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

# The weak ones are also common within a name.
_STRONG, _WEAK = ",、，;；#｜", " \u3000・&+"
MARKS = _STRONG + _WEAK
# A sum such as 1,500円, and not the labels 101,102.
_THOUSANDS = re.compile(r"\d,0\d\d|\d,\d{3}(?![\d,]|$)")


class Joined(NamedTuple):
    parts: dict[str, list[str]]
    is_certain: bool


def joined_by(mark: str, labels: Collection[str], known: Collection[str]) -> Joined | None:
    """A mark joins labels if most of what it stands between is a label elsewhere; a weak one, if all stands alone."""
    split = {
        label: [part.strip() for part in label.split(mark) if part.strip()]
        for label in labels
        if label not in known and not _THOUSANDS.search(label)
    }
    parts = {label: own for label, own in split.items() if len(own) > 1}
    uses = Counter(part for own in parts.values() for part in own)
    is_strong, alone = mark in _STRONG, {*labels, *known}
    elsewhere = sum(count for part, count in uses.items() if part in alone or (is_strong and count > 1))
    if not elsewhere or not (is_strong or elsewhere == uses.total()):
        return None
    return Joined(parts, is_certain=2 * elsewhere > uses.total())
