"""A trained wide network without torch. Its convolution table is int16: half the memory traffic."""

import threading
from collections.abc import Callable

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.nn.kernels import TAPS, dense, pool_and_activate
from glyphcli.text.ragged import Ragged, row_means

# Three taps must add up within int16.
_TAP_LIMIT = 32767 // TAPS
_WINDOWS_AT_ONCE = 2048


class WideScorer:
    def __init__(self, weights: Arrays, window: int, longest_vector: float) -> None:
        self._window = window
        self._bias = weights["bias"]
        depth = sum(name.startswith("dense.") for name in weights) // 2
        self._layers = [(weights[f"dense.{nth}.weight"], weights[f"dense.{nth}.bias"]) for nth in range(depth)]
        weight = weights["weight"].astype(np.float64)  # so that rounding cannot depend on the batch
        self._scale = (np.linalg.norm(weight, axis=2).max(axis=0) * longest_vector / _TAP_LIMIT + 1e-12).astype("f4")
        self._projection = (weight / self._scale[:, None]).reshape(-1, weight.shape[2]).T

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """The table, (tokens, TAPS, filters), of these token vectors."""
        table = np.empty((len(vectors), self._projection.shape[1]), np.int16)
        for first in range(0, len(vectors), 256):
            block = vectors[first : first + 256] @ self._projection
            table[first : first + 256] = np.rint(block, out=block).clip(-_TAP_LIMIT, _TAP_LIMIT, out=block)
        return table.reshape(len(vectors), TAPS, len(self._bias))

    def logits(self, table: np.ndarray, tokens: Ragged) -> np.ndarray:
        """Logits averaged over windows that cover each document."""
        windows, rows = tokens.windows(self._window)
        logits = []
        for first in range(0, max(len(windows), 1), _WINDOWS_AT_ONCE):
            offsets = windows.offsets[first : first + _WINDOWS_AT_ONCE + 1]
            values = pool_and_activate(table, windows.values, offsets, self._scale, self._bias)
            for layer in self._layers[:-1]:
                values = np.maximum(dense(values, *layer), 0)
            logits.append(dense(values, *self._layers[-1]))
        return row_means(np.concatenate(logits), rows)


class Projections:
    """A scorer's table for tokens numbered below `size`, each projected the first time that it is met."""

    def __init__(self, scorer: WideScorer, vectors_of: Callable[[np.ndarray], np.ndarray], size: int) -> None:
        self._scorer, self._vectors_of = scorer, vectors_of
        self._slots = np.zeros(size, np.int32)
        self._table = scorer.project(vectors_of(np.zeros(1, np.int32)) * 0)
        self._used = 1
        self._lock = threading.Lock()

    def lookup(self, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The table, and each token's row in it."""
        slots = self._slots.take(tokens)
        if not slots.all():
            self._meet(tokens[slots == 0])
            slots = self._slots.take(tokens)
        return self._table, slots

    def logits(self, tokens: Ragged) -> np.ndarray:
        table, slots = self.lookup(tokens.values)
        return self._scorer.logits(table, tokens.with_values(slots))

    def _meet(self, tokens: np.ndarray) -> None:
        with self._lock:
            new = np.unique(tokens[self._slots[tokens] == 0])
            used = self._used + len(new)
            if used > len(self._table):
                grown = np.empty((2 * used, *self._table.shape[1:]), np.int16)
                grown[: self._used] = self._table[: self._used]
                self._table = grown
            self._table[self._used : used] = self._scorer.project(self._vectors_of(new))
            self._slots[new] = np.arange(self._used, used)
            self._used = used
