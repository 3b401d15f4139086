"""Predicting with a baseline."""

from importlib import import_module
from types import ModuleType

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.models.base import Model
from glyphcli.models.decision import probabilities
from glyphcli.settings import BaselineSettings


class BaselineModel(Model):
    _interpretable_characters = 100_000

    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        settings = BaselineSettings(**self.settings)
        self._logits = library_of(settings).scorer(artifact.arrays, settings)

    def _score(self, texts: list[str]) -> np.ndarray:
        return probabilities(self._logits(texts), self.tree.multi_label)


def library_of(settings: BaselineSettings) -> ModuleType:
    """`fast_text` or `linear`. Each has `WINDOW`, `fit` and `scorer`."""
    return import_module(f"{__package__}.{'fast_text' if settings.method == 'fasttext' else 'linear'}")
