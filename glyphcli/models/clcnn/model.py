"""Predicting with a character CNN."""

from collections.abc import Callable

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.models.base import Model
from glyphcli.models.decision import probabilities
from glyphcli.nn.characters import character_scorer, character_vectors
from glyphcli.text.normalising import code_points
from glyphcli.text.ragged import Ragged


class ClcnnModel(Model):
    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self._logits: Callable[[Ragged], np.ndarray]
        if self.settings["arch"] == "wide":
            self._logits = character_scorer(artifact).logits
        else:
            from glyphcli.models.clcnn.deep import DeepScorer

            self._threaded = False
            self._logits = DeepScorer(artifact, character_vectors(artifact)).logits

    def _score(self, texts: list[str]) -> np.ndarray:
        return probabilities(self._logits(code_points(texts, self.settings["normalize"])), self.tree.multi_label)
