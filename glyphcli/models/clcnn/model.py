"""Predicting with a character CNN."""

from collections.abc import Callable

import numpy as np

from glyphcli.artifacts import Artifact, part
from glyphcli.models.base import Model
from glyphcli.models.decision import probabilities
from glyphcli.nn.characters import CharacterVectors
from glyphcli.nn.scorer import Projections, WideScorer
from glyphcli.text.normalising import CODE_POINTS, code_points
from glyphcli.text.ragged import Ragged


class ClcnnModel(Model):
    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self._logits: Callable[[Ragged], np.ndarray]
        if self.settings["arch"] == "wide":
            self._logits = wide_scorer(artifact).logits
        else:
            from glyphcli.models.clcnn.deep import DeepScorer

            self._threaded = False
            self._logits = DeepScorer(artifact, character_vectors(artifact)).logits

    def _score(self, texts: list[str]) -> np.ndarray:
        return probabilities(self._logits(code_points(texts, self.settings["normalize"])), self.tree.multi_label)


def character_vectors(artifact: Artifact) -> CharacterVectors:
    return CharacterVectors.from_arrays(part("characters", artifact.arrays))


def wide_scorer(artifact: Artifact) -> Projections:
    shape = artifact.meta["network"]
    scorer = WideScorer(part("network", artifact.arrays), shape["window"], shape["longest_vector"])
    return Projections(scorer, character_vectors(artifact), CODE_POINTS)
