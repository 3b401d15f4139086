"""Two typed characters that stand for one: a character's parts, loose jamo, or a kana and its mark."""

from typing import NamedTuple

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.glyphs.parts import NAT
from glyphcli.spelling.channel import Channel
from glyphcli.spelling.forms import seconds_of
from glyphcli.text.scripts import KANA_LETTERS

# Left, right, top and bottom.
SIDES = 4
# Parts and pairs are all in the Basic Multilingual Plane.
PART_POINTS = 0x10000


class Joins(NamedTuple):
    # Pairs that are known outright, as `Forms` has them; and True for each character that ends one.
    pairs: np.ndarray
    rewritten: np.ndarray
    ends_pair: np.ndarray
    # `starts[part * SIDES + side]` begins the wholes, ascending, that have this part on this side.
    starts: np.ndarray
    wholes: np.ndarray
    log_chances: np.ndarray
    # By the same index: the log-chance that a side is typed so although it looks unlike it.
    unlike: np.ndarray

    @classmethod
    def of(cls, arrays: Arrays, channel: Channel) -> "Joins":
        keys, log_chances = arrays["part_keys"], arrays["surprisals"] / np.float32(-NAT)
        starts, ends_pair = np.zeros(PART_POINTS * SIDES + 1, np.int32), np.zeros(PART_POINTS, bool)
        np.cumsum(np.bincount(keys, minlength=PART_POINTS * SIDES), out=starts[1:])
        ends_pair[seconds_of(arrays["pairs"])] = True
        uses, unlike = np.bincount(keys, np.exp(log_chances)), np.full(PART_POINTS * SIDES, -np.inf, np.float32)
        radicals = np.flatnonzero(uses >= 1)
        unlike[radicals] = np.log(channel.unlike_share * SIDES * uses[radicals] / uses.sum())
        lefts = unlike[::SIDES][KANA_LETTERS.start : KANA_LETTERS.stop]
        np.maximum(lefts, channel.unlike_kana, out=lefts)
        return cls(arrays["pairs"], arrays["rewritten"], ends_pair, starts, arrays["wholes"], log_chances, unlike)
