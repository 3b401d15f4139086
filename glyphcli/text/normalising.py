"""Texts as arrays of code points, normalised on the way.

`unicodedata.normalize` is slower than all the rest of prediction. Most characters normalise on
their own, so they go through a table that fills as characters are met. Only a text with a
character that may join its neighbour (a combining mark, a Hangul jamo) takes the slow way.
"""

import functools
import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.text.batches import in_batches
from glyphcli.text.ragged import Ragged, distinct

CODE_POINTS = 0x110000
# Table entries. A positive one is the replacement plus 1; one below _JOINS points at an expansion.
_UNMET, _JOINS = 0, -1
# As in Unicode's stream-safe text. No language has more marks on one letter.
_LONGEST_RUN = 30


class NormalForms(NamedTuple):
    table: np.ndarray
    # Each is its length and then its code points.
    expansions: np.ndarray


def normalise(text: str, form: str, *, lower: bool = False) -> str:
    """`form` is `nfkc` or `none`; only `nfkc` lower-cases."""
    if form == "none":
        return text
    text = "".join(unicodedata.normalize("NFKC", piece) for piece in _with_short_runs(text))
    # Without the final sigma, lower-casing depends on no neighbour.
    return text.lower().replace("ς", "σ") if lower else text


def _with_short_runs(text: str) -> list[str]:
    """Cut inside any long run of marks, which `unicodedata` would sort in quadratic time."""
    if b"\1\1" not in bytes(map(joins_previous, text[:: _LONGEST_RUN // 2])):
        return [text]
    runs = re.finditer(rb"\x01{%d}(?=\x01)" % _LONGEST_RUN, bytes(map(joins_previous, text)))
    return [text[start:end] for start, end in pairwise([0, *(run.end() for run in runs), len(text)])]


def code_points(texts: Sequence[str], form: str = "none", *, lower: bool = False) -> Ragged:
    """The code points of `normalise(text, form, lower=lower)` for each text."""
    joined = bytearray("".join(texts), "utf-32-le", "surrogatepass")
    offsets = np.fromiter(accumulate(map(len, texts), initial=0), np.int64, len(texts) + 1)
    typed = Ragged(np.frombuffer(joined, np.int32), offsets)
    return typed if form == "none" else _normaliser(form, lower).apply(texts, typed)


def normal_forms(form: str, *, lower: bool = False) -> NormalForms:
    """It fills as `code_points` meets characters."""
    return _normaliser(form, lower).forms


def normalised(texts: list[str], form: str, *, lower: bool = False) -> Iterator[list[str]]:
    """`normalise` for each text, in batches."""
    return (code_points(batch, form, lower=lower).strings() for batch in in_batches(texts))


class _Normaliser:
    def __init__(self, form: str, lower: bool) -> None:
        self._normalise = functools.partial(normalise, form=form, lower=lower)
        # Unicode's expansions fill a fifth of this.
        self.forms = NormalForms(np.zeros(CODE_POINTS, np.int32), np.zeros(1 << 16, np.int32))
        self._table, self._expansions = self.forms
        self._used = 2
        self._lock = threading.Lock()

    def apply(self, texts: Sequence[str], typed: Ragged) -> Ragged:
        values, offsets, left = by_table(typed.values, typed.offsets, self.forms)
        if left.any() and len(unmet := typed.values[self._table[typed.values] == _UNMET]):
            self._learn(distinct(unmet))
            values, offsets, left = by_table(typed.values, typed.offsets, self.forms)
        if not left.any():
            return Ragged(values, offsets)
        rows = np.flatnonzero(left)
        slow = code_points([self._normalise(texts[row]) for row in rows.tolist()])
        order = np.arange(len(texts))
        order[rows] = len(texts) + np.arange(len(rows))
        return Ragged(values, offsets).followed_by(slow).take(order)

    def _learn(self, points: np.ndarray) -> None:
        with self._lock:
            for point in points[self._table[points] == _UNMET].tolist():
                normal = [ord(character) for character in self._normalise(chr(point))]
                if joins_previous(chr(point)):
                    self._table[point] = _JOINS
                elif len(normal) == 1:
                    self._table[point] = normal[0] + 1
                else:
                    self._expansions[self._used : self._used + len(normal) + 1] = [len(normal), *normal]
                    self._table[point] = -self._used
                    self._used += len(normal) + 1


@functools.lru_cache(1 << 14)
def joins_previous(character: str) -> bool:
    """Whether NFKC may merge or reorder `character` with the one before it."""
    first = unicodedata.normalize("NFKD", character)[0]
    return unicodedata.category(first)[0] == "M" or "\u1160" <= first <= "\u11ff"


_normaliser = functools.cache(_Normaliser)


@kernel
def by_table(points: np.ndarray, offsets: np.ndarray, forms: NormalForms) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows normalised; and True for each that is left empty, for a character that is unmet or may join."""
    ends, left = np.zeros(len(offsets), np.int64), np.empty(len(offsets) - 1, np.bool_)
    for row in range(len(left)):
        length = _normal_length(points[offsets[row] : offsets[row + 1]], forms)
        ends[row + 1], left[row] = ends[row] + max(length, 0), length < 0
    out = np.empty(ends[-1], np.int32)
    for row in range(len(left)):
        if not left[row]:
            _rewrite(points[offsets[row] : offsets[row + 1]], forms, out[ends[row] :])
    return out, ends, left


@inner_kernel
def _normal_length(text: np.ndarray, forms: NormalForms) -> int:
    """-1 if the table cannot tell."""
    length = len(text)
    for place in range(len(text)):
        entry = forms.table[np.uint32(text[place])]
        if entry <= 0:
            if entry >= _JOINS:
                return -1
            length += forms.expansions[-entry] - 1
    return length


@inner_kernel
def _rewrite(text: np.ndarray, forms: NormalForms, out: np.ndarray) -> None:
    written = 0
    for place in range(len(text)):
        entry = forms.table[np.uint32(text[place])]
        if entry > 0:
            out[written], written = entry - 1, written + 1
        else:
            for nth in range(forms.expansions[-entry]):
                out[written], written = forms.expansions[1 - entry + nth], written + 1
