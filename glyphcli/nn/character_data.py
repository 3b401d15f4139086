"""Texts as ids into a table of character vectors, for training; and the trained table back as arrays."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from torch import nn

from glyphcli.artifacts import Arrays, nested
from glyphcli.corpus.examples import Examples
from glyphcli.glyphs.codes import CodeTable
from glyphcli.nn.characters import CharacterVectors
from glyphcli.nn.layers import TokenTable
from glyphcli.nn.training.tensors import weights_of
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.ragged import distinct


@dataclass
class CharacterData:
    """Training and held-out texts as ids into one table of vectors."""

    vectors: CharacterVectors
    # The character of each id from 1 on.
    points: np.ndarray
    examples: Examples
    watched: Examples

    @classmethod
    def build(
        cls, training: Examples, held_out: Examples, table: CodeTable | None, spread: float = 0.0
    ) -> "CharacterData":
        """The tokens of both are code points. `spread` is that of `CharacterVectors.whitened`."""
        counts = np.bincount(training.tokens.values)
        alphabet = np.flatnonzero(counts).astype(np.int32)
        vectors = CharacterVectors.whitened(table, alphabet, counts[alphabet], spread)
        # The training alphabet comes first, so that held-out rows cannot shift its ids.
        tokens = np.concatenate([alphabet, np.setdiff1d(distinct(held_out.tokens.values), alphabet)])
        ids = np.zeros(CODE_POINTS, np.int32)
        ids[tokens] = np.arange(1, len(tokens) + 1)
        examples, watched = (
            replace(rows, tokens=rows.tokens.with_values(ids[rows.tokens.values])) for rows in (training, held_out)
        )
        return cls(vectors, tokens, examples, watched)

    def table(self, *, trainable: bool) -> TokenTable:
        return TokenTable(np.pad(self.vectors(self.points), ((1, 0), (0, 0))), trainable=trainable)

    def export(self, network: nn.Module, window: int) -> tuple[dict[str, Any], Arrays]:
        """The trained network's header and arrays."""
        weights = weights_of(network)
        alphabet = self.vectors.alphabet
        trained = weights.pop("table.vectors")[1 : len(alphabet) + 1]
        learned = self.vectors.learned + (trained - self.vectors(alphabet))
        vectors = replace(self.vectors, learned=learned.astype(np.float16))
        # Characters outside the training alphabet can be a little longer; the scorer clips beyond that.
        longest = 1.5 * max(float(np.linalg.norm(trained, axis=1).max()), math.sqrt(trained.shape[1]))
        arrays = nested("network", weights) | nested("characters", vectors.to_arrays())
        return {"window": window, "longest_vector": longest}, arrays
