"""Predicting with the recommended model, on NumPy and numba alone."""

import numpy as np

from glyphcli.artifacts import Artifact, part
from glyphcli.models.base import Model
from glyphcli.models.clcnn.model import wide_scorer
from glyphcli.models.hybrid.blend import cascade
from glyphcli.models.hybrid.calibration import corrected
from glyphcli.models.hybrid.linear import LinearModel
from glyphcli.models.hybrid.ngrams import NgramIndex
from glyphcli.models.hybrid.reading import Reader
from glyphcli.text.normalising import code_points
from glyphcli.text.ragged import Ragged

# The rest of the weight stays with the text as typed, in case the reading is wrong.
_TRUST_IN_READING = 0.75


class HybridModel(Model):
    _interpretable_characters = 1_500

    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        arrays, meta = artifact.arrays, artifact.meta
        index = NgramIndex(np.cumsum(arrays["key_steps"]))
        idf = arrays["idf"].astype(np.float32)
        self._linear = LinearModel(index, idf, arrays["weights"], meta["window"], meta["weight_unit"])
        self._reader = None
        if self.settings["lookalikes"]:
            self._reader = Reader(index, arrays["counts"], part("characters", arrays), part("reader", arrays))
        self._network = None if self.settings["fast"] else wide_scorer(artifact)

    def reading(self, text: str) -> str:
        return self._read(self._typed([text])).strings()[0]

    def _typed(self, texts: list[str]) -> Ragged:
        return code_points(texts, self.settings["normalize"], lower=True)

    def _read(self, typed: Ragged) -> Ragged:
        return self._reader.read(typed) if self._reader else typed

    def _score(self, texts: list[str]) -> np.ndarray:
        arrays, multi_label = self.artifact.arrays, self.tree.multi_label
        typed = self._typed(texts)
        read = self._read(typed)
        changed = np.unique(np.searchsorted(typed.offsets, np.flatnonzero(read.values != typed.values), "right") - 1)
        margins = self._linear.margins(read)
        if len(changed):
            margins[changed] += (1 - _TRUST_IN_READING) * (self._linear.margins(typed.take(changed)) - margins[changed])
        scorer = self._network
        network = (lambda rows: scorer.logits(read.take(rows))) if scorer else None
        scores = cascade(arrays, margins, multi_label, network, also=changed)
        if multi_label:
            return scores
        scores = corrected(scores, arrays["correction"])
        if self.settings["class_weight"] == "balanced":  # the probabilities had all classes been equally common
            scores *= np.exp(-arrays["log_shares"])
            scores /= scores.sum(axis=1, keepdims=True)
        return scores
