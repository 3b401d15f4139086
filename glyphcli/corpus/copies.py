"""Which rows are copies of each other, exactly or nearly. A split keeps such a family on one side."""

from collections import Counter
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from glyphcli.console import note
from glyphcli.corpus.corpus import Corpus
from glyphcli.text.near_copies import first_copies
from glyphcli.text.normalising import normalised

# Where near copies leave fewer of the rows than this to be tested, the corpus is a few forms filled in many times.
_LEAST_TESTABLE = 0.1
TEMPLATED = "nearly all rows are near copies of a few, so held-out scores hold only for more of the same."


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
    is_templated = np.mean(families != prints) > 0.5 and _testable_share(corpus, families) < _LEAST_TESTABLE
    if is_templated:
        note(f"{corpus.name}: {TEMPLATED}")
    families = prints if is_templated else families
    return replace(corpus, prints=prints.tolist(), families=families.tolist(), is_templated=bool(is_templated))


def _testable_share(corpus: Corpus, families: np.ndarray) -> float:
    """A row cannot be tested if its family has most of the corpus, all of its label, or rows in other groups."""
    numbers = families.tolist()
    sizes = Counter(numbers)
    families_of_label = Counter(labels for labels, _ in set(zip(corpus.labels, numbers, strict=True)))
    groups_of_family = Counter(family for family, _ in set(zip(numbers, corpus.groups or numbers, strict=True)))
    testable = (
        2 * sizes[family] <= len(corpus) and families_of_label[labels] > 1 and groups_of_family[family] == 1
        for family, labels in zip(numbers, corpus.labels, strict=True)
    )
    return sum(testable) / len(corpus)
