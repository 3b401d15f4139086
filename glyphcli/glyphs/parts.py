"""The table of parts: which characters look like the left, right, top or bottom of another."""

from functools import cache
from pathlib import Path

import numpy as np

from glyphcli.artifacts import Arrays

BUILT_IN = Path(__file__).parent / "data" / "parts.npz"
# A part's surprisal is stored as uint8, in these steps of a nat.
NAT = 8


@cache
def built_in_parts() -> Arrays:
    """Rows of `wholes` (ascending), `sides` (0 to 3, in the order above), `parts` and `surprisals`."""
    with np.load(BUILT_IN) as arrays:
        return dict(arrays)
