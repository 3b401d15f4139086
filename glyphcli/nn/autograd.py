"""`kernels.pool_window` as a torch operation, and the same operation in plain torch for GPUs."""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from glyphcli.compiled import kernel
from glyphcli.nn.kernels import TAPS, pool_window
from glyphcli.threads import thread_map

# Gradients are summed in this many fixed parts, so that the result does not depend on the threads.
_PARTS = 4
_FILTER_BLOCK = 16
# Filters projected at a time: few enough for their table to stay in the processor's cache.
_TILE = 256


def conv_max(
    vectors: torch.Tensor, weight: torch.Tensor, ids: torch.Tensor, offsets: torch.Tensor, margin: int = 0
) -> torch.Tensor:
    """(windows, filters) from `vectors` (tokens, dim), `weight` (TAPS, filters, dim) and ragged `ids`.

    The `margin` ids at either end of a window are only the neighbours of the others.
    """
    operation = _ConvMax.apply if vectors.device.type == "cpu" else conv_max_padded
    return operation(vectors, weight, ids, offsets, margin)


def conv_max_padded(
    vectors: torch.Tensor, weight: torch.Tensor, ids: torch.Tensor, offsets: torch.Tensor, margin: int
) -> torch.Tensor:
    lengths = offsets.diff()
    padded = pad(ids, lengths, max(int(lengths.max()), 1))
    values = functional.conv1d(
        functional.embedding(padded, vectors, 0).mT,
        weight.permute(1, 2, 0).clone(memory_format=torch.contiguous_format),
        padding=1,
    )
    places = torch.arange(padded.shape[1], device=ids.device)
    left_out = (places < margin) | (places >= lengths[:, None] - margin)
    best = values.masked_fill(left_out[:, None], -torch.inf).max(dim=2).values
    return best.masked_fill(lengths[:, None] == 0, 0)


def pad(ids: torch.Tensor, lengths: torch.Tensor, width: int) -> torch.Tensor:
    """Ragged `ids` as (windows, width), filled up with 0."""
    inside = torch.arange(width, device=ids.device) < lengths[:, None]
    return ids.new_zeros(inside.shape).masked_scatter(inside, ids)


class _ConvMax(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, vectors: torch.Tensor, weight: torch.Tensor, ids: torch.Tensor, offsets: torch.Tensor, margin: int
    ) -> torch.Tensor:
        best = torch.empty(len(offsets) - 1, weight.shape[1])
        winners = torch.zeros(best.shape, dtype=torch.int32)
        for first in range(0, weight.shape[1], _TILE):
            table = vectors @ weight[:, first : first + _TILE].flatten(0, 1).T
            table = table.view(len(vectors), TAPS, -1)
            _run(_shares(partial(_forward, first, margin), table, ids, offsets, best, winners))
        ctx.save_for_backward(vectors, weight, ids, offsets, winners)
        return best

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        vectors, weight, *positions = ctx.saved_tensors
        shared = gradient.contiguous(), *positions
        to_weight = torch.zeros_like(weight)
        jobs = _shares(_weight_gradient, *shared, vectors, to_weight)
        if not ctx.needs_input_grad[0]:
            _run(jobs)
            return None, to_weight, None, None, None
        to_vectors = torch.zeros(_PARTS, *vectors.shape)
        _run(jobs + _shares(_vector_gradient, *shared, weight, to_vectors, parts=_PARTS))
        return to_vectors.sum(dim=0), to_weight, None, None, None


def _shares(work: Callable[..., None], *tensors: torch.Tensor, parts: int | None = None) -> list[Callable[[], None]]:
    """`work(*arrays, part, parts)` for each part; by default, there is one for each of torch's threads."""
    arrays, parts = [tensor.detach().numpy() for tensor in tensors], parts or torch.get_num_threads()
    return [partial(work, *arrays, part, parts) for part in range(parts)]


def _run(jobs: list[Callable[[], None]]) -> None:
    thread_map(call, jobs, most=torch.get_num_threads())


@kernel
def _forward(
    first: int,
    margin: int,
    table: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    best: np.ndarray,
    winners: np.ndarray,
    part: int,
    parts: int,
) -> None:
    last = first + table.shape[2]
    for row in range(len(best) * part // parts, len(best) * (part + 1) // parts):
        window = ids[offsets[row] : offsets[row + 1]]
        pool_window(table, window, margin, best[row, first:last], winners[row, first:last])


@kernel
def _weight_gradient(
    gradient: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    winners: np.ndarray,
    vectors: np.ndarray,
    out: np.ndarray,
    part: int,
    parts: int,
) -> None:
    rows, filters = gradient.shape
    for first in range(part * _FILTER_BLOCK, filters, parts * _FILTER_BLOCK):
        for row in range(rows):
            start, end = offsets[row], offsets[row + 1]
            for unit in range(first, min(first + _FILTER_BLOCK, filters)):
                slope = gradient[row, unit]
                if slope == 0:
                    continue
                for tap in range(TAPS):
                    position = start + winners[row, unit] + tap - 1
                    if start <= position < end:
                        token = ids[position]
                        for nth in range(vectors.shape[1]):
                            out[tap, unit, nth] += slope * vectors[token, nth]


@kernel
def _vector_gradient(
    gradient: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    winners: np.ndarray,
    weight: np.ndarray,
    out: np.ndarray,
    part: int,
    parts: int,
) -> None:
    rows, filters = gradient.shape
    for row in range(part, rows, parts):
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
