"""`kernels.pool_window` as a torch operation, and the same operation in plain torch for GPUs."""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch.nn import functional

from glyphcli.compiled import parallel_kernel
from glyphcli.nn.kernels import TAPS, pool_window

# Gradients are summed in this many fixed parts, so that the result does not depend on the threads.
_PARTS = 4
_FILTER_BLOCK = 16
# Filters projected at a time: few enough for their table to stay in the processor's cache.
_TILE = 256


def conv_max(vectors: torch.Tensor, weight: torch.Tensor, ids: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
    """(windows, filters) from `vectors` (tokens, dim), `weight` (TAPS, filters, dim) and ragged `ids`."""
    operation = _ConvMax.apply if vectors.device.type == "cpu" else conv_max_padded
    return operation(vectors, weight, ids, offsets)


def conv_max_padded(
    vectors: torch.Tensor, weight: torch.Tensor, ids: torch.Tensor, offsets: torch.Tensor
) -> torch.Tensor:
    lengths = offsets.diff()
    padded, inside = pad(ids, lengths, max(int(lengths.max()), 1))
    values = functional.conv1d(
        functional.embedding(padded, vectors, 0).mT,
        weight.permute(1, 2, 0).clone(memory_format=torch.contiguous_format),
        padding=1,
    )
    best = values.masked_fill(~inside[:, None], -torch.inf).max(dim=2).values
    return best.masked_fill(lengths[:, None] == 0, 0)


def pad(ids: torch.Tensor, lengths: torch.Tensor, width: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Ragged `ids` as (windows, width), filled up with 0, and which places are real."""
    inside = torch.arange(width, device=ids.device) < lengths[:, None]
    return ids.new_zeros(inside.shape).masked_scatter(inside, ids), inside


class _ConvMax(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, vectors: torch.Tensor, weight: torch.Tensor, ids: torch.Tensor, offsets: torch.Tensor
    ) -> torch.Tensor:
        best = torch.empty(len(offsets) - 1, weight.shape[1])
        winners = torch.zeros(best.shape, dtype=torch.int32)
        arrays = _arrays(ids, offsets, best, winners)
        for first in range(0, weight.shape[1], _TILE):
            table = vectors @ weight[:, first : first + _TILE].flatten(0, 1).T
            _forward(table.numpy().reshape(len(vectors), TAPS, -1), first, *arrays)
        ctx.save_for_backward(vectors, weight, ids, offsets, winners)
        return best

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        vectors, weight, *positions = ctx.saved_tensors
        shared = _arrays(gradient.contiguous(), *positions)
        to_weight = torch.zeros_like(weight)
        _weight_gradient(*shared, *_arrays(vectors, to_weight))
        if not ctx.needs_input_grad[0]:
            return None, to_weight, None, None
        to_vectors = torch.zeros(_PARTS, *vectors.shape)
        _vector_gradient(*shared, *_arrays(weight, to_vectors))
        return to_vectors.sum(dim=0), to_weight, None, None


def _arrays(*tensors: torch.Tensor) -> list[np.ndarray]:
    return [tensor.detach().numpy() for tensor in tensors]


@parallel_kernel
def _forward(
    table: np.ndarray, first: int, ids: np.ndarray, offsets: np.ndarray, best: np.ndarray, winners: np.ndarray
) -> None:
    last = first + table.shape[2]
    for row in prange(len(best)):
        pool_window(table, ids[offsets[row] : offsets[row + 1]], best[row, first:last], winners[row, first:last])


@parallel_kernel
def _weight_gradient(
    gradient: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    winners: np.ndarray,
    vectors: np.ndarray,
    out: np.ndarray,
) -> None:
    rows, filters = gradient.shape
    for block in prange(-(-filters // _FILTER_BLOCK)):
        for row in range(rows):
            start, end = offsets[row], offsets[row + 1]
            for unit in range(block * _FILTER_BLOCK, min((block + 1) * _FILTER_BLOCK, filters)):
                slope = gradient[row, unit]
                if slope == 0:
                    continue
                for tap in range(TAPS):
                    position = start + winners[row, unit] + tap - 1
                    if start <= position < end:
                        token = ids[position]
                        for nth in range(vectors.shape[1]):
                            out[tap, unit, nth] += slope * vectors[token, nth]


@parallel_kernel
def _vector_gradient(
    gradient: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    winners: np.ndarray,
    weight: np.ndarray,
    out: np.ndarray,
) -> None:
    rows, filters = gradient.shape
    for part in prange(_PARTS):
        for row in range(part, rows, _PARTS):
            start, end = offsets[row], offsets[row + 1]
            for unit in range(filters):
                slope = gradient[row, unit]
                if slope == 0:
                    continue
                for tap in range(TAPS):
                    position = start + winners[row, unit] + tap - 1
                    if start <= position < end and ids[position] > 0:
                        token = ids[position]
                        for nth in range(weight.shape[2]):
                            out[part, token, nth] += slope * weight[tap, unit, nth]
