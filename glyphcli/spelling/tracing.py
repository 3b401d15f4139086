"""The speller's edits, traced back through normalising to the text as it was typed."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from glyphcli.spelling.channel import FORM, JOIN, KINDS
from glyphcli.spelling.edits import Edit
from glyphcli.spelling.lattice import END, KIND, MEANT
from glyphcli.spelling.passages import START
from glyphcli.spelling.speller import Speller
from glyphcli.text.normalising import code_points, joins_previous, normalise
from glyphcli.text.scripts import SYLLABLES

# As keyboards type them. Normalising joins some of these itself.
_LOOSE_JAMO = re.compile("[\u3131-\u3163\uffa1-\uffdc]")
_JOINERS, _PRESENTATIONS, _BLACK_FLAG = "\u200c\u200d", "\ufe0e\ufe0f", "\U0001f3f4"
# Arabic to Sinhala, whose spelling needs joiners.
_JOINING_SCRIPTS = "\u0600", "\u0dff"


class _Change(NamedTuple):
    """An edit of the normalised text, without its invisible characters."""

    start: int
    end: int
    meant: str
    kind: int


class _Piece(NamedTuple):
    """The fewest typed characters that normalise on their own, and what shows of them then."""

    start: int
    end: int
    normal: str


def edits_of(texts: list[str], speller: Speller, form: str) -> list[list[Edit]]:
    """For each text, the edits that are beyond doubt, in order."""
    normal = code_points(texts, form, lower=True)
    visible = speller.forms.visible(normal)
    edits = speller.proven(visible)
    rows = visible.rows_at(edits[:, START])
    changes: list[list[_Change]] = [[] for _ in texts]
    for row, start, edit in zip(rows.tolist(), visible.offsets[rows].tolist(), edits.tolist(), strict=True):
        meant = "".join(chr(point) for point in edit[MEANT:START] if point)
        changes[row].append(_Change(edit[START] - start, edit[END] - start, meant, edit[KIND]))
    hiding = (normal.lengths != visible.lengths).tolist()
    return [
        _traced(text, own, speller, form) if own or hides or _LOOSE_JAMO.search(text) else []
        for text, own, hides in zip(texts, changes, hiding, strict=True)
    ]


def _traced(text: str, changes: list[_Change], speller: Speller, form: str) -> list[Edit]:
    pieces = [_Piece(start, end, normal.translate(speller.hiding)) for start, end, normal in _pieces(text, form)]
    owners = [nth for nth, piece in enumerate(pieces) for _ in piece.normal]
    # What each normalised character becomes, the kind of each changed piece, and those that go with the one before.
    meant, kinds, tied = [each for piece in pieces for each in piece.normal], {}, set[int]()
    for start, end, new, kind in changes:
        meant[start:end] = [new, *[""] * (end - start - 1)]
        kinds[owners[start]] = kind
        tied.update(range(owners[start] + 1, owners[end - 1] + 1))
    reads = [""] * len(pieces)
    for owner, each in zip(owners, meant, strict=True):
        reads[owner] += each

    edits: list[Edit] = []
    for first, last in pairwise([*(nth for nth in range(len(pieces)) if nth not in tied), len(pieces)]):
        start, end, read = pieces[first].start, pieces[last - 1].end, "".join(reads[first:last])
        follows_edit = bool(edits) and edits[-1].end == start
        if first in kinds:
            kind = kinds[first]
        elif not read and (follows_edit or not _is_spelling(text, start)):
            kind = FORM
        elif _was_joined(text[start:end], read, reads[max(first - 1, 0) : last + 1]):
            kind = JOIN
        else:
            continue
        typed = text[start:end]
        edits.append(Edit(start, end, typed, read.upper() if typed.isupper() else read, KINDS[kind]))
    return edits


def _pieces(text: str, form: str) -> Iterator[tuple[int, int, str]]:
    starts = [place for place, character in enumerate(text) if place == 0 or not joins_previous(character)]
    for start, end in pairwise([*starts, len(text)]):
        apart = [_normal(character, form) for character in text[start:end]]
        whole = apart[0] if end - start == 1 else normalise(text[start:end], form, lower=True)
        if whole == "".join(apart):
            yield from zip(range(start, end), range(start + 1, end + 1), apart, strict=True)
        else:
            yield start, end, whole


@lru_cache(1 << 14)
def _normal(character: str, form: str) -> str:
    return normalise(character, form, lower=True)


def _was_joined(typed: str, read: str, around: list[str]) -> bool:
    """Whether normalising alone made a syllable of loose jamo; but not among others that stay loose: `ㅋㅋㅠㅠ`."""
    is_syllable = len(read) == 1 and ord(read) in SYLLABLES
    return is_syllable and bool(_LOOSE_JAMO.match(typed)) and not re.search("[\u1100-\u11ff]", "".join(around))


def _is_spelling(text: str, place: int) -> bool:
    """Whether this invisible character belongs to an emoji, or to a script that joins its letters."""
    character, before, after = text[place], text[max(place - 16, 0) : place], text[place + 1 : place + 2]
    if not before:
        return False
    if character in _PRESENTATIONS:
        return _is_emoji(before[-1]) or after == "\u20e3"
    if character in _JOINERS:
        between_emoji = _is_emoji(before.rstrip(_PRESENTATIONS)[-1:]) and _is_emoji(after)
        return between_emoji or _JOINING_SCRIPTS[0] <= before[-1] <= _JOINING_SCRIPTS[1]
    return re.search(f"{_BLACK_FLAG}[\U000e0020-\U000e007f]+$", before + character) is not None


def _is_emoji(character: str) -> bool:
    """Or a symbol that may be drawn as one. The newest are unassigned as far as Python knows."""
    return character > "\xa0" and (
        unicodedata.category(character) in ("So", "Sk", "Sm", "Cn") or character in "‼⁉〰〽ℹ"
    )
