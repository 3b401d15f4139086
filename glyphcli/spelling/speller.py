"""Respelling look-alikes as the training text would have them, by a noisy channel.

A character that the training text never showed in this company may stand for another that looks
like it. A trigram model of the training text and the likeness of the glyphs decide. A passage is
respelled only if it gains enough as a whole, which leaves a rare but correct character alone.
"""

import threading
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from glyphcli.artifacts import Arrays, Part
from glyphcli.spelling import search
from glyphcli.spelling.likeness import Likeness, LikenessRule
from glyphcli.text.ngrams import NgramTrie
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.ragged import Ragged


@dataclass(frozen=True)
class Channel:
    """The speller's numbers, as chosen on validation rows. A model stores its own."""

    passage: int = 64
    rivals: int = 40
    # In nats: what any replacement costs, what one between unrelated glyphs costs more, and what a passage must gain.
    cost: float = 2.5
    unlikeness_cost: float = 24.0
    least_gain: float = 2.5
    discount: float = 0.85
    # How often an unseen character is expected in a text as long as the training text.
    unseen_count: float = 0.03
    # The search follows this many spellings, and none that is more nats behind the best than its width.
    beam: int = 6
    beam_width: float = 7.0


def fit_speller(texts: Ragged, glyphs: Arrays) -> Part:
    trie, counts = NgramTrie.count(texts, order=3)
    numbers = {"channel": asdict(Channel()), "likeness": asdict(LikenessRule())}
    arrays = {"key_steps": trie.packed(), "counts": np.concatenate(counts).astype(np.uint32)}
    # The training alphabet's rivals take too long to find again in every process.
    rivals, log_odds = Speller(Part(numbers, arrays), glyphs).find_rivals(trie.alphabet)
    return Part(numbers, arrays | {"rivals": rivals, "log_odds": log_odds})


class Speller:
    def __init__(self, part: Part, glyphs: Arrays) -> None:
        self._channel, self._rule = Channel(**part.numbers["channel"]), LikenessRule(**part.numbers["likeness"])
        self._trie, self._glyphs = NgramTrie.unpack(part.arrays["key_steps"]), glyphs
        self._chances = _trigram_model(self._trie, part.arrays["counts"], self._channel)
        self._choice_of = np.zeros(CODE_POINTS, np.int32)
        self._rivals = np.zeros((1, self._channel.rivals), np.int32)
        self._odds = np.zeros(self._rivals.shape, np.float32)
        self._lock = threading.Lock()
        if "rivals" in part.arrays:
            self._remember(self._trie.alphabet, part.arrays["rivals"], part.arrays["log_odds"])

    def respell(self, typed: Ragged) -> Ragged:
        """`typed` as it was probably meant. Each character is replaced by one, so places are kept."""
        channel, passages = self._channel, typed.windows(self._channel.passage)[0]
        trie = self._trie.unigrams, self._trie.slots, self._trie.shift
        doubts = np.flatnonzero(search.doubtful(typed.values, passages.offsets, *trie))
        choices = np.zeros(len(typed.values), np.int32)
        choices[doubts] = self._choices(typed.values[doubts])
        lattice = typed.values, passages.offsets, choices, self._rivals, self._odds
        meant, gains = search.best_spellings(*lattice, *trie, self._chances, channel.beam, channel.beam_width)
        return typed.with_values(np.where(np.repeat(gains > channel.least_gain, passages.lengths), meant, typed.values))

    def find_rivals(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each character, those that it most probably stands for, the most alike first; and their log-odds."""
        alphabet, channel = self._trie.alphabet, self._channel
        count, shape = min(channel.rivals, len(alphabet)), (len(points), channel.rivals)
        rivals, odds = np.zeros(shape, np.int32), np.zeros(shape, np.float16)
        usual = np.log(self._chances[1 : len(alphabet) + 1, 0])
        for first in range(0, len(points), 128):
            rows = slice(first, first + 128)
            likeness = self._likeness(points[rows])
            likeness[points[rows, None] == alphabet] = 0
            log_odds = channel.unlikeness_cost * (likeness - 1) - channel.cost
            best = np.argpartition(-log_odds - usual, count - 1, axis=1)[:, :count]
            best = np.take_along_axis(best, np.argsort(-np.take_along_axis(log_odds, best, 1), axis=1), 1)
            rivals[rows, :count] = alphabet[best] * (np.take_along_axis(likeness, best, 1) > 0)
            odds[rows, :count] = np.take_along_axis(log_odds, best, 1)
        return rivals, odds

    def _choices(self, points: np.ndarray) -> np.ndarray:
        with self._lock:
            new = np.unique(points[self._choice_of[points] == 0])
            if len(new):
                self._remember(new, *self.find_rivals(new))
        return self._choice_of[points]

    def _remember(self, points: np.ndarray, rivals: np.ndarray, log_odds: np.ndarray) -> None:
        first = len(self._rivals)
        self._rivals = np.concatenate([self._rivals, rivals])
        self._odds = np.concatenate([self._odds, np.exp(log_odds.astype(np.float32))])
        self._choice_of[points] = first + np.arange(len(points))

    @cached_property
    def _likeness(self) -> Likeness:
        return Likeness(self._glyphs, self._trie.alphabet, self._rule)


def _trigram_model(trie: NgramTrie, counts: np.ndarray, channel: Channel) -> np.ndarray:
    """Absolute discounting, in the form that `search.best_spellings` takes. Node 0 is any unseen character."""
    parents = trie.parents
    discounted = (counts - channel.discount) / counts[parents]
    discounted[0] = 0
    left_over = (1 - np.bincount(parents, discounted, len(trie))).clip(1e-6)
    discounted[0] = channel.unseen_count / counts[0]
    return np.stack([discounted, left_over], axis=1).astype(np.float32)
