"""What a member is. It is built from the model's artifact, and turns a batch of texts into an opinion."""

import math
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from glyphcli.spelling.speller import Speller
from glyphcli.text.ragged import Ragged

# Margins lie closer together the more classes there are: the blend's usual weight is this times their logarithm.
_WEIGHT_A_NAT, _LEAST_WEIGHT = 1.7, 5.0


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
    # For a member that must have real spelling, which folded text is not.
    speller: Speller | None = None

    def take(self, rows: np.ndarray) -> "Batch":
        surface, typed, meant = (each.take(rows) for each in (self.surface, self.typed, self.meant))
        return Batch(surface, typed, meant, self.respelled[rows], self.speller)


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
    # Its logits for the unlabelled rows: as fitted without each fold, and last on all rows. Only teachers have them.
    guesses: list[np.ndarray] = field(default_factory=list)

    def logits_of(self, rows: np.ndarray) -> np.ndarray:
        return self.opinion.logits[np.searchsorted(self.rows, rows)]


def margin_weight(classes: int) -> float:
    """The usual weight of logits that aim at -1 and 1."""
    return max(_WEIGHT_A_NAT * math.log(classes), _LEAST_WEIGHT)
