"""A linear SVM with squared hinge loss, each class against the rest, by dual coordinate descent.

All classes are solved in one sweep over the rows, so an n-gram's weights share a cache line;
liblinear makes a sweep for each class.
"""

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.models.hybrid.ngrams import Features

_MOST_SWEEPS, _TOLERANCE = 30, 0.03


def margins(features: Features, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    rows = np.arange(len(features.offsets) - 1) if rows is None else rows
    return _margins(features.nodes, features.values, features.offsets, rows, weights, False)


def spreads(features: Features, variances: np.ndarray) -> np.ndarray:
    """The variance of each row's margins, if the weights have these."""
    rows = np.arange(len(features.offsets) - 1)
    return _margins(features.nodes, features.values, features.offsets, rows, variances, True)


def solve(
    features: Features,
    targets: np.ndarray,
    rows: np.ndarray,
    costs: np.ndarray,
    scales: np.ndarray,
    seed: int,
) -> np.ndarray:
    """Weights, nodes × classes, fitted on `rows`. `scales` are the weights' prior variances."""
    weights = np.zeros(scales.shape, np.float32)
    matrix = features.nodes, features.values, features.offsets
    curvatures = spreads(features, scales)
    duals = np.zeros(targets.shape, np.float32)
    generator = np.random.default_rng(seed)
    for _ in range(_MOST_SWEEPS):
        worst = _sweep(*matrix, targets, generator.permutation(rows), costs, scales, curvatures, duals, weights)
        if worst < _TOLERANCE:
            break
    return weights


@inner_kernel
def _add_row(
    nodes: np.ndarray, values: np.ndarray, start: int, end: int, weights: np.ndarray, squared: bool, out: np.ndarray
) -> None:
    """Node 0 is no n-gram, so its weights serve as the bias."""
    for label in range(len(out)):
        out[label] = weights[0, label]
    for nth in range(start, end):
        node, value = np.uint32(nodes[nth]), values[nth] * values[nth] if squared else values[nth]
        for label in range(len(out)):
            out[label] += value * np.float32(weights[node, label])


@kernel
def _margins(
    nodes: np.ndarray, values: np.ndarray, offsets: np.ndarray, rows: np.ndarray, weights: np.ndarray, squared: bool
) -> np.ndarray:
    out = np.empty((len(rows), weights.shape[1]), np.float32)
    for nth, row in enumerate(rows):
        _add_row(nodes, values, offsets[row], offsets[row + 1], weights, squared, out[nth])
    return out


@kernel
def _sweep(
    nodes: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    costs: np.ndarray,
    scales: np.ndarray,
    curvatures: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
) -> float:
    """One pass. Returns how far the rows' worst margins were from optimal, on average."""
    classes = targets.shape[1]
    scores, steps, moved = (
        np.empty(classes, np.float32),
        np.empty(classes, np.float32),
        np.empty(classes, np.uint32),
    )
    total = 0.0
    for row in order:
        _add_row(nodes, values, offsets[row], offsets[row + 1], weights, False, scores)
        count, worst, ridge = 0, 0.0, 0.5 / costs[row]
        for label in range(classes):
            sign, curvature = 1.0 if targets[row, label] else -1.0, curvatures[row, label] + ridge
            slope = sign * scores[label] - 1 + ridge * duals[row, label]
            change = max(-slope / curvature, -duals[row, label])
            if abs(change) * curvature > 1e-3:
                duals[row, label] += change
                weights[0, label] += change * sign * scales[0, label]
                steps[count], moved[count] = change * sign, label
                count, worst = count + 1, max(worst, abs(change) * curvature)
        total += worst
        for nth in range(offsets[row], offsets[row + 1] if count else 0):
            node, value = np.uint32(nodes[nth]), values[nth]
            for which in range(count):
                weights[node, moved[which]] += steps[which] * value * scales[node, moved[which]]
    return total / len(order)


@kernel
def class_counts(
    nodes: np.ndarray, offsets: np.ndarray, targets: np.ndarray, rows: np.ndarray, size: int
) -> np.ndarray:
    """In how many of `rows` of each class each n-gram occurs."""
    counts = np.zeros((size, targets.shape[1]), np.float32)
    for row in rows:
        for label in range(targets.shape[1]):
            if targets[row, label]:
                for nth in range(offsets[row], offsets[row + 1]):
                    counts[nodes[nth], label] += 1
    return counts
