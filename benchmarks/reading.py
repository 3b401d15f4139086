"""How often `glyph read` leaves clean rows alone, and how much of a disguise it mends."""

import numpy as np

from benchmarks import peers
from benchmarks.harness import Bench
from glyphcli.tables import percent

# Their rows are too long to count whole, or have no clean counterparts.
UNCOUNTED = ("authors", "news", "names")


def reading_figure(model, bench: Bench, test: str) -> str:
    """For a clean file, the share of rows unchanged. For a variant, how far the distance to the clean one falls."""
    corpus = test.partition("/")[0]
    if corpus in UNCOUNTED:
        return ""
    typed, clean = (peers.read(bench.file(name))[0] for name in (test, f"{corpus}/test"))
    read = model.read(typed)
    if test.endswith("/test"):
        return percent(np.mean([meant == text for meant, text in zip(read, typed, strict=True)]))
    return percent(1 - sum(map(edit_distance, read, clean)) / sum(map(edit_distance, typed, clean)))


def edit_distance(first: str, second: str) -> int:
    costs = list(range(len(second) + 1))
    for row, character in enumerate(first, start=1):
        diagonal, costs[0] = costs[0], row
        for place, other in enumerate(second, start=1):
            swapped, diagonal = diagonal + (character != other), costs[place]
            costs[place] = min(swapped, diagonal + 1, costs[place - 1] + 1)
    return costs[-1]
