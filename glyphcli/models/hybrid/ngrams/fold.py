"""The weights that some of a problem's rows give.

They are an SVM's, whose prior favours n-grams that tell a class from the others, plus a little
naive Bayes, which errs on other rows than the SVM.
"""

import math
from functools import cached_property

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.models.hybrid.ngrams import svm
from glyphcli.models.hybrid.ngrams.problem import Problem, Tuning, count_classes, occurrences
from glyphcli.simd import zero_rows
from glyphcli.text.familiarity import familiarity_of_rows
from glyphcli.text.ragged import row_means
from glyphcli.text.tf_idf import TfIdf

# Under the class-scaled prior, what an n-gram that tells nothing keeps, in nats.
_PRIOR_FLOOR = 0.5
# Naive Bayes smooths each n-gram's counts by this many rows.
_BAYES_SMOOTHING = 3.0
# Margins that are only compared or calibrated need less precision than those that are kept.
_FOLD_SLACK = 0.06

# The best C falls by this power of the rows, and is 1 at the usual number. Under the fewest, it rises no further.
_COST_FALL, _USUAL_ROWS, _FEWEST_ROWS = 0.4, 10_000, 2_000


class Fold:
    """A problem's rows, split into those to train on and those to score."""

    def __init__(self, problem: Problem, scored: np.ndarray, targets: np.ndarray | None = None) -> None:
        """`targets` stand in for the problem's."""
        self._problem, owners = problem, problem.owners
        self._targets = problem.examples.targets if targets is None else targets
        self.scored_rows = np.flatnonzero(scored)
        self._training, self._scored = np.flatnonzero(~scored[owners]), np.flatnonzero(scored[owners])
        self._scored_owners = np.searchsorted(self.scored_rows, owners[self._scored])
        frequencies = problem.frequencies - occurrences(problem.features, self._scored, len(problem.frequencies))
        self._frequencies = np.where(frequencies >= problem.least_rows, frequencies, 0).astype(np.float32)
        costs = len(owners) / len(scored) / np.bincount(owners)[owners[self._training]]  # documents weigh the same
        self._weights = None if problem.examples.weights is None else problem.examples.weights[owners[self._training]]
        costs *= 1 if self._weights is None else self._weights
        self._costs = (costs * (_USUAL_ROWS / max(len(owners), _FEWEST_ROWS)) ** _COST_FALL).astype(np.float32)

    def weights(self, block: slice, tuning: Tuning) -> np.ndarray:
        """Nodes × the block's classes, padded."""
        features, rows = self._problem.features, self._training
        targets = self._targets[:, block][self._problem.owners[rows]]
        variances = zero_rows(len(self._frequencies), targets.shape[1])
        shares = self._fill_counts(targets, variances)
        favour = self._problem.idf ** np.float32(2 * tuning.rarity) * (self._frequencies > 0)
        _counts_to_variances(variances, self._frequencies, shares, favour, tuning.prior)
        curvatures = svm.spreads(features, variances, rows)
        # A usual row's margins then have a variance of 1, so that one cost suits any prior.
        scales = 1 / (curvatures.mean(axis=0) + np.float32(1e-6))
        variances *= scales
        variances[0] = self._problem.bias_variance
        curvatures = curvatures * scales + variances[0]
        costs = self._costs * np.float32(tuning.cost)
        tolerance = self._problem.tolerance + _FOLD_SLACK * bool(len(self.scored_rows))
        weights = svm.solve(features, rows, targets, costs, variances, curvatures, tolerance, self._problem.seed)
        if tuning.bayes:
            counts = variances
            counts[:] = 0
            shares = self._fill_counts(targets if self._weights is None else targets * self._weights[:, None], counts)
            _add_bayes(weights, counts, self._frequencies, shares, tuning.bayes / self._usual_sum)
        return weights

    def margins(self, weights: np.ndarray) -> np.ndarray:
        """Of the scored rows."""
        return row_means(svm.margins(self._problem.features, weights, self._scored), self._scored_owners)

    def familiarity(self) -> np.ndarray:
        """How much of each scored row the training rows know."""
        problem = self._problem
        weights = np.sqrt(problem.idf_of(self._frequencies)) * (self._frequencies > 0)
        knowing, scored = (
            TfIdf.of(problem.trie, 0, weights, problem.tf_idf.unknown_weights),
            problem.windows.take(self._scored),
        )
        return row_means(familiarity_of_rows(scored.values, scored.offsets, knowing), self._scored_owners)

    def _fill_counts(self, targets: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Fill in `counts`, and return the classes' shares of all n-grams."""
        nodes, _, offsets = self._problem.features
        totals = count_classes(nodes, offsets, self._training, targets, counts)
        return ((totals + 1) / (np.diff(offsets)[self._training].sum() + 2)).astype(np.float32)

    @cached_property
    def _usual_sum(self) -> float:
        """Of a row's values. Over it, naive Bayes gives a mean of log-ratios, whatever the texts' length."""
        return float(self._problem.features.values.sum()) / len(self._problem.owners)


@kernel
def _counts_to_variances(
    counts: np.ndarray, frequencies: np.ndarray, shares: np.ndarray, favour: np.ndarray, prior: float
) -> None:
    """Larger the further an n-gram's rate in a class is from its rate outside."""
    # Most n-grams are rare, and absent from most classes.
    rare = (np.log(np.arange(1, 257)) + _PRIOR_FLOOR) ** prior
    for node in range(len(counts)):
        frequency = frequencies[node]
        absent = rare[int(frequency)] if frequency < len(rare) else (math.log(frequency + 1) + _PRIOR_FLOOR) ** prior
        for label in range(counts.shape[1]):
            inside = counts[node, label]
            variance = _variance(inside, frequency, shares[label], prior) if inside and frequency else absent
            counts[node, label] = favour[node] * variance


@inner_kernel
def _variance(inside: float, frequency: float, share: float, prior: float) -> float:
    ratio = (inside / share + 1) / ((frequency - inside) / (1 - share) + 1)
    variance = abs(math.log(np.float32(ratio))) + _PRIOR_FLOOR
    return variance if prior == 1 else variance**prior


@kernel
def _add_bayes(
    weights: np.ndarray, counts: np.ndarray, frequencies: np.ndarray, shares: np.ndarray, weight: float
) -> None:
    """The log of each class's rate, less a term that all classes share, which leaves most weights untouched."""
    for node in range(len(counts)):
        for label in range(counts.shape[1]):
            if counts[node, label] and frequencies[node]:
                rate = counts[node, label] / (shares[label] * _BAYES_SMOOTHING)
                weights[node, label] += weight * math.log(np.float32(1 + rate))
