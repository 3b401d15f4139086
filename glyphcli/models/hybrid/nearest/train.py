"""Storing a list's entries."""

import numpy as np

from glyphcli.artifacts import Artifact, Part
from glyphcli.models.hybrid.member import Opinion, OutOfFold
from glyphcli.models.hybrid.nearest.member import NearestMember
from glyphcli.text.ragged import Ragged

# As chosen on names that Tesseract read, small or under a seal, and on names damaged at random. OCR loses more
# than it adds. A match gains by the logarithm of how rare its character is, and a swap by the likeness.
_COSTS = {"swap": 1.2, "likeness": 1.6, "extra": 1.0, "lost": 0.3, "rarity": 0.15}
_USUAL_WEIGHT = 3.0
# Entries are no longer than this on average, or they are sentences, which differ in their wording.
# Of a text or an entry, only so many characters are compared.
_USUAL_LENGTH, _LONGEST = 20, 64


def suits_nearest(entries: Ragged) -> bool:
    return 0 < len(entries.values) <= _USUAL_LENGTH * len(entries)


def fit_nearest(model: Artifact, entries: Ragged, targets: np.ndarray, masks: list[np.ndarray]) -> OutOfFold:
    """Add the member to `model`, which has its speller."""
    kept = entries.heads(_LONGEST)
    arrays = {"points": kept.values, "lengths": kept.lengths, "labels": targets.argmax(axis=1)}
    model.add("nearest", Part(_COSTS | {"longest": _LONGEST}, arrays))
    member, logits = NearestMember(model), np.zeros(targets.shape, np.float32)
    for mask in masks:
        logits[mask] = member.logits(entries.take(np.flatnonzero(mask)), ~mask)
    rows = np.flatnonzero(np.any(masks, axis=0))
    return OutOfFold(rows, Opinion(logits[rows]), _USUAL_WEIGHT)
