"""What is known of each character that has been met: its role, how common it is anywhere, and its rivals."""

import threading
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.compiled import inner_kernel
from glyphcli.spelling.rivals import Rivals
from glyphcli.text.normalising import CODE_POINTS

LETTER, LATIN, DIGIT, SPACE, PUNCTUATION, SYMBOL, STRETCH = range(7)
_STRETCHES = "ー〜~ぁぃぅぇぉっァィゥェォッ"


class Met(NamedTuple):
    # For each code point, its row; 0 if it has not been met.
    rows: np.ndarray
    roles: np.ndarray
    # Which of the channel's blind surprisals it has.
    tiers: np.ndarray
    # Row `n` has the rivals from `offsets[n]` to `offsets[n + 1]`, the likeliest first.
    offsets: np.ndarray
    rivals: np.ndarray
    log_odds: np.ndarray
    kinds: np.ndarray


class Characters:
    """Finds the rivals of a character when it first comes. A `Met` stays good for the characters met before it."""

    def __init__(self, tiers: Arrays, find_rivals: Callable[[np.ndarray], Rivals]) -> None:
        self._find_rivals, self._lock = find_rivals, threading.Lock()
        self._tiers = np.zeros(CODE_POINTS, np.int8)
        self._tiers[tiers["points"]] = tiers["tiers"]
        unmet = np.zeros(1, np.int8), np.zeros(1, np.int8), np.zeros(2, np.int64)
        no_rivals = (np.zeros(0, dtype) for dtype in (np.int32, np.float32, np.int8))
        self._met = Met(np.zeros(CODE_POINTS, np.int32), *unmet, *no_rivals)

    def meet(self, points: np.ndarray) -> Met:
        with self._lock:
            unmet = points[self._met.rows[points] == 0]
            if len(unmet):
                self.remember(new := np.unique(unmet), self._find_rivals(new))
            return self._met

    def remember(self, points: np.ndarray, rivals: Rivals) -> None:
        rows, *old = self._met
        roles = np.array([_role_of(character) for character in map(chr, points.tolist())], np.int8)
        ends = self._met.offsets[-1] + np.cumsum(rivals.counts, dtype=np.int64)
        new: list[np.ndarray] = [roles, self._tiers[points], ends, rivals.points, rivals.log_odds, rivals.kinds]
        first = len(self._met.roles)
        self._met = Met(rows, *(_extended(own, more) for own, more in zip(old, new, strict=True)))
        rows[points] = first + np.arange(len(points))


def _extended(array: np.ndarray, more: np.ndarray) -> np.ndarray:
    """In the room behind `array`, which doubles, so that a new character does not cost a copy of all the others."""
    room, size = array if array.base is None else array.base, len(array) + len(more)
    if size > len(room):
        room = np.empty(2 * size, array.dtype)
        room[: len(array)] = array
    room[len(array) : size] = more
    return room[:size]


@inner_kernel
def has_met(met: Met, points: np.ndarray) -> bool:
    are_met = True
    for place in range(len(points)):
        row = met.rows[np.uint32(points[place])]
        are_met &= (row > 0) & (row < len(met.roles))
    return are_met


def _role_of(character: str) -> int:
    if character in _STRETCHES:
        return STRETCH
    if character.isalnum():
        return DIGIT if character.isdecimal() else LATIN if character.isascii() else LETTER
    if character.isspace():
        return SPACE
    return PUNCTUATION if unicodedata.category(character)[0] == "P" else SYMBOL
