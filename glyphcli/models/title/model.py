"""Predicting with a title model."""

from itertools import chain

import numpy as np

from glyphcli.artifacts import Artifact, part
from glyphcli.corpus.ragged import Ragged
from glyphcli.models.base import Model
from glyphcli.models.decision import probabilities
from glyphcli.models.network.scorer import WideScorer
from glyphcli.words.tokenizer import Tokenizer
from glyphcli.words.vectors import WordVectors


class TitleModel(Model):
    _interpretable_characters = 50

    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self.tokenizer = tokenizer_of(artifact)
        self._vectors = WordVectors.from_arrays(artifact.arrays)
        shape = artifact.meta["network"]
        self._scorer = WideScorer(part("network", artifact.arrays), shape["window"], shape["longest_vector"])

    def _score(self, texts: list[str]) -> np.ndarray:
        documents = self.tokenizer.split(texts)
        words = list(dict.fromkeys(chain.from_iterable(documents)))
        table = self._scorer.project(np.pad(self._vectors(words), ((1, 0), (0, 0))))
        return probabilities(self._scorer.logits(table, word_ids(documents, words)), self.tree.multi_label)


def tokenizer_of(artifact: Artifact) -> Tokenizer:
    """The tokenizer of a title model or of word vectors."""
    settings = artifact.meta["settings"]
    return Tokenizer(settings["tokenizer"], settings["normalize"], artifact.arrays["user_dictionary"].tobytes())


def word_ids(documents: list[list[str]], words: list[str]) -> Ragged:
    """Each word's place in `words`, from 1."""
    ids = {word: number for number, word in enumerate(words, 1)}
    values = np.fromiter(map(ids.__getitem__, chain.from_iterable(documents)), np.int32)
    return Ragged.from_lengths(values, list(map(len, documents)))
