"""What is known of each character that has been met: its role, and the characters that it may stand for."""

import threading
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glyphcli.spelling.rivals import Rivals
from glyphcli.text.normalising import CODE_POINTS

LETTER, LATIN, DIGIT, SPACE, PUNCTUATION, SYMBOL, STRETCH = range(7)
_STRETCHES = "ー〜~ぁぃぅぇぉっァィゥェォッ"


class Met(NamedTuple):
    # For each code point, its row; 0 if it has not been met.
    rows: np.ndarray
    roles: np.ndarray
    # Row `n` has the rivals from `offsets[n]` to `offsets[n + 1]`, the likeliest first.
    offsets: np.ndarray
    rivals: np.ndarray
    log_odds: np.ndarray
    kinds: np.ndarray


class Characters:
    """Starts with the training alphabet, and finds the rivals of any other character when it first comes."""

    def __init__(self, alphabet: np.ndarray, rivals: Rivals, find_rivals: Callable[[np.ndarray], Rivals]) -> None:
        self._find_rivals, self._lock = find_rivals, threading.Lock()
        nothing = (np.zeros(0, dtype) for dtype in (np.int32, np.float32, np.int8))
        self._met = Met(np.zeros(CODE_POINTS, np.int32), np.zeros(1, np.int8), np.zeros(2, np.int64), *nothing)
        self._remember(alphabet, rivals)

    def meet(self, points: np.ndarray) -> Met:
        with self._lock:
            unmet = points[self._met.rows[points] == 0]
            if len(unmet):
                self._remember(new := np.unique(unmet), self._find_rivals(new))
            return self._met

    def _remember(self, points: np.ndarray, rivals: Rivals) -> None:
        rows, *old = self._met
        rows[points] = len(self._met.roles) + np.arange(len(points))
        roles = [role_of(character) for character in map(chr, points.tolist())]
        new = roles, self._met.offsets[-1] + np.cumsum(rivals.counts, dtype=np.int64), *rivals[1:]
        self._met = Met(rows, *(np.append(a, np.asarray(b, a.dtype)) for a, b in zip(old, new, strict=True)))


def role_of(character: str) -> int:
    if character in _STRETCHES:
        return STRETCH
    if character.isalnum():
        return DIGIT if character.isdecimal() else LATIN if character.isascii() else LETTER
    if character.isspace():
        return SPACE
    return PUNCTUATION if unicodedata.category(character)[0] == "P" else SYMBOL
