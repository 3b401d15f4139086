"""What kernels do to one row of scores. numba's own array methods take several times as long to compile."""

import numpy as np

from glyphcli.compiled import inner_kernel


@inner_kernel
def best_of(scores: np.ndarray) -> int:
    best, most = 0, scores[0]
    for label in range(1, len(scores)):
        best, most = (label, scores[label]) if scores[label] > most else (best, most)
    return best


@inner_kernel
def total_of(scores: np.ndarray) -> np.float32:
    total = np.float32(0)
    for label in range(len(scores)):
        total += scores[label]
    return total


@inner_kernel
def scale_by(scores: np.ndarray, factor: float) -> None:
    for label in range(len(scores)):
        scores[label] *= np.float32(factor)
