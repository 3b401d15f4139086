"""Scoring with the linear part."""

from dataclasses import dataclass

import numpy as np

from glyphcli.corpus.ragged import Ragged, row_means
from glyphcli.models.hybrid import svm
from glyphcli.models.hybrid.ngrams import NgramIndex


@dataclass(frozen=True)
class LinearModel:
    index: NgramIndex
    idf: np.ndarray
    weights: np.ndarray  # (nodes, classes)
    window: int

    def margins(self, points: Ragged) -> np.ndarray:
        windows, rows = points.windows(self.window)
        return row_means(svm.margins(self.index.features(windows, self.idf), self.weights), rows)
