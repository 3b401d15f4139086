"""Which rows to hold out.

A text's side follows from a seeded hash of the text alone, so it is the same in this corpus and in any other,
whatever the order of the rows. Near copies all take the side of one of them.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from glyphcli.console import note
from glyphcli.corpus.copies import fingerprints, with_families
from glyphcli.corpus.corpus import Corpus
from glyphcli.errors import require
from glyphcli.text.ragged import rows_of

_MOST_VALIDATION_ROWS = 6_000
_GROUPS_TRIED = 20
# Groups that share a text are joined, unless texts such as "thanks" would chain more of the rows than this.
_LARGEST_JOINED_SHARE = 0.25
# A family with more rows than this share, and than this many, would be most of what is tested and sorely missed.
_LARGEST_FAMILY_SHARE, _SMALL_FAMILY = 0.1, 20


def positions(prints: np.ndarray, seed: int) -> np.ndarray:
    """Where each fingerprint falls in [0, 1) under `seed` (the SplitMix64 finaliser)."""
    mixed = prints.view(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (mixed >> np.uint64(11)) / 2.0**53


def hold_out(corpus: Corpus, share: float, seed: int) -> np.ndarray:
    """True for about `share` of the rows: by text, by group, or the latest. Every label keeps a training row."""
    if share == 0:
        return np.zeros(len(corpus), bool)
    units = _units(corpus := with_families(corpus))
    ranks = _ranks(corpus, units, seed)
    held = _sparing_labels(corpus, units, ranks < share)
    # A few large groups, times or families may all fall past `share`; then the first that can be spared is taken.
    if corpus.is_structured or corpus.families != corpus.prints:
        for rank in np.unique(ranks)[: 1 if corpus.times else _GROUPS_TRIED]:
            if not held.any() and np.mean(ranks == rank) <= 0.5:
                held = _sparing_labels(corpus, units, ranks == rank)
    return held


def without_seen(corpus: Corpus, held: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """`held` without the texts whose fingerprints are in `seen`: what an input was fitted on tests nothing."""
    rows = np.flatnonzero(held)
    tainted = rows[np.isin(fingerprints(corpus.take(rows).texts), seen)]
    if not len(tainted):
        return held
    problem = f"The vectors or the coarse model saw {len(tainted):,} of the {len(rows):,} rows to be held out"
    fix = "Make them with the same --seed, --holdout, --group-column and --time-column."
    # Training on most of the latest rows would make a split by time flatter like a random one.
    require(not corpus.is_structured or len(tainted) < len(rows) / 2, f"{problem} of {corpus.name}. {fix}")
    note(f"{problem}, so those are trained on. {fix}")
    units = _units(corpus := with_families(corpus))
    return _without_strays(np.array(corpus.families), held & ~np.isin(units, units[tainted]))


def validation_folds(corpus: Corpus, share: float, seed: int, count: int = 1) -> list[np.ndarray]:
    """Up to `count` masks of training rows for tuning, which do not overlap. Each has about `share` of them."""
    share = min(share, _MOST_VALIDATION_ROWS / len(corpus))
    units = _units(corpus := with_families(corpus))
    # Another seed, because the rows that fall first under `seed` are the held-out ones.
    numbers = _ranks(corpus, units, seed + 2**32) // share
    folds = [_sparing_labels(corpus, units, numbers == fold) for fold in range(1 if corpus.times else count)]
    if corpus.is_structured and not share / 3 < folds[0].mean() < 3 * share:  # too few groups or times
        return validation_folds(replace(corpus, groups=None, times=None, families=None), share, seed, count)
    return folds


def even_folds(corpus: Corpus, count: int, seed: int) -> list[np.ndarray]:
    """Masks for cross-validation. Where groups had to part a text from its copy, neither is in any."""
    corpus = with_families(corpus)
    ranks = np.unique(positions(_units(corpus), seed), return_inverse=True)[1]
    require(
        2 <= count <= ranks.max() + 1,
        f"{corpus.name} cannot be cut into {count} folds. Use from 2 to {ranks.max() + 1}.",
    )
    return [_without_strays(np.array(corpus.families), ranks % count == fold) for fold in range(count)]


def _units(corpus: Corpus) -> np.ndarray:
    """A fingerprint shared by the rows that must fall on one side."""
    families = np.array(corpus.families, np.int64)
    if corpus.groups is None:
        return families
    from scipy.sparse import coo_array, csgraph

    groups, of_group = np.unique(fingerprints(corpus.groups), return_inverse=True)
    _, first_rows, of_family = np.unique(families, return_index=True, return_inverse=True)
    links = coo_array((np.ones(len(corpus)), (of_group, of_group[first_rows][of_family])), (len(groups),) * 2)
    _, firsts, joined = np.unique(csgraph.connected_components(links)[1], return_index=True, return_inverse=True)
    largest = max(_LARGEST_JOINED_SHARE * len(corpus), np.bincount(of_group).max())
    is_chain = np.bincount(joined[of_group]) > largest
    return np.where(is_chain[joined], groups, groups[firsts[joined]])[of_group]


def _ranks(corpus: Corpus, units: np.ndarray, seed: int) -> np.ndarray:
    """From 0 to 1, in the order in which rows are taken out. A family too large to do without comes after that."""
    if not corpus.is_structured:
        _, which, sizes = np.unique(units, return_inverse=True, return_counts=True)
        return positions(units, seed) + 2 * (sizes[which] > max(_LARGEST_FAMILY_SHARE * len(units), _SMALL_FAMILY))
    if corpus.times is None:
        return positions(units, seed)
    times = np.array(corpus.times)
    return 1 - (np.searchsorted(np.sort(times), times) + 0.5) / len(times)


def _sparing_labels(corpus: Corpus, units: np.ndarray, held: np.ndarray) -> np.ndarray:
    """`held` without any unit that has a row outside it, or that some label cannot do without."""
    held = _without_strays(units, held)
    trained = {label for row in set(compress(corpus.labels, ~held)) for label in row}
    for row in np.flatnonzero(held)[np.argsort(units[held], kind="stable")]:
        if not trained.issuperset(corpus.labels[row]):
            together = np.flatnonzero(units == units[row])
            held[together] = False
            trained.update(label for other in together for label in corpus.labels[other])
    return held if corpus.groups is None else _without_strays(np.array(corpus.families), held)


def _without_strays(units: np.ndarray, held: np.ndarray) -> np.ndarray:
    """`held` without any unit that has a row outside it."""
    held = held.copy()
    held[held] = ~rows_of(np.sort(units[~held]), units[held])[1]
    return held
