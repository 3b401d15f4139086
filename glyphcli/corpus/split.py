"""Which rows to hold out.

A text's side follows from a seeded hash of the text alone, so its copies stay together, in this
corpus and in any other, whatever the order of the rows.
"""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import compress

import numpy as np

from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.text import code_points
from glyphcli.errors import require

_TEXTS_AT_ONCE = 2_000
_MOST_VALIDATION_ROWS = 6_000


def fingerprints(texts: Sequence[str]) -> np.ndarray:
    """A 64-bit hash of each text, blind to character width and to spaces around it."""
    digests = bytearray()
    for first in range(0, len(texts), _TEXTS_AT_ONCE):
        for text in code_points(texts[first : first + _TEXTS_AT_ONCE], "nfkc").strings():
            digests += blake2b(text.strip().encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return np.frombuffer(digests, "<i8").astype(np.int64)


def positions(prints: np.ndarray, seed: int) -> np.ndarray:
    """Where each fingerprint falls in [0, 1) under `seed` (the SplitMix64 finaliser)."""
    mixed = prints.view(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (mixed >> np.uint64(11)) / 2.0**53


def hold_out(corpus: Corpus, share: float, seed: int, seen: np.ndarray | None = None) -> np.ndarray:
    """True for about `share` of the rows: by text, by group, or the latest.

    Every label keeps a training row, and so does any text whose fingerprint is in `seen`: what
    word vectors or a coarse model were fitted on can no longer test anything.
    """
    require(0 <= share < 1, f"--holdout is a share of the rows, from 0 to below 1, not {share}.")
    if share == 0:
        return np.zeros(len(corpus), bool)
    prints = fingerprints(corpus.texts)
    units = _units(corpus, prints)
    held = _ranks(corpus, units, seed) < share
    return _sparing_labels(corpus, units, held if seen is None else held & ~np.isin(prints, seen))


def validation_folds(corpus: Corpus, share: float, seed: int, count: int = 1) -> list[np.ndarray]:
    """Up to `count` masks of training rows for tuning, which do not overlap. Each has about `share` of them."""
    share = min(share, _MOST_VALIDATION_ROWS / len(corpus))
    units = _units(corpus, fingerprints(corpus.texts))
    # Another seed, because the rows that fall first under `seed` are the held-out ones.
    numbers = _ranks(corpus, units, seed + 2**32) // share
    return [_sparing_labels(corpus, units, numbers == fold) for fold in range(count if corpus.times is None else 1)]


def fold_numbers(corpus: Corpus, folds: int, seed: int) -> np.ndarray:
    """Each row's fold for cross-validation. Folds are even, and copies and groups stay together."""
    ranks = np.unique(positions(_units(corpus, fingerprints(corpus.texts)), seed), return_inverse=True)[1]
    require(
        2 <= folds <= ranks.max() + 1,
        f"{corpus.name} cannot be cut into {folds} folds. Use from 2 to {ranks.max() + 1}.",
    )
    return ranks % folds


def _units(corpus: Corpus, prints: np.ndarray) -> np.ndarray:
    """A fingerprint shared by the rows that must fall on one side."""
    return prints if corpus.groups is None else fingerprints(corpus.groups)


def _ranks(corpus: Corpus, units: np.ndarray, seed: int) -> np.ndarray:
    """From 0 to 1, in the order in which rows are taken out."""
    if corpus.times is None:
        return positions(units, seed)
    times = np.array(corpus.times)
    return 1 - (np.searchsorted(np.sort(times), times) + 0.5) / len(times)


def _sparing_labels(corpus: Corpus, units: np.ndarray, held: np.ndarray) -> np.ndarray:
    """`held` without any unit that has a row outside it, or that some label cannot do without."""
    held = held & ~np.isin(units, units[~held])
    trained = {label for row in set(compress(corpus.labels, ~held)) for label in row}
    for row in np.flatnonzero(held)[np.argsort(units[held], kind="stable")]:
        if not trained.issuperset(corpus.labels[row]):
            together = np.flatnonzero(units == units[row])
            held[together] = False
            trained.update(label for other in together for label in corpus.labels[other])
    return held
