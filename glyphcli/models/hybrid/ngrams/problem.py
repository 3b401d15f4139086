"""A corpus as the n-gram member learns from it: its features, and the settings that suit its size."""

from dataclasses import dataclass

import numpy as np

from glyphcli.compiled import kernel
from glyphcli.corpus.examples import Examples
from glyphcli.simd import LANES
from glyphcli.text.ngrams import ALWAYS_KEPT, NgramTrie
from glyphcli.text.ragged import Ragged
from glyphcli.text.tf_idf import Features, TfIdf

# All of these were chosen on validation rows of nine corpora.
# Texts longer than this on average gain nothing from wildcard pairs or from naive Bayes.
_SHORT_TEXT = 200
# Four-grams pay only where there are rows enough for them to recur.
_ROWS_FOR_FOUR_GRAMS = 15_000
# Pairs help where characters are lost or misread, and each costs as much time as an n-gram. So they reach as far as
# gives about so many, within bounds; and a corpus of more characters than this does without them.
_PAIRS, _REACH_BOUNDS, _MOST_PAIRED_CHARACTERS = 1_200_000, (2, 6), 2_000_000
# What a four-gram weighs beside a shorter n-gram, and all the pairs that begin at one character.
_FOUR_GRAM_WEIGHT, _PAIRS_WEIGHT = 0.6, 0.8
# How near to their optimum margins are solved, by the number of features. Only small corpora gain by being near.
_TOLERANCE_A_FEATURE, _TOLERANCE_BOUNDS = 1e-7, (0.03, 0.1)
# Among many classes a free bias is noise, so its variance is this over their number, within bounds.
_BIAS_VARIANCES, _BIAS_VARIANCE_BOUNDS = 30, (0.02, 0.5)
# Past this many classes, each has too few rows for naive Bayes or for four-grams.
_MANY_CLASSES = 100
_USUAL_BAYES = 0.3
# A few long documents train better as about so many windows, whose width is within bounds.
_WINDOWS, _WINDOW_BOUNDS = 1_500, (500, 20_000)
# N-grams + rows over all solvers that run at once, however many cores there are. Each takes some 130 bytes.
_NUMBERS_AT_ONCE = 6_000_000


@dataclass(frozen=True)
class Tuning:
    # The SVM's C, as a multiple of what the corpus's size suggests.
    cost: float = 1.3
    # The power of the class-scaled prior. At 0 it is flat.
    prior: float = 1.0
    # The power of idf, beyond its root, by which rare n-grams are favoured.
    rarity: float = 0.0
    # Naive Bayes's weight.
    bayes: float = 0.0


@dataclass(frozen=True)
class Shape:
    """What the features are. It follows from the size of the whole corpus."""

    order: int
    reach: int
    window: int
    short_texts: bool

    @classmethod
    def of(cls, texts: Ragged, classes: int) -> "Shape":
        characters = len(texts.values)
        short = characters <= _SHORT_TEXT * len(texts)
        has_pairs = short and characters <= _MOST_PAIRED_CHARACTERS
        reach = int(np.clip(_PAIRS // (characters + 1), *_REACH_BOUNDS)) if has_pairs else 0
        order = 4 if len(texts) >= _ROWS_FOR_FOUR_GRAMS and short and classes <= _MANY_CLASSES else 3
        return cls(order, reach, int(np.clip(characters / _WINDOWS, *_WINDOW_BOUNDS)), short)


class Problem:
    def __init__(self, examples: Examples, shape: Shape, seed: int) -> None:
        self.examples, self.shape, self.seed = examples, shape, seed
        windows, self.owners = examples.tokens.windows(shape.window)
        self.windows = windows
        trie, counts = NgramTrie.count(windows, shape.order, shape.reach)
        sizes = [len(each) for each in counts] + [0] * (not shape.reach)
        pair_weight = _PAIRS_WEIGHT / max(shape.reach, 1) ** 0.5
        kinds = np.array([1.0] * ALWAYS_KEPT + [_FOUR_GRAM_WEIGHT] * (shape.order - ALWAYS_KEPT) + [pair_weight], "f4")
        # An n-gram that the trie holds only because it recurs must recur in a fold's own rows, or folds would flatter.
        self.least_rows = np.where(np.arange(len(trie)) < sum(sizes[: ALWAYS_KEPT + 1]), 1, 2).astype(np.int8)

        self.trie, all_known = trie, np.sign(np.arange(len(trie), dtype=np.float32))
        unknown_weights = np.sqrt(self.idf_of(np.zeros(1))) * kinds
        counted, unknown = TfIdf.of(trie, shape.reach, all_known, unknown_weights).counts(windows)
        self.frequencies = occurrences(counted, np.arange(len(windows)), len(trie))
        self.idf = self.idf_of(self.frequencies)
        weights = np.sqrt(self.idf) * np.repeat(np.append(np.float32(0), kinds), sizes)
        self.tf_idf = TfIdf.of(trie, shape.reach, weights, unknown_weights)
        self.features = self.tf_idf.weighed(counted, unknown)
        classes = examples.targets.shape[1]
        # Classes are solved a cache line at a time, which bounds memory however many there are.
        self.blocks = [slice(first, min(first + LANES, classes)) for first in range(0, classes, LANES)]
        self.bias_variance = np.clip(_BIAS_VARIANCES / classes, *_BIAS_VARIANCE_BOUNDS)
        self.tolerance = float(np.clip(_TOLERANCE_A_FEATURE * len(counted.nodes), *_TOLERANCE_BOUNDS))
        self.most_solvers = max(_NUMBERS_AT_ONCE // (len(trie) + len(windows)), 1)

    def idf_of(self, frequencies: np.ndarray) -> np.ndarray:
        return (np.log((1 + len(self.windows)) / (1 + frequencies.clip(1))) + 1).astype(np.float32)

    @property
    def allows_bayes(self) -> bool:
        """Naive Bayes shifts all of a row's margins together, which only one label a row can ignore."""
        return not self.examples.multi_label

    @property
    def usual_tuning(self) -> Tuning:
        suits_bayes = self.shape.short_texts and self.examples.targets.shape[1] <= _MANY_CLASSES
        return Tuning(bayes=_USUAL_BAYES if suits_bayes and self.allows_bayes else 0.0)


def occurrences(features: Features, rows: np.ndarray, size: int) -> np.ndarray:
    counts = np.zeros((size, 1), np.float32)
    count_classes(features.nodes, features.offsets, rows, np.ones((len(rows), 1), bool), counts)
    return counts[:, 0]


@kernel
def count_classes(
    nodes: np.ndarray, offsets: np.ndarray, rows: np.ndarray, targets: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Add each n-gram's rows in each class to `counts`, by `targets`, which may be weights. Returns the totals."""
    totals = np.zeros(counts.shape[1])
    for nth, row in enumerate(rows):
        for label in range(targets.shape[1]):
            if targets[nth, label]:
                totals[label] += targets[nth, label] * (offsets[row + 1] - offsets[row])
                for node in nodes[offsets[row] : offsets[row + 1]]:
                    counts[np.uint32(node), label] += np.float32(targets[nth, label])
    return totals
