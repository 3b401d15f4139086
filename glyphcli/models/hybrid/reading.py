"""Reading look-alikes as the training text would spell them, by a noisy channel.

A character that the training text never showed in this company may stand for another that looks
like it. A trigram model of the training text and the likeness of the glyphs decide. A passage is
re-read only if it gains enough as a whole, which leaves a rare but correct character alone.
"""

import threading
from functools import cached_property

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.models.hybrid import kernels
from glyphcli.models.hybrid.ngrams import NgramIndex
from glyphcli.spelling.likeness import Likeness
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.ragged import Ragged

_PASSAGE, _RIVALS = 64, 40
# In nats: what any replacement costs, what one between unrelated glyphs costs more, and what a
# passage must gain.
_COST, _UNLIKENESS_COST, _LEAST_GAIN = 2.5, 24.0, 2.5
_DISCOUNT = 0.85
# How often an unseen character is expected in a text as long as the training text.
_UNSEEN_COUNT = 0.03


class Reader:
    def __init__(self, index: NgramIndex, counts: np.ndarray, glyphs: Arrays, known: Arrays | None = None) -> None:
        """`known` is what `known_rivals` gave. Other characters' rivals are found when they are met."""
        self._index, self._glyphs = index, glyphs
        self._chances = _trigram_model(index, counts)
        self._choice_of = np.zeros(CODE_POINTS, np.int32)
        self._rivals, self._odds = np.zeros((1, _RIVALS), np.int32), np.zeros((1, _RIVALS), np.float32)
        self._lock = threading.Lock()
        if known:
            self._remember(index.alphabet, known["rivals"], known["log_odds"])

    def read(self, points: Ragged) -> Ragged:
        """`points` as they were probably meant. Each character is replaced by one, so places are kept."""
        index, passages = self._index, points.windows(_PASSAGE)[0]
        trie = index.unigrams, index.slots, index.shift
        doubts = np.flatnonzero(kernels.doubtful(points.values, passages.offsets, *trie))
        choices = np.zeros(len(points.values), np.int32)
        choices[doubts] = self._choices(points.values[doubts])
        read, gains = kernels.best_readings(
            points.values, passages.offsets, choices, self._rivals, self._odds, *trie, self._chances
        )
        return points.with_values(np.where(np.repeat(gains > _LEAST_GAIN, passages.lengths), read, points.values))

    def known_rivals(self) -> Arrays:
        """The training alphabet's rivals, which take too long to find again in every process."""
        return dict(zip(("rivals", "log_odds"), self._find_rivals(self._index.alphabet), strict=True))

    def _choices(self, points: np.ndarray) -> np.ndarray:
        with self._lock:
            new = np.unique(points[self._choice_of[points] == 0])
            if len(new):
                self._remember(new, *self._find_rivals(new))
        return self._choice_of[points]

    def _remember(self, points: np.ndarray, rivals: np.ndarray, log_odds: np.ndarray) -> None:
        first = len(self._rivals)
        self._rivals = np.concatenate([self._rivals, rivals])
        self._odds = np.concatenate([self._odds, np.exp(log_odds.astype(np.float32))])
        self._choice_of[points] = first + np.arange(len(points))

    def _find_rivals(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each character, those that it most probably stands for, the most alike first."""
        alphabet = self._index.alphabet
        count = min(_RIVALS, len(alphabet))
        rivals, odds = (
            np.zeros((len(points), _RIVALS), np.int32),
            np.zeros((len(points), _RIVALS), np.float16),
        )
        usual = np.log(self._chances[1 : len(alphabet) + 1, 0])
        for first in range(0, len(points), 128):
            rows = slice(first, first + 128)
            likeness = self._likeness(points[rows])
            likeness[points[rows, None] == alphabet] = 0
            log_odds = _UNLIKENESS_COST * (likeness - 1) - _COST
            best = np.argpartition(-log_odds - usual, count - 1, axis=1)[:, :count]
            best = np.take_along_axis(best, np.argsort(-np.take_along_axis(log_odds, best, 1), axis=1), 1)
            rivals[rows, :count] = alphabet[best] * (np.take_along_axis(likeness, best, 1) > 0)
            odds[rows, :count] = np.take_along_axis(log_odds, best, 1)
        return rivals, odds

    @cached_property
    def _likeness(self) -> Likeness:
        return Likeness(self._glyphs, self._index.alphabet)


def _trigram_model(index: NgramIndex, counts: np.ndarray) -> np.ndarray:
    """Absolute discounting, in the form that `kernels.best_readings` takes. Node 0 is any unseen character."""
    discounted = (counts - _DISCOUNT) / counts[index.parents]
    discounted[0] = 0
    left_over = (1 - np.bincount(index.parents, discounted, len(index))).clip(1e-6)
    discounted[0] = _UNSEEN_COUNT / counts[0]
    return np.stack([discounted, left_over], axis=1).astype(np.float32)
