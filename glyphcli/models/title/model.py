"""Predicting with a title model."""

import numpy as np

from glyphcli.artifacts import Artifact, part
from glyphcli.models.base import Model
from glyphcli.models.decision import probabilities
from glyphcli.nn.scorer import Projections, WideScorer
from glyphcli.words.tokenizer import Tokenizer, numbered
from glyphcli.words.vectors import WordVectors


class TitleModel(Model):
    _interpretable_characters = 50

    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self.tokenizer = tokenizer_of(artifact)
        self._vectors = WordVectors.from_arrays(artifact.arrays)
        shape = artifact.meta["network"]
        self._scorer = WideScorer(part("network", artifact.arrays), shape["window"], shape["longest_vector"])
        self._known = Projections(self._scorer, self._vectors.vectors.__getitem__, len(self._vectors.words))

    def _score(self, texts: list[str]) -> np.ndarray:
        words, tokens = numbered(self.tokenizer.split(texts))
        rows = self._vectors.find(words)
        projections, slots = self._known.lookup(rows[rows >= 0])
        # Unknown words are endless, so their projections are not kept.
        unknown = np.flatnonzero(rows < 0)
        places = np.zeros(len(words) + 1, np.int32)
        places[1:][rows >= 0] = slots
        table = projections[places]
        table[unknown + 1] = self._scorer.project(self._vectors([words[nth] for nth in unknown.tolist()]))
        return probabilities(self._scorer.logits(table, tokens), self.tree.multi_label)


def tokenizer_of(artifact: Artifact) -> Tokenizer:
    """The tokenizer of a title model or of word vectors."""
    settings = artifact.meta["settings"]
    return Tokenizer(settings["tokenizer"], settings["normalize"], artifact.arrays["user_dictionary"].tobytes())
