"""Scoring with the linear part."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glyphcli.models.hybrid import svm
from glyphcli.models.hybrid.ngrams import NgramIndex
from glyphcli.text.ragged import Ragged, row_means


@dataclass(frozen=True)
class LinearModel:
    index: NgramIndex
    idf: np.ndarray
    weights: np.ndarray  # (nodes, classes)
    window: int
    # What 1 in `weights` is worth; a stored model's are int16, which halves the memory traffic.
    unit: float = 1.0

    @cached_property
    def _padded(self) -> np.ndarray:
        """Whole vector registers of classes, which leaves the kernel no remainder to loop over."""
        classes = self.weights.shape[1]
        return np.pad(self.weights, ((0, 0), (0, -classes % (32 if classes > 16 else 8))))

    def margins(self, points: Ragged) -> np.ndarray:
        windows, rows = points.windows(self.window)
        margins = svm.margins(self.index.features(windows, self.idf), self._padded)
        return row_means(margins[:, : self.weights.shape[1]] * np.float32(self.unit), rows)
