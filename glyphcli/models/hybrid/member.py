"""What a member is. It is built from the model's artifact, and turns a batch of texts into an opinion."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from glyphcli.text.ragged import Ragged


@dataclass(frozen=True)
class Batch:
    """Normalised texts as code points; `strings()` gives them as text."""

    # As typed, with only the invisible characters gone.
    surface: Ragged
    # With equal forms folded: as typed, and as probably meant.
    typed: Ragged
    meant: Ragged
    # True for each row in which the two differ.
    respelled: np.ndarray

    def take(self, rows: np.ndarray) -> "Batch":
        return Batch(self.surface.take(rows), self.typed.take(rows), self.meant.take(rows), self.respelled[rows])


@dataclass(frozen=True)
class Opinion:
    logits: np.ndarray  # (rows, classes), on the member's own scale
    # (rows, measures) of how much of a text the member knows, each from 0 to 1. The first member must say.
    familiarity: np.ndarray | None = None


class Member(Protocol):
    def opinion(self, batch: Batch) -> Opinion: ...


@dataclass(frozen=True)
class OutOfFold:
    """What fitting a member gives the blend: its opinion of training rows, formed without them."""

    rows: np.ndarray  # ascending
    opinion: Opinion
    # What the blend multiplies its logits by, until the rows show better.
    usual_weight: float

    def logits_of(self, rows: np.ndarray) -> np.ndarray:
        return self.opinion.logits[np.searchsorted(self.rows, rows)]
