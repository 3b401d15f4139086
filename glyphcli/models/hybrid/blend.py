"""From the SVM's margins and the network's logits to calibrated probabilities.

Logits are a weighted sum of a few terms. The weights maximise the likelihood of validation rows,
pulled towards usual values so that a handful of rows cannot do harm.
"""

from collections.abc import Callable, Iterator

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.models.decision import probabilities, row_maxima
from glyphcli.text.ragged import sample_rows

# Of the terms in `_terms`, without the network and with it.
_USUAL = {False: (6.0, -1.0, -1.0, 0.0, 0.0, 0.0, 0.0), True: (4.0, -1.0, -0.5, 0.0, 0.0, 0.0, 0.0, 0.45)}
_PULL = (1.0, 2.0, 2.0, 2.0, 5.0, 30.0, 1.0, 60.0)
_BENDS = (-0.7, -0.3, 0.3)
# Rows × classes that the fit looks at, which bounds its memory.
_MOST_SCORES = 1_500_000
# The network runs only where the n-grams leave more chance of error than this.
_SURE = 0.07


def cascade(
    arrays: Arrays,
    margins: np.ndarray,
    multi_label: bool,
    network: Callable[[np.ndarray], np.ndarray] | None,
    also: np.ndarray | None = None,
) -> np.ndarray:
    """Probabilities from the margins alone and, in the unsure rows and `also`, with `network(rows)`."""
    scores = probabilities(_blend(arrays["linear_blend"], margins, arrays["log_shares"], None), multi_label)
    if network is not None:
        doubt = np.minimum(scores, 1 - scores).sum(axis=1) if multi_label else 1 - row_maxima(scores)[:, 0]
        if also is not None:
            doubt[also] = 1
        rows = np.flatnonzero(doubt > _SURE)
        logits = _blend(arrays["full_blend"], margins[rows], arrays["log_shares"], network(rows))
        scores[rows] = probabilities(logits, multi_label)
    return scores


def _blend(weights: np.ndarray, margins: np.ndarray, log_shares: np.ndarray, network: np.ndarray | None) -> np.ndarray:
    logits = np.zeros_like(margins)
    for weight, term in zip(weights.tolist(), _terms(margins, log_shares, network), strict=True):
        logits += weight * term
    return logits


def fit_blend(
    margins: np.ndarray,
    log_shares: np.ndarray,
    network: np.ndarray | None,
    targets: np.ndarray,
    multi_label: bool,
) -> np.ndarray:
    from scipy.optimize import minimize  # here, because prediction imports this module

    rows = sample_rows(len(targets), targets.size / _MOST_SCORES)
    margins, targets, network = margins[rows], targets[rows], None if network is None else network[rows]
    usual = np.array(_USUAL[network is not None])
    pull = np.array(_PULL[: len(usual)])
    terms = np.stack(np.broadcast_arrays(*_terms(margins, log_shares, network)), axis=2)  # (rows, classes, terms)

    def loss_and_slope(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = probabilities(terms @ weights, multi_label)
        right = np.where(targets, chances, 1 - chances) if multi_label else chances[targets]
        loss = -np.log(right + 1e-12).sum() + pull @ (weights - usual) ** 2 / 2
        return loss, np.tensordot(chances - targets, terms) + pull * (weights - usual)

    return minimize(loss_and_slope, usual, jac=True, method="L-BFGS-B", options={"maxcor": 30}).x


def _terms(margins: np.ndarray, log_shares: np.ndarray, network: np.ndarray | None) -> Iterator[np.ndarray]:
    """The margin, bends in it, its lead, the class's log share of the rows, a constant, the network's logit."""
    yield margins
    for bend in _BENDS:
        yield np.maximum(margins, np.float32(bend))
    yield np.maximum(margins - row_maxima(margins), np.float32(-0.4))
    yield from (log_shares, np.ones(1, np.float32))
    if network is not None:
        yield network
