"""Predicting with a character CNN."""

from collections.abc import Callable
from functools import partial

import numpy as np

from glyphcli.artifacts import Artifact, part
from glyphcli.corpus.ragged import Ragged
from glyphcli.corpus.text import code_points
from glyphcli.models.base import Model
from glyphcli.models.clcnn.characters import CharacterVectors
from glyphcli.models.decision import probabilities
from glyphcli.models.network.scorer import CharacterScorer, WideScorer


class ClcnnModel(Model):
    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self._logits: Callable[[Ragged], np.ndarray]
        if self.settings["arch"] == "wide":
            self._logits = wide_scorer(artifact).logits
        else:
            self._threaded = False
            self._logits = partial(_deep_logits, artifact)

    def _score(self, texts: list[str]) -> np.ndarray:
        return probabilities(self._logits(code_points(texts, self.settings["normalize"])), self.tree.multi_label)


def character_vectors(artifact: Artifact) -> CharacterVectors:
    return CharacterVectors.from_arrays(part("characters", artifact.arrays))


def wide_scorer(artifact: Artifact) -> CharacterScorer:
    shape = artifact.meta["network"]
    scorer = WideScorer(part("network", artifact.arrays), shape["window"], shape["longest_vector"])
    return CharacterScorer(scorer, character_vectors(artifact))


def _deep_logits(artifact: Artifact, points: Ragged) -> np.ndarray:
    from glyphcli.models.network.fitting import document_logits
    from glyphcli.models.network.layers import DeepNetwork, TokenTable
    from glyphcli.training.tensors import seeded, set_weights

    alphabet, ids = np.unique(points.values, return_inverse=True)
    table = TokenTable(np.pad(character_vectors(artifact)(alphabet), ((1, 0), (0, 0))), trainable=False)
    window = artifact.meta["network"]["window"]
    with seeded(0):
        network = DeepNetwork(table, window, len(artifact.meta["labels"]["classes"]))
    set_weights(network, part("network", artifact.arrays), strict=False)
    return document_logits(network.eval(), points.with_values(ids + 1), window)
