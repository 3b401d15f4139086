"""Scoring with the deep stack, the one model that predicts through torch."""

import threading

import numpy as np

from glyphcli.artifacts import Artifact, part
from glyphcli.nn.characters import CharacterVectors
from glyphcli.nn.deep import DeepNetwork, DeepShape
from glyphcli.nn.layers import TokenTable, document_logits
from glyphcli.nn.training.tensors import seeded, set_weights
from glyphcli.text.ragged import Ragged


class DeepScorer:
    def __init__(self, artifact: Artifact, vectors: CharacterVectors) -> None:
        shape = DeepShape(*(artifact.meta["network"][name] for name in DeepShape._fields))
        self._vectors, self._window = vectors, shape.window
        with seeded(0, "cpu"):  # making layers draws from torch's generator
            classes = len(artifact.meta["labels"]["classes"])
            self._network = DeepNetwork(self._table(vectors.alphabet[:0]), shape, classes).eval()
        set_weights(self._network, part("network", artifact.arrays), strict=False)
        self._lock = threading.Lock()

    def logits(self, points: Ragged) -> np.ndarray:
        alphabet, ids = np.unique(points.values, return_inverse=True)
        with self._lock:
            self._network.table = self._table(alphabet)
            return document_logits(self._network, points.with_values(ids + 1), self._window)

    def _table(self, alphabet: np.ndarray) -> TokenTable:
        return TokenTable(np.pad(self._vectors(alphabet), ((1, 0), (0, 0))), trainable=False)
