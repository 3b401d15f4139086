"""A linear SVM with squared hinge loss, each class against the rest, by dual coordinate descent.

A block of classes is solved in one sweep over the rows, so an n-gram's weights share a cache line;
liblinear makes a sweep for each class. Weights and their variances come from `zero_rows`.
"""

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.simd import LANES, add_rows, add_to_rows, prefetch, zero_rows
from glyphcli.text.tf_idf import Features

_MOST_SWEEPS = 30
# A margin that is nearer than this to its optimum is not worth an update.
_LEAST_STEP = 1e-3


def margins(features: Features, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """Node 0 is no n-gram, so its weights serve as the bias."""
    return _margins(*features, np.arange(len(features.offsets) - 1) if rows is None else rows, weights, False)


def spreads(features: Features, variances: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The variance of each row's margins, if the weights have these."""
    return _margins(*features, rows, variances, True)


def solve(
    features: Features,
    rows: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    variances: np.ndarray,
    curvatures: np.ndarray,
    tolerance: float,
    seed: int,
) -> np.ndarray:
    """Weights, nodes × classes, with these prior `variances`, whose `spreads` are the `curvatures`.

    `targets`, `costs` and `curvatures` have an entry for each of `rows`. Sweeps end when a usual row's margins
    are within `tolerance` of their optimum, or nearer still if few rows differ from the rest. A target between
    0 and 1 is a chance: its margin is drawn from both sides to the same place between -1 and 1.
    """
    weights, duals = zero_rows(*variances.shape), np.zeros(targets.shape, np.float32)
    minorities = np.minimum(targets.sum(axis=0), len(targets) - targets.sum(axis=0)).sum()
    generator, enough = np.random.default_rng(seed), tolerance * np.sqrt(min(minorities, len(rows)) * len(rows))
    for _ in range(_MOST_SWEEPS):
        order = generator.permutation(len(rows))
        if _sweep(*features, rows, order, targets, costs, variances, curvatures, duals, weights) <= enough:
            break
    return weights


@inner_kernel
def row_margins(nodes: np.ndarray, values: np.ndarray, weights: np.ndarray, squared: bool, out: np.ndarray) -> None:
    for label in range(len(out)):
        out[label] = weights[0, label]
    add_rows(out, weights, nodes, values, squared)


@kernel
def _margins(
    nodes: np.ndarray, values: np.ndarray, offsets: np.ndarray, rows: np.ndarray, weights: np.ndarray, squared: bool
) -> np.ndarray:
    out = np.empty((len(rows), weights.shape[1]), np.float32)
    for nth, row in enumerate(rows):
        start, end = offsets[row], offsets[row + 1]
        row_margins(nodes[start:end], values[start:end], weights, squared, out[nth])
    return out


@kernel
def _sweep(
    nodes: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    order: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    variances: np.ndarray,
    curvatures: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
) -> float:
    """One pass. Returns how far the rows' worst margins were from optimal, in all."""
    scores, steps = np.empty(weights.shape[1], np.float32), np.zeros(weights.shape[1], np.float32)
    starts, ends, total = offsets[rows[order]], offsets[rows[order] + 1], 0.0
    for step, nth in enumerate(order):
        soon, later = min(step + 1, len(order) - 1), min(step + 2, len(order) - 1)
        for place in range(starts[later], ends[later], LANES):
            prefetch(nodes, place)
            prefetch(values, place)
        prefetch(duals, order[later])
        prefetch(curvatures, order[later])
        prefetch(targets, order[later])
        for place in range(np.uint64(starts[soon]), np.uint64(ends[soon])):
            prefetch(weights, nodes[place])
            prefetch(variances, nodes[place])
        start, end = starts[step], ends[step]
        row_margins(nodes[start:end], values[start:end], weights, False, scores)
        worst = _step_duals(scores, targets[nth], np.float32(0.5) / costs[nth], curvatures[nth], duals[nth], steps)
        if worst > 0:
            _step_weights(nodes[start:end], values[start:end], steps, variances, weights)
        total += worst
    return total


@inner_kernel
def _step_duals(
    scores: np.ndarray, targets: np.ndarray, ridge: float, curvatures: np.ndarray, duals: np.ndarray, steps: np.ndarray
) -> np.float32:
    """Move one row's duals to their optimum, note the signed `steps`, and return the largest move of a margin."""
    worst = np.float32(0)
    for label in range(len(targets)):
        aim = np.float32(2) * np.float32(targets[label]) - np.float32(1)
        sign, curvature = np.float32(1 if aim > 0 else -1), curvatures[label] + ridge
        change = (abs(aim) - sign * scores[label] - ridge * duals[label]) / curvature
        change = max(change, -duals[label]) if abs(aim) == 1 else change
        change = change if abs(change) * curvature > _LEAST_STEP else np.float32(0)
        duals[label] += change
        steps[label] = change * sign
        worst = max(worst, abs(change) * curvature)
    return worst


@inner_kernel
def _step_weights(
    nodes: np.ndarray, values: np.ndarray, steps: np.ndarray, variances: np.ndarray, weights: np.ndarray
) -> None:
    for label in range(len(steps)):
        weights[0, label] += steps[label] * variances[0, label]
    add_to_rows(weights, nodes, values, steps, variances)
