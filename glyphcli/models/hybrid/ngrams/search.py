"""Choosing the tuning on the corpus's own folds, one setting at a time.

Accuracy on a few thousand rows is too coarse to tell settings apart, so a row counts by how clearly
it is right. A setting moves only if it gains more than chance would.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from glyphcli.corpus.examples import class_weights
from glyphcli.models.hybrid.ngrams.problem import Tuning

# The values that each setting walks along, from its usual one.
_LADDERS = {
    "bayes": (0.0, 0.3, 0.6),
    "cost": (0.15, 0.45, 1.3, 4.0, 12.0),
    "prior": (0.0, 0.5, 1.0),
    "rarity": (-0.5, 0.0, 0.5),
}
# A row counts as partly right within this share of the spread of the rows' leads.
_SOFTNESS = 0.25


def search(
    margins_of: Callable[[Tuning], np.ndarray],
    targets: np.ndarray,
    usual: Tuning,
    *,
    fixed: Collection[str],
    balanced: bool,
) -> Tuning:
    """`margins_of` gives out-of-fold margins of the rows whose `targets` these are. `fixed` settings stay as usual."""
    weights = class_weights(targets) if balanced else 1
    best, merits = usual, merits_of(margins_of(usual), targets) * weights
    for name, ladder in _LADDERS.items():
        if name in fixed:
            continue
        start = ladder.index(getattr(usual, name))
        for steps in (ladder[:start][::-1], ladder[start + 1 :]):
            for value in steps:
                rival = replace(best, **{name: value})
                rival_merits = merits_of(margins_of(rival), targets) * weights
                is_sturdier = rival.prior < best.prior or rival.bayes > best.bayes
                if not _is_better(rival_merits - merits, is_sturdier=is_sturdier):
                    break
                best, merits = rival, rival_merits
            if getattr(best, name) != ladder[start]:
                break
    return best


def _is_better(gains: np.ndarray, *, is_sturdier: bool) -> bool:
    """By a standard error, but a sturdier setting need only be level.

    The prior is brittle when wording shifts, and naive Bayes bears the loss of characters better than the SVM.
    """
    return gains.mean() >= 0 if is_sturdier else is_gain(gains, 1)


def is_gain(gains: np.ndarray, standard_errors: float) -> bool:
    return gains.mean() > standard_errors * gains.std() / np.sqrt(len(gains))


def merits_of(margins: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each row, by the lead of its own classes over the best of the others, whatever their scale."""
    own = (margins * targets).sum(axis=1) / targets.sum(axis=1).clip(1)
    leads = own - margins.max(axis=1, where=~targets, initial=margins.min())
    return 0.5 + 0.5 * np.tanh(leads / (_SOFTNESS * np.abs(leads).mean() or 1))
