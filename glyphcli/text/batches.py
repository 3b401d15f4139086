"""Cutting a list of texts into batches of even work, which bounds the memory that a step needs."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

BATCH_CHARACTERS = 1_000_000
# A row costs as much as this many characters more, so that short rows too come in bounded batches.
ROW_CHARACTERS = 30


def work_of(texts: list[str]) -> int:
    return sum(map(len, texts)) + ROW_CHARACTERS * len(texts)


def in_batches(texts: list[str], work: int = BATCH_CHARACTERS, *, multiple: int = 1) -> Iterator[list[str]]:
    """Batches of about `work` characters or fewer, none empty, whose number is a `multiple` of this one."""
    if not texts:
        return
    ends = list(accumulate(map(ROW_CHARACTERS.__add__, map(len, texts))))
    count = multiple * -(-ends[-1] // (multiple * work))
    cuts = sorted({bisect_right(ends, ends[-1] * nth // count) for nth in range(count + 1)})
    yield from (texts[start:end] for start, end in pairwise(cuts))
