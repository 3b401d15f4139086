"""Rows as a trainer takes them: tokens, and booleans of rows × classes."""

from dataclasses import dataclass, replace

import numpy as np

from glyphcli.text.ragged import Ragged


@dataclass(frozen=True)
class Examples:
    tokens: Ragged
    targets: np.ndarray
    multi_label: bool
    # How much each row counts, if not all the same.
    weights: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Examples":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, tokens=self.tokens.take(rows), targets=self.targets[rows], weights=weights)


def class_weights(targets: np.ndarray) -> np.ndarray:
    """A weight for each row, with mean 1, under which every class weighs the same, and so does having none."""
    inverse = 1 / np.maximum(targets.sum(axis=0), 1)
    weights = (targets @ inverse.astype(np.float32)) / np.maximum(targets.sum(axis=1), 1)
    has_none = ~targets.any(axis=1)
    weights[has_none] = 1 / max(has_none.sum(), 1)
    return (weights / weights.mean()).astype(np.float32)
