"""The vector that stands for each character: a fixed code, a learned vector, or their sum."""

from dataclasses import dataclass

import numpy as np

from glyphcli.artifacts import Arrays, Artifact
from glyphcli.glyphs.codes import CodeTable
from glyphcli.nn.scorer import Projections, WideScorer
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.ragged import rows_of

UNICODE_BITS = 16
_ARRAYS = ("mean", "mixing", "length", "alphabet", "learned")


@dataclass(frozen=True)
class CharacterVectors:
    # Without a table, the fixed code is the code point's low 16 bits.
    table: CodeTable | None
    mean: np.ndarray
    mixing: np.ndarray
    # What every code is then scaled to; 0 leaves each its own.
    length: np.ndarray
    # The training alphabet, ascending, and what training added to its codes.
    alphabet: np.ndarray
    learned: np.ndarray

    @classmethod
    def whitened(
        cls, table: CodeTable | None, alphabet: np.ndarray, counts: np.ndarray, spread: float
    ) -> "CharacterVectors":
        """Codes centred and decorrelated over the training text, where a few scripts fill a corner of the space.

        With a `spread`, all are as long as if each of their numbers were that large.
        """
        codes, known = _codes(table, alphabet)
        weights = np.sqrt(counts) * known + 1e-9
        weights /= weights.sum()
        mean = weights @ codes
        variances, axes = np.linalg.eigh(((codes - mean).T * weights) @ (codes - mean))
        # Only halfway: full whitening would blow up the fine detail in which look-alikes differ.
        mixing = (axes / np.sqrt(variances.clip(0) + 1)) @ axes.T
        learned = np.zeros(codes.shape, np.float16)
        length = np.array(spread * np.sqrt(len(mean)), np.float32)
        return cls(table, mean.astype(np.float32), mixing.astype(np.float32), length, alphabet, learned)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """(points, dim). A character with neither a code nor a learned vector is zero, like a wildcard."""
        codes, known = _codes(self.table, points)
        vectors = ((codes - self.mean).astype(np.float64) @ self.mixing) * known[:, None]
        if self.length:
            vectors *= self.length / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
        rows, trained = rows_of(self.alphabet, points)
        vectors[trained] += self.learned[rows[trained]]
        return vectors.astype(np.float32)

    def to_arrays(self) -> Arrays:
        return {name: getattr(self, name) for name in _ARRAYS} | (self.table.to_arrays() if self.table else {})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "CharacterVectors":
        table = CodeTable.from_arrays(arrays) if "codes" in arrays else None
        return cls(table, *(arrays[name] for name in _ARRAYS))


def character_vectors(model: Artifact) -> CharacterVectors:
    return CharacterVectors.from_arrays(model.part("characters").arrays)


def character_scorer(model: Artifact) -> Projections:
    """A stored wide network over characters."""
    network = model.part("network")
    scorer = WideScorer(network.arrays, network.numbers["window"], network.numbers["longest_vector"])
    return Projections(scorer, character_vectors(model), CODE_POINTS)


def _codes(table: CodeTable | None, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if table is not None:
        return table.lookup(points)
    bits = (points[:, None] >> np.arange(UNICODE_BITS)) & 1
    return (2 * bits - 1).astype(np.float32), np.ones(len(points), bool)
