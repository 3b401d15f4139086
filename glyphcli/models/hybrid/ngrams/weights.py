"""A model's weights, n-grams × classes: whole where they fit, else only those that matter.

Either way they are int16, which halves the memory traffic.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.compiled import inner_kernel, kernel
from glyphcli.models.hybrid.ngrams.svm import row_margins
from glyphcli.simd import LANES, prefetch, zero_rows
from glyphcli.text.ragged import distinct

# What 1 in the weights is worth. Rounding to it moves a margin by about 0.01, and leaves many zeros, which compress.
UNIT = 1 / 32
# Past this many n-grams × classes, a model keeps only so many weights; each bound is 80 MB.
_MOST_DENSE, _MOST_SPARSE = 40_000_000, 20_000_000


class Weights(NamedTuple):
    """Either the first is empty, or the others are."""

    dense: np.ndarray
    # Node `n` has the values from `ends[n]` to `ends[n + 1]`.
    values: np.ndarray
    classes: np.ndarray
    ends: np.ndarray

    @classmethod
    def stored(cls, arrays: Arrays, classes: int) -> "Weights":
        weights = arrays["weights"]
        if weights.ndim == 1:
            ends = np.concatenate([[0], np.cumsum(arrays["weight_counts"], dtype=np.int64)])
            return cls(zero_rows(0, classes, np.int16), weights, arrays["weight_classes"], ends)
        padded = zero_rows(len(weights), classes, np.int16)
        padded[:, :classes] = weights
        if "large_nodes" in arrays:
            padded[arrays["large_nodes"], :classes] = arrays["large_weights"]
        return cls(padded, np.zeros(0, np.int16), np.zeros(0, np.uint16), np.zeros(0, np.int64))


@dataclass(frozen=True)
class Packer:
    """Packs weights that are solved a block of classes at a time, without ever holding them all as floats."""

    # In how many rows each n-gram occurs.
    frequencies: np.ndarray
    classes: int

    @property
    def _is_dense(self) -> bool:
        return len(self.frequencies) * self.classes <= _MOST_DENSE

    def shrink(self, block: np.ndarray, classes: int) -> tuple[np.ndarray, ...]:
        """The block's `classes` as int16; or the nodes, columns and values of the weights that move margins most."""
        if self._is_dense:
            return (_rounded(block, classes),)
        nodes, columns = np.nonzero(np.abs(block[:, :classes]) > UNIT / 2)
        excess = len(nodes) - _MOST_SPARSE * classes // self.classes
        if excess > 0:
            effects = block[nodes, columns] ** 2 * self.frequencies[nodes]
            kept = effects > np.partition(effects, excess - 1)[excess - 1]
            nodes, columns = nodes[kept], columns[kept]
        return nodes.astype(np.int32), columns.astype(np.int16), _rounded(block[nodes, columns, None], 1)[:, 0]

    def join(self, blocks: list[slice], shrunk: list[tuple[np.ndarray, ...]]) -> Arrays:
        if self._is_dense:
            return _as_bytes(np.hstack([weights for (weights,) in shrunk]))
        from scipy.sparse import coo_array

        nodes, columns, values = zip(*shrunk, strict=True)
        classes = np.concatenate([each + block.start for each, block in zip(columns, blocks, strict=True)])
        cells = np.concatenate(values), (np.concatenate(nodes), classes)
        matrix = coo_array(cells, (len(self.frequencies), self.classes)).tocsr()
        counts, classes = (array.astype(np.uint16) for array in (np.diff(matrix.indptr), matrix.indices))
        return {"weights": matrix.data, "weight_classes": classes, "weight_counts": counts}


def _as_bytes(weights: np.ndarray) -> Arrays:
    """Few n-grams have a weight that needs two bytes. Storing those apart halves what is compressed."""
    small = weights.astype(np.int8)
    large = distinct(np.flatnonzero(small != weights) // weights.shape[1])
    return {"weights": small, "large_nodes": large.astype(np.int32), "large_weights": weights[large]}


@kernel
def _rounded(block: np.ndarray, classes: int) -> np.ndarray:
    rounded = np.empty((len(block), classes), np.int16)
    for node in range(len(block)):
        for label in range(classes):
            rounded[node, label] = min(max(np.rint(block[node, label] * np.float32(1 / UNIT)), -32767), 32767)
    return rounded


@inner_kernel
def fetch_weights(weights: Weights, nodes: np.ndarray) -> None:
    for nth in range(len(nodes) if len(weights.dense) else 0):
        row = weights.dense[np.uint32(nodes[nth])]
        for place in range(0, len(row), 2 * LANES):
            prefetch(row, place)


@inner_kernel
def fill_margins(nodes: np.ndarray, values: np.ndarray, weights: Weights, out: np.ndarray) -> None:
    """Of one text's features, in the weights' unit. `out` is as wide as the dense weights."""
    if len(weights.dense):
        row_margins(nodes, values, weights.dense, False, out)
        return
    for label in range(len(out)):
        out[label] = 0
    for nth in range(len(nodes)):
        _add_sparse(nodes[nth], values[nth], weights, out)


@inner_kernel
def _add_sparse(node: int, value: np.float32, weights: Weights, out: np.ndarray) -> None:
    for place in range(np.uint64(weights.ends[node]), np.uint64(weights.ends[node + 1])):
        out[weights.classes[place]] += value * np.float32(weights.values[place])
