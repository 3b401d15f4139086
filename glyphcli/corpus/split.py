"""Which rows to hold out.

A text's side follows from a seeded hash of the text alone, so its copies stay together, in this
corpus and in any other, whatever the order of the rows.
"""

import unicodedata
from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from glyphcli.corpus.corpus import Corpus
from glyphcli.errors import require

# Normalising is slow, and copies that differ only in character width are short texts.
_NORMALISED_LENGTH = 200


def fingerprints(texts: Iterable[str]) -> np.ndarray:
    """A 64-bit hash of each text."""
    return np.frombuffer(b"".join(map(_digest, texts)), "<i8").astype(np.int64)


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
    if corpus.times is None:
        rank = positions(units, seed)
    else:
        times = np.array(corpus.times)
        rank = 1 - np.searchsorted(np.sort(times), times, side="right") / len(times)
    held = rank < share
    if seen is not None:
        held &= ~np.isin(prints, seen)
    held &= ~np.isin(units, units[~held])

    trained = {label for row in np.flatnonzero(~held) for label in corpus.labels[row]}
    for row in np.flatnonzero(held)[np.argsort(-rank[held], kind="stable")]:
        if not trained.issuperset(corpus.labels[row]):
            together = np.flatnonzero(units == units[row])
            held[together] = False
            trained.update(label for other in together for label in corpus.labels[other])
    return held


def validation_rows(corpus: Corpus, share: float, seed: int, most: int = 6_000) -> np.ndarray:
    """True for the training rows on which settings are tuned: `share` of them, up to about `most`."""
    # Another seed, because the rows that fall first under `seed` are the held-out ones.
    return hold_out(corpus, min(share, most / len(corpus)), seed + 2**32)


def fold_numbers(corpus: Corpus, folds: int, seed: int) -> np.ndarray:
    """Each row's fold for cross-validation. Folds are even, and copies and groups stay together."""
    ranks = np.unique(positions(_units(corpus, fingerprints(corpus.texts)), seed), return_inverse=True)[1]
    require(
        2 <= folds <= ranks.max() + 1,
        f"{corpus.name} cannot be cut into {folds} folds. Use from 2 to {ranks.max() + 1}.",
    )
    return ranks % folds


def _digest(text: str) -> bytes:
    text = text.strip()
    if len(text) <= _NORMALISED_LENGTH:
        text = unicodedata.normalize("NFKC", text)
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()


def _units(corpus: Corpus, prints: np.ndarray) -> np.ndarray:
    """A fingerprint shared by the rows that must fall on one side."""
    return prints if corpus.groups is None else fingerprints(corpus.groups)
