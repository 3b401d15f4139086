"""Cutting a list of texts into batches of even work, which bounds the memory that a step needs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

BATCH_CHARACTERS = 1_000_000
# A row costs as much as this many characters more, so that short rows too come in bounded batches.
ROW_CHARACTERS = 30


def work_of(texts: list[str]) -> int:
    return sum(map(len, texts)) + ROW_CHARACTERS * len(texts)


def in_batches(texts: list[str], work: int = BATCH_CHARACTERS, *, multiple: int = 1) -> Iterator[list[str]]:
    """Batches of about `work` characters or fewer, none empty, whose number is a `multiple` of this one."""
    if not texts:
        return
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + ROW_CHARACTERS)
    count = multiple * -(-ends[-1] // (multiple * work))
    cuts = sorted(set(np.searchsorted(ends, ends[-1] * np.arange(count + 1) // count, "right").tolist()))
    yield from (texts[start:end] for start, end in pairwise(cuts))
