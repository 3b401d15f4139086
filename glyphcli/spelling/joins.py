"""Two typed characters that stand for one: a character's parts, loose jamo, or a kana and its mark."""

from typing import NamedTuple

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.glyphs.parts import NAT

SIDES = 4
# Parts are all in the Basic Multilingual Plane.
PART_POINTS = 0x10000


class Joins(NamedTuple):
    # Pairs that are known outright: their keys, ascending, and what they become, where 0 is nothing.
    pairs: np.ndarray
    rewritten: np.ndarray
    # `starts[part * SIDES + side]` begins the wholes, ascending, that have this part on this side.
    starts: np.ndarray
    wholes: np.ndarray
    log_chances: np.ndarray
    # By the same index: the log-chance that a side is typed so although it looks unlike it, as `水` for `氵`.
    unlike: np.ndarray

    @classmethod
    def of(cls, arrays: Arrays, unlike_share: float, unused_part: float) -> "Joins":
        keys, log_chances = arrays["part_keys"], arrays["surprisals"] / np.float32(-NAT)
        starts = np.zeros(PART_POINTS * SIDES + 1, np.int32)
        np.cumsum(np.bincount(keys, minlength=PART_POINTS * SIDES), out=starts[1:])
        uses = np.bincount(keys, np.exp(log_chances), PART_POINTS * SIDES).astype(np.float32)
        unlike = np.log((uses + unused_part) * np.float32(unlike_share * SIDES / (uses.sum() + 1)))
        return cls(arrays["pairs"], arrays["rewritten"], starts, arrays["wholes"], log_chances, unlike)
