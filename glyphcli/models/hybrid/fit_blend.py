"""Fitting the blend: the weights under which out-of-fold rows are likeliest.

Every weight is pulled towards a usual value, so that a handful of rows, or none, cannot do harm.
"""

from functools import reduce

import numpy as np

from glyphcli.artifacts import Part
from glyphcli.models.decision import probabilities, row_maxima
from glyphcli.models.hybrid.blend import terms
from glyphcli.models.hybrid.member import OutOfFold
from glyphcli.models.hybrid.newton import most_probable
from glyphcli.text.ragged import sample_rows

# The next member runs only where a stage leaves more chance of error than this.
_SURE = 0.07
# Knots stand at these quantiles of the rows' two best logits, where the probabilities matter.
_KNOT_QUANTILES = (0.1, 0.4, 0.7)
# In the blend's logits, how far behind the best a class can be and still gain by being near it.
_LEAD_CAP = 2.0
# As shares of a member's usual weight: how far a slope usually strays from it, and how low it may go.
_SLOPE_SPREAD, _LEAST_SLOPE = 0.25, 0.05
# How far the bias of all classes, and the weight of a class's log share of the rows, usually stray from 0. The
# share finds more of a rare label's rows; a free bias for each class gained nothing.
_BIAS_SPREADS = (1.0, 0.2)
# Of a member's terms, which are the curve's slopes. The other is its lead, which usually weighs nothing.
_IS_SLOPE = np.array([1, 1, 1, 1, 0])
# Rows × classes that a fit looks at, which bounds its memory.
_MOST_SCORES = 1_500_000


def fit_blend(members: list[OutOfFold], targets: np.ndarray, multi_label: bool, row_weights: np.ndarray) -> Part:
    """`targets` and `row_weights` have all training rows. A stage is fitted on those that all its members scored."""
    prepared = (lambda logits: logits) if multi_label else _centred
    usual = np.array([member.usual_weight for member in members], np.float32)
    knots = np.array([_knots(prepared(member.opinion.logits)) for member in members], np.float32)
    lead_caps, classes = _LEAD_CAP / usual, targets.shape[1]
    weights = np.zeros((len(members), len(members), len(_IS_SLOPE)), np.float32)
    biases = np.zeros((len(members), classes), np.float32)
    log_shares = np.log(targets.sum(axis=0) + 1)
    bias_terms = np.array([np.ones(classes), log_shares - log_shares.mean()], np.float32)
    for stage in range(len(members)):
        rows = shared_rows(members[: stage + 1])
        rows = rows[sample_rows(len(rows), len(rows) * classes / _MOST_SCORES)]
        logits = (prepared(member.logits_of(rows)) for member in members[: stage + 1])
        columns = [
            term for nth, own in enumerate(logits) for term in terms(own, row_maxima(own), knots[nth], lead_caps[nth])
        ]
        stacked = np.stack(np.broadcast_arrays(*columns, *bias_terms))
        fitted = _fit_stage(stacked, targets[rows], row_weights[rows, None], usual[: stage + 1], multi_label)
        weights[stage, : stage + 1] = fitted[: len(columns)].reshape(stage + 1, -1)
        biases[stage] = fitted[len(columns) :] @ bias_terms
    arrays = {"knots": knots, "lead_caps": lead_caps, "weights": weights, "biases": biases}
    return Part({"sure": _SURE, "centred": not multi_label}, arrays)


def shared_rows(members: list[OutOfFold]) -> np.ndarray:
    return reduce(np.intersect1d, (member.rows for member in members))


def _centred(logits: np.ndarray) -> np.ndarray:
    return logits - logits.mean(axis=1, keepdims=True)


def _knots(logits: np.ndarray) -> np.ndarray:
    if not len(logits):
        return np.zeros(len(_KNOT_QUANTILES))
    return np.quantile(np.partition(logits, -2, axis=1)[:, -2:], _KNOT_QUANTILES)


def _fit_stage(
    columns: np.ndarray, targets: np.ndarray, row_weights: np.ndarray, usual: np.ndarray, multi_label: bool
) -> np.ndarray:
    """The weight of each of `columns` (terms, rows, classes): the members' terms, and then the bias's.

    The optimiser moves each number from its usual value in units of its usual spread.
    """
    centres = np.append(np.outer(usual, _IS_SLOPE), np.zeros(len(_BIAS_SPREADS)))
    spreads = np.append(np.repeat(_SLOPE_SPREAD * usual, len(_IS_SLOPE)), _BIAS_SPREADS)
    flat, scales = columns.reshape(len(columns), -1), np.outer(spreads, spreads)

    def loss_of(moves: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        logits = ((centres + spreads * moves).astype(np.float32) @ flat).reshape(targets.shape)
        chances = probabilities(logits.astype(np.float64), multi_label)
        right = np.where(targets, chances, 1 - chances) if multi_label else chances[targets][:, None]
        slopes = flat @ ((chances - targets) * row_weights).astype(np.float32).ravel()
        curvatures = _curvatures(columns, chances.astype(np.float32), row_weights, multi_label)
        return -(np.log(right + 1e-12) * row_weights).sum(), spreads * slopes, scales * curvatures

    least = np.tile(_IS_SLOPE * (_LEAST_SLOPE - 1) / _SLOPE_SPREAD, len(usual))
    return centres + spreads * most_probable(loss_of, np.append(least, np.full(len(_BIAS_SPREADS), -np.inf)))


def _curvatures(columns: np.ndarray, chances: np.ndarray, row_weights: np.ndarray, multi_label: bool) -> np.ndarray:
    """The terms' covariances under these chances."""
    if multi_label:
        spread = columns * np.sqrt(chances * (1 - chances) * row_weights)
    else:
        spread = columns - np.einsum("trc,rc->tr", columns, chances)[:, :, None]
        spread *= np.sqrt(chances * row_weights)
    flat = spread.reshape(len(columns), -1)
    return flat @ flat.T
