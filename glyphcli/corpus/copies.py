"""Which rows are copies of each other, exactly or nearly. A split keeps such a family on one side."""

from collections import Counter
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from glyphcli.console import note
from glyphcli.corpus.corpus import Corpus
from glyphcli.text.near_copies import first_copies
from glyphcli.text.normalising import normalised

# A family of more texts than this, and with over this share of the corpus or half of a label, is a form that was
# filled in many times. New rows will be in that form too, and a split that kept it whole would test nothing.
_MOST_COPIES, _TEMPLATE_SHARE = 20, 0.1


def fingerprints(texts: list[str]) -> np.ndarray:
    """A 64-bit hash of each text, blind to character width and to spaces around it."""
    digests = bytearray()
    for batch in normalised(texts, "nfkc"):
        for text in batch:
            digests += blake2b(text.strip().encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return np.frombuffer(digests, "<i8").astype(np.int64)


def families_of(texts: list[str], prints: np.ndarray) -> np.ndarray:
    """The least of the fingerprints in each text's family, whatever the order of the texts."""
    ascending, rows, which = np.unique(prints, return_index=True, return_inverse=True)
    return ascending[first_copies([texts[row] for row in rows.tolist()])][which]


def has_copy(texts: list[str], others: list[str]) -> np.ndarray:
    """Whether each of `texts` has a copy or a near copy among the `others`."""
    families = families_of(both := texts + others, fingerprints(both))
    return np.isin(families[: len(texts)], families[len(texts) :])


def with_families(corpus: Corpus) -> Corpus:
    """A split by time needs no near copies: what recurs in later rows will recur in new ones."""
    if corpus.families is not None:
        return corpus
    prints = fingerprints(corpus.texts)
    families = prints if corpus.times else families_of(corpus.texts, prints)
    if (templated := _follow_a_template(corpus, families, prints) | _fill_all_groups(corpus, families, prints)).any():
        note(
            f"{corpus.name}: {templated.sum():,} rows follow templates that are too common to keep on one side of a "
            "split. Scores on held-out rows hold only for new text in those templates."
        )
    return replace(corpus, prints=prints.tolist(), families=np.where(templated, prints, families).tolist())


def _fill_all_groups(corpus: Corpus, families: np.ndarray, prints: np.ndarray) -> bool:
    """Whether nearly every row has a near copy in another group, so that no group could be tested."""
    if corpus.groups is None or (families == prints).all():
        return False
    groups_of = Counter(family for family, _ in set(zip(families.tolist(), corpus.groups, strict=True)))
    return sum(groups_of[family] == 1 for family in families.tolist()) < _TEMPLATE_SHARE * len(corpus)


def _follow_a_template(corpus: Corpus, families: np.ndarray, prints: np.ndarray) -> np.ndarray:
    numbers, texts = np.unique(families[np.unique(prints, return_index=True)[1]], return_counts=True)
    large = np.flatnonzero(np.isin(families, numbers[texts > _MOST_COPIES])).tolist()
    sizes, label_sizes = Counter(families[large].tolist()), Counter(corpus.labels if large else ())
    shares = Counter((int(families[row]), corpus.labels[row]) for row in large)
    templates = [
        family
        for (family, labels), rows in shares.items()
        if sizes[family] > _TEMPLATE_SHARE * len(corpus) or rows > max(label_sizes[labels] / 2, _MOST_COPIES)
    ]
    return np.isin(families, np.array(templates, np.int64))
