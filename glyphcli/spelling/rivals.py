"""The characters of the training alphabet that a typed one may stand for: its look-alikes, and its kin.

Characters are kin if they share a key: an equal form, a part or a sound.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.spelling.channel import KINDS, LOOKALIKE, Channel
from glyphcli.spelling.likeness import Likeness, LikenessRule
from glyphcli.spelling.trigrams import Trigrams
from glyphcli.text.ragged import rows_of

_COMPARED_AT_ONCE, _GROUPS_A_RIVAL = 256, 8


class Rivals(NamedTuple):
    """So many for each character in turn, the likeliest first."""

    counts: np.ndarray
    points: np.ndarray
    # Of the typed character, where this one was meant.
    log_odds: np.ndarray
    kinds: np.ndarray


class Kin(NamedTuple):
    """Two lists of keys. The log-odds of a typed and a meant character with the same key add up."""

    typed: np.ndarray  # ascending
    typed_keys: np.ndarray
    typed_log_odds: np.ndarray
    meant_keys: np.ndarray  # ascending
    meant: np.ndarray
    meant_log_odds: np.ndarray
    kinds: np.ndarray


# For each candidate: the typed character's number, the meant one, the log-odds and the kind.
_Candidates = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class RivalFinder:
    def __init__(
        self, alphabet: np.ndarray, model: Trigrams, kin: Kin, glyphs: Arrays, rule: LikenessRule, channel: Channel
    ) -> None:
        self._alphabet, self._model, self._kin, self._channel = alphabet, model, kin, channel
        self._glyphs, self._rule = glyphs, rule

    def __call__(self, points: np.ndarray) -> Rivals:
        """Of each kind, those that are likeliest given how common they are."""
        found = zip(self._kin_of(points), *self._lookalikes_of(points), strict=True)
        typed, meant, log_odds, kinds = map(np.concatenate, found)
        groups = typed * len(KINDS) + kinds
        order = _by_group(groups, log_odds + self._usual(meant))
        ranks = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
        kept = order[ranks < np.array(self._channel.rivals)[kinds[order]]]
        kept = kept[_by_group(typed[kept], log_odds[kept])]
        counts = np.bincount(typed[kept], minlength=len(points)).astype(np.uint8)
        return Rivals(counts, meant[kept].astype(np.int32), log_odds[kept].astype(np.float16), kinds[kept])

    def _kin_of(self, points: np.ndarray) -> _Candidates:
        kin = self._kin
        typed, typed_rows = matches(kin.typed, points)
        nth, rows = matches(kin.meant_keys, kin.typed_keys[typed_rows])
        others = kin.meant[rows] != points[typed[nth]]
        nth, rows = nth[others], rows[others]
        log_odds = kin.typed_log_odds[typed_rows[nth]].astype(np.float32) + kin.meant_log_odds[rows]
        return typed[nth], kin.meant[rows], log_odds, kin.kinds[rows]

    def _lookalikes_of(self, points: np.ndarray) -> Iterator[_Candidates]:
        alphabet, channel, usual = self._alphabet, self._channel, self._usual(self._alphabet)
        count = min(channel.rivals[LOOKALIKE], len(alphabet))
        drawn = np.flatnonzero(rows_of(self._glyphs["codepoints"], points)[1] & (count > 0))
        for first in range(0, len(drawn), _COMPARED_AT_ONCE):
            batch = drawn[first : first + _COMPARED_AT_ONCE]
            likeness = self._likeness(points[batch])
            own, is_in_alphabet = rows_of(alphabet, points[batch])
            likeness[is_in_alphabet, own[is_in_alphabet]] = 0
            rows, columns = _highest(likeness + usual / np.float32(channel.unlikeness_cost), count)
            is_like = likeness[rows, columns] > 0
            rows, columns = rows[is_like], columns[is_like]
            log_odds = channel.unlikeness_cost * (likeness[rows, columns] - 1) - channel.lookalike_cost
            yield batch[rows], alphabet[columns], log_odds, np.full(len(rows), LOOKALIKE, np.int8)

    def _usual(self, points: np.ndarray) -> np.ndarray:
        return np.log(self._model.chances[self._model.unigrams[points], 0])

    @cached_property
    def _likeness(self) -> Likeness:
        return Likeness(self._glyphs, self._alphabet, self._rule)


def matches(ascending: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a place in `values` and one in `ascending` that hold the same."""
    starts = np.searchsorted(ascending, values)
    counts = np.searchsorted(ascending, values, "right") - starts
    places = np.repeat(np.arange(len(values)), counts)
    return places, np.arange(len(places)) - (np.cumsum(counts) - counts - starts)[places]


def _highest(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of each row's `count` highest scores, and of a few more.

    The bar is set by the maxima of groups of columns, which takes a fifth of the time of `np.argpartition`.
    """
    groups = min(_GROUPS_A_RIVAL * count, scores.shape[1])
    grouped = scores[:, : scores.shape[1] // groups * groups].reshape(len(scores), -1, groups)
    bars = np.partition(grouped.max(axis=1), -count, axis=1)[:, -count, None]
    return np.divmod(np.flatnonzero(scores >= bars), scores.shape[1])


def _by_group(groups: np.ndarray, nats: np.ndarray) -> np.ndarray:
    """The order by group, and then from the most nats down. One sort is several times as quick as `lexsort`."""
    return np.argsort(groups * 1000.0 - nats, kind="stable")
