"""Texts as arrays of code points, normalised on the way.

`unicodedata.normalize` is slower than all the rest of prediction. Most characters normalise on
their own, so they go through a table that fills as characters are met. Only a text with a
character that may join its neighbour (a combining mark, a Hangul jamo) takes the slow way.
"""

import functools
import threading
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from glyphcli.compiled import kernel
from glyphcli.text.batches import in_batches
from glyphcli.text.ragged import Ragged

CODE_POINTS = 0x110000
# Table entries. A positive one is the replacement plus 1; one below _JOINS points at an expansion.
_UNMET, _JOINS = 0, -1


def normalise(text: str, form: str, *, lower: bool = False) -> str:
    """`form` is `nfkc` or `none`; only `nfkc` lower-cases."""
    if form == "none":
        return text
    text = unicodedata.normalize("NFKC", text)
    # Without the final sigma, lower-casing depends on no neighbour.
    return text.lower().replace("ς", "σ") if lower else text


def code_points(texts: Sequence[str], form: str = "none", *, lower: bool = False) -> Ragged:
    """The code points of `normalise(text, form, lower=lower)` for each text."""
    joined = bytearray("".join(texts).encode("utf-32-le", "surrogatepass"))
    typed = Ragged.from_lengths(np.frombuffer(joined, np.int32), list(map(len, texts)))
    return typed if form == "none" else _normaliser(form, lower).apply(texts, typed)


def normalised(texts: list[str], form: str, *, lower: bool = False) -> Iterator[list[str]]:
    """`normalise` for each text, in batches."""
    return (code_points(batch, form, lower=lower).strings() for batch in in_batches(texts))


class _Normaliser:
    def __init__(self, form: str, lower: bool) -> None:
        self._normalise = functools.partial(normalise, form=form, lower=lower)
        self._table = np.zeros(CODE_POINTS, np.int32)
        # Each expansion is its length and then its code points; Unicode's fill a fifth of this.
        self._expansions = np.zeros(1 << 16, np.int32)
        self._used = 2
        self._lock = threading.Lock()

    def apply(self, texts: Sequence[str], typed: Ragged) -> Ragged:
        lengths, joining, unmet = _survey(typed.values, typed.offsets, self._table, self._expansions)
        if unmet:
            self._learn(np.unique(typed.values[self._table[typed.values] == _UNMET]))
            lengths, joining, _ = _survey(typed.values, typed.offsets, self._table, self._expansions)
        slow_rows = np.flatnonzero(joining)
        slow = code_points([self._normalise(texts[row]) for row in slow_rows.tolist()])
        lengths[slow_rows] = slow.lengths
        values = np.empty(lengths.sum(), np.int32)
        _rewrite(typed.values, typed.offsets, self._table, self._expansions, joining, slow.values, lengths, values)
        return Ragged.from_lengths(values, lengths)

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


def joins_previous(character: str) -> bool:
    """Whether NFKC may merge or reorder `character` with the one before it."""
    first = unicodedata.normalize("NFKD", character)[0]
    return unicodedata.category(first)[0] == "M" or "\u1160" <= first <= "\u11ff"


_normaliser = functools.cache(_Normaliser)


@kernel
def _survey(
    points: np.ndarray, offsets: np.ndarray, table: np.ndarray, expansions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    lengths = offsets[1:] - offsets[:-1]
    joining = np.zeros(len(lengths), np.bool_)
    unmet = False
    for row in range(len(lengths)):
        for point in points[offsets[row] : offsets[row + 1]]:
            entry = table[point]
            if entry > 0:
                continue
            if entry == _UNMET:
                unmet = True
            elif entry == _JOINS:
                joining[row] = True
            else:
                lengths[row] += expansions[-entry] - 1
    return lengths, joining, unmet


@kernel
def _rewrite(
    points: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    expansions: np.ndarray,
    joining: np.ndarray,
    slow: np.ndarray,
    lengths: np.ndarray,
    out: np.ndarray,
) -> None:
    written = slow_read = 0
    for row in range(len(lengths)):
        if joining[row]:
            for _ in range(lengths[row]):
                out[written] = slow[slow_read]
                written, slow_read = written + 1, slow_read + 1
            continue
        for point in points[offsets[row] : offsets[row + 1]]:
            entry = table[point]
            if entry > 0:
                out[written] = entry - 1
                written += 1
            else:
                for nth in range(expansions[-entry]):
                    out[written] = expansions[1 - entry + nth]
                    written += 1
