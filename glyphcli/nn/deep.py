"""The first paper's deep network."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from glyphcli.nn.autograd import conv_max, pad
from glyphcli.nn.kernels import TAPS
from glyphcli.nn.layers import TokenTable, start_as_identity
from glyphcli.nn.training.tensors import has_quick_bfloat16

_POOL, _DROPOUT = 3, 0.5


class DeepShape(NamedTuple):
    window: int
    # Positions that are pooled at a time before the dense layer.
    last_pooling: int
    filters: int
    hidden: int


class DeepNetwork(nn.Module):
    """Four convolutions, max-pooling after the first two and the last, and a dense layer."""

    def __init__(self, table: TokenTable, shape: DeepShape, classes: int) -> None:
        super().__init__()
        self.table, self._shape = table, shape
        dim = table.vectors.shape[1]
        bound = 1 / math.sqrt(TAPS * dim)
        self.weight = nn.Parameter(torch.empty(TAPS, shape.filters, dim).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(shape.filters))
        self.convolutions = nn.ModuleList(_convolution(shape.filters) for _ in range(3))
        inputs = shape.filters * math.ceil(positions_left(shape.window) / shape.last_pooling)
        self.dense = nn.ModuleList([nn.Linear(inputs, shape.hidden), nn.Linear(shape.hidden, classes)])

    def forward(self, ids: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
        vectors, ids = self.table(ids)
        rows = pad(ids, offsets.diff(), self._shape.window)
        values = conv_max(vectors, self.weight, *_pools(rows), margin=1) + self.bias
        # (rows, filters, 1, positions)
        values = values.relu().view(len(rows), 1, -1, len(self.bias)).permute(0, 3, 1, 2)
        # Only in training: a model's answers must not depend on the processor.
        quick = self.training and has_quick_bfloat16(ids.device)
        with torch.autocast(ids.device.type, torch.bfloat16, enabled=quick):
            for convolution, pooling in zip(self.convolutions, (_POOL, 1, self._shape.last_pooling), strict=True):
                values = _pooled(convolution(values), pooling).relu()
            hidden, output = self.dense
            return output(functional.dropout(hidden(values.flatten(1)).relu(), _DROPOUT, self.training)).float()


def positions_left(window: int) -> int:
    """By the first two poolings."""
    return math.ceil(window / _POOL**2)


def _convolution(filters: int) -> nn.Module:
    """In bfloat16, a Conv2d with the channels last is twice as quick as a Conv1d."""
    start_as_identity(convolution := nn.Conv2d(filters, filters, (1, TAPS), padding=(0, 1)))
    return convolution.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _pools(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Ragged ids: each run of ids that the first layer pools, with a neighbour on either side."""
    width = rows.shape[1]
    pools = [np.arange(first, min(first + _POOL, width) + 2) for first in range(0, width, _POOL)]
    places = torch.tensor(np.concatenate(pools), device=rows.device)
    lengths = torch.tensor(list(map(len, pools)), device=rows.device).repeat(len(rows))
    return functional.pad(rows, (1, 1))[:, places].flatten(), functional.pad(lengths.cumsum(0), (1, 0))


def _pooled(values: torch.Tensor, positions: int) -> torch.Tensor:
    return values if positions == 1 else functional.max_pool2d(values, (1, positions), ceil_mode=True)
