"""A model's weights, n-grams × classes: whole where they fit, else only those that matter.

Either way they are int16, which halves the memory traffic. Node 0 is no n-gram, so its weights serve as the bias.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.compiled import kernel
from glyphcli.models.hybrid.ngrams import svm
from glyphcli.simd import zero_rows
from glyphcli.text.tf_idf import Features

# What 1 in the weights is worth. Rounding to it moves a margin by about a thousandth.
UNIT = 1 / 256
# Past this many n-grams × classes, a model keeps only so many weights; each bound is 80 MB.
_MOST_DENSE, _MOST_SPARSE = 40_000_000, 20_000_000


def scorer(arrays: Arrays, classes: int) -> Callable[[Features], np.ndarray]:
    """From features to margins, in the weights' unit."""
    weights = arrays["weights"]
    if weights.ndim == 1:
        ends = np.concatenate([[0], np.cumsum(arrays["weight_counts"], dtype=np.int64)])
        return lambda features: _sparse_margins(*features, weights, arrays["weight_classes"], ends, classes)
    padded = zero_rows(len(weights), classes, np.int16)
    padded[:, :classes] = weights
    return lambda features: svm.margins(features, padded)[:, :classes]


@dataclass(frozen=True)
class Packer:
    """Packs weights that are solved a block of classes at a time, without ever holding them all as floats."""

    # In how many rows each n-gram occurs.
    frequencies: np.ndarray
    classes: int

    @property
    def _is_dense(self) -> bool:
        return len(self.frequencies) * self.classes <= _MOST_DENSE

    def shrink(self, block: np.ndarray) -> tuple[np.ndarray, ...]:
        """A block as int16, or the nodes, columns and values of the weights that move its margins most."""
        if self._is_dense:
            return (_rounded(block),)
        nodes, columns = np.nonzero(np.abs(block) > UNIT / 2)
        excess = len(nodes) - _MOST_SPARSE * block.shape[1] // self.classes
        if excess > 0:
            effects = np.where(nodes, block[nodes, columns] ** 2 * self.frequencies[nodes], np.inf)
            kept = effects > np.partition(effects, excess - 1)[excess - 1]
            nodes, columns = nodes[kept], columns[kept]
        return nodes.astype(np.int32), columns.astype(np.int16), _rounded(block[nodes, columns])

    def join(self, blocks: list[slice], shrunk: list[tuple[np.ndarray, ...]]) -> Arrays:
        if self._is_dense:
            return {"weights": np.hstack([weights for (weights,) in shrunk])}
        from scipy.sparse import coo_array

        nodes, columns, values = zip(*shrunk, strict=True)
        classes = np.concatenate([each + block.start for each, block in zip(columns, blocks, strict=True)])
        cells = np.concatenate(values), (np.concatenate(nodes), classes)
        matrix = coo_array(cells, (len(self.frequencies), self.classes)).tocsr()
        counts, classes = (array.astype(np.uint16) for array in (np.diff(matrix.indptr), matrix.indices))
        return {"weights": matrix.data, "weight_classes": classes, "weight_counts": counts}


def _rounded(weights: np.ndarray) -> np.ndarray:
    return np.rint(weights / np.float32(UNIT)).clip(-32767, 32767).astype(np.int16)


@kernel
def _sparse_margins(
    nodes: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    classes: np.ndarray,
    ends: np.ndarray,
    class_count: int,
) -> np.ndarray:
    out = np.zeros((len(offsets) - 1, class_count), np.float32)
    for row in range(len(out)):
        for place in range(ends[1]):
            out[row, classes[place]] = weights[place]
        for nth in range(offsets[row], offsets[row + 1]):
            value = values[nth]
            for place in range(np.uint64(ends[nodes[nth]]), np.uint64(ends[nodes[nth] + 1])):
                out[row, classes[place]] += value * np.float32(weights[place])
    return out
