"""The first paper's deep network."""

import math

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from glyphcli.nn.autograd import conv_max, pad
from glyphcli.nn.kernels import TAPS
from glyphcli.nn.layers import TokenTable
from glyphcli.nn.training.tensors import has_quick_bfloat16

_FILTERS, _HIDDEN, _POOL, _DROPOUT = 512, 1024, 3, 0.5
# Of torch's usual first weights, beside the identity. Random layers this deep would have to learn to pass a signal on.
_FIRST_NOISE = 0.1


class DeepNetwork(nn.Module):
    """Four convolutions, max-pooling after the first two, and a dense layer.

    Before the dense layer, `last_pooling` positions are pooled at a time.
    """

    def __init__(self, table: TokenTable, window: int, last_pooling: int, classes: int) -> None:
        super().__init__()
        self.table, self._window, self._last_pooling = table, window, last_pooling
        dim = table.vectors.shape[1]
        bound = 1 / math.sqrt(TAPS * dim)
        self.weight = nn.Parameter(torch.empty(TAPS, _FILTERS, dim).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(_FILTERS))
        self.convolutions = nn.ModuleList(_passing_convolution() for _ in range(3))
        inputs = _FILTERS * math.ceil(positions_left(window) / last_pooling)
        self.dense = nn.ModuleList([nn.Linear(inputs, _HIDDEN), nn.Linear(_HIDDEN, classes)])

    def forward(self, ids: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
        vectors, ids = self.table(ids)
        rows = pad(ids, offsets.diff(), self._window)
        values = conv_max(vectors, self.weight, *_pools(rows), margin=1) + self.bias
        values = values.relu().view(len(rows), 1, -1, _FILTERS).permute(0, 3, 1, 2)  # (rows, filters, 1, positions)
        # Only in training: a model's answers must not depend on the processor.
        quick = self.training and has_quick_bfloat16(ids.device)
        with torch.autocast(ids.device.type, torch.bfloat16, enabled=quick):
            for convolution, pooling in zip(self.convolutions, (_POOL, 1, self._last_pooling), strict=True):
                values = _pooled(convolution(values), pooling).relu()
            hidden, output = self.dense
            return output(functional.dropout(hidden(values.flatten(1)).relu(), _DROPOUT, self.training)).float()


def positions_left(window: int) -> int:
    """By the first two poolings."""
    return math.ceil(window / _POOL**2)


def _passing_convolution() -> nn.Module:
    """It starts close to the identity. In bfloat16, a Conv2d with the channels last is twice as quick as a Conv1d."""
    convolution = nn.Conv2d(_FILTERS, _FILTERS, (1, TAPS), padding=(0, 1))
    with torch.no_grad():
        convolution.weight.mul_(_FIRST_NOISE)[:, :, 0, 1] += torch.eye(_FILTERS)
        convolution.get_parameter("bias").zero_()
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
