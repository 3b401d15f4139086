"""The wide network, and what all networks share. They read ragged windows of token ids; 0 is the zero vector."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from glyphcli.nn.autograd import conv_max
from glyphcli.nn.kernels import TAPS
from glyphcli.text.ragged import Ragged, row_means

_SCORING_TOKENS = 16_384
# The share of torch's usual first weights that a layer keeps beside the identity.
_FIRST_NOISE = 0.1


class TokenTable(nn.Module):
    def __init__(self, vectors: np.ndarray, *, trainable: bool) -> None:
        super().__init__()
        self.vectors = nn.Parameter(torch.tensor(vectors, dtype=torch.float32), requires_grad=trainable)

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The vectors of the distinct tokens in `ids`, and `ids` renumbered to index them."""
        present = torch.zeros(len(self.vectors), dtype=torch.bool, device=ids.device).index_fill_(0, ids, True)
        present[0] = True
        return self._vectors_of(present.nonzero()[:, 0]), (present.cumsum(0) - 1).index_select(0, ids)

    def _vectors_of(self, tokens: torch.Tensor) -> torch.Tensor:
        return functional.embedding(tokens, self.vectors, sparse=True)


class SubwordTable(TokenTable):
    """A word also moves by the mean of its subwords' `shifts`, so what is learnt of it reaches words spelt like it."""

    def __init__(self, vectors: np.ndarray, subwords: Ragged) -> None:
        """`subwords` has those of each token, numbered from 0."""
        super().__init__(vectors, trainable=True)
        self._subwords = subwords
        self.shifts = nn.Parameter(torch.zeros(subwords.values.max(initial=-1) + 1, vectors.shape[1]))

    def _vectors_of(self, tokens: torch.Tensor) -> torch.Tensor:
        own = self._subwords.take(tokens.cpu().numpy())
        rows, starts = (torch.tensor(each, device=tokens.device).long() for each in (own.values, own.offsets[:-1]))
        return super()._vectors_of(tokens) + functional.embedding_bag(rows, self.shifts, starts, sparse=True)


@torch.no_grad()
def start_as_identity(layer: nn.Module) -> None:
    """Make a new dense or convolutional layer pass its input on. A random one would first have to learn that."""
    weight = layer.get_parameter("weight").mul_(_FIRST_NOISE)
    centre = weight if weight.ndim == 2 else weight[:, :, 0, TAPS // 2]
    centre.diagonal().add_(1)
    layer.get_parameter("bias").zero_()


class Dropout(nn.Module):
    """Slices a mask drawn once: on a CPU, drawing a new one each step costs as much as the convolution."""

    _POOL = 1 << 20
    mask: torch.Tensor

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.register_buffer("mask", (torch.rand(self._POOL) >= rate) / (1 - rate), persistent=False)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return values
        start = int(torch.randint(self._POOL - values.numel(), ()))
        return values * self.mask[start : start + values.numel()].view(values.shape)


class WideNetwork(nn.Module):
    """One layer of convolutions of widths up to 3, the maximum over time, then dense layers."""

    taps: torch.Tensor

    def __init__(
        self,
        table: TokenTable,
        filters: int,
        sizes: Sequence[int],
        dropout: float,
        widths: Sequence[int] = (3,),
    ) -> None:
        super().__init__()
        self.table = table
        dim = table.vectors.shape[1]
        # A narrower filter is one whose outer taps stay zero.
        width_of = torch.tensor(widths).repeat_interleave(filters)
        taps = torch.stack([width_of > 2, width_of > 0, width_of > 1])[:, :, None].float()
        self.register_buffer("taps", taps, persistent=False)
        self._masked = min(widths) < TAPS
        bound = 1 / math.sqrt(TAPS * dim)
        self.weight = nn.Parameter(torch.empty(TAPS, len(width_of), dim).uniform_(-bound, bound) * taps)
        self.bias = nn.Parameter(torch.zeros(len(width_of)))
        self.dense = nn.ModuleList(nn.Linear(*pair) for pair in pairwise([len(width_of), *sizes]))
        self.dropout = Dropout(dropout)

    def forward(self, ids: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
        vectors, ids = self.table(ids)
        weight = self.weight * self.taps if self._masked else self.weight
        values = self.dropout(functional.relu(conv_max(vectors, weight, ids, offsets) + self.bias))
        for layer in self.dense[:-1]:
            values = functional.relu(layer(values))
        return self.dense[-1](values)


@torch.no_grad()
def document_logits(network: nn.Module, tokens: Ragged, window: int) -> np.ndarray:
    """Logits averaged over windows that cover each document."""
    if not len(tokens):
        return np.zeros((0, 0), np.float32)
    device = next(network.parameters()).device
    windows, rows = tokens.windows(window)
    logits = []
    batch = max(_SCORING_TOKENS // window, 1)
    for first in range(0, len(windows), batch):
        offsets = torch.tensor(windows.offsets[first : first + batch + 1], device=device)
        ids = torch.tensor(windows.values[int(offsets[0]) : int(offsets[-1])], dtype=torch.int64, device=device)
        logits.append(network(ids, offsets - offsets[0]).float().cpu())
    return row_means(torch.cat(logits).numpy(), rows)
