"""Training a network on documents of token ids: random windows, wildcards, and validation rows.

Validation rows stay out of the main stretch, are scored, and then join for a short second stretch,
so tuning on them costs neither a second training nor the rows themselves.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from glyphcli.corpus.examples import Examples, class_weights
from glyphcli.nn.layers import document_logits
from glyphcli.nn.training.loop import train
from glyphcli.nn.training.plan import Curve, Plan
from glyphcli.nn.training.tensors import pick_device
from glyphcli.settings import RunOptions
from glyphcli.text.ragged import Ragged, sample_rows

_WATCHED_TOKENS = 40_000
# As shares of the first stretch's steps and rate: enough to learn the new rows, and not to forget the others.
_SECOND_STRETCH, _SECOND_RATE = 0.15, 1 / 3
_FEWEST_STEPS = 200
# The corpus for which the recipes were chosen, whose size is 1. Epochs fall by a power of the size.
_USUAL_WINDOWS, _USUAL_TOKENS, FEWER_EPOCHS = 10_000, 2_000_000, 0.4
_WINDOW_BOUNDS = 128, 1024
# A batch gives an epoch so many steps, within bounds. Only a huge corpus gets the largest.
_STEPS_AN_EPOCH, _LEAST_BATCH, _LARGE_BATCH, _LARGEST_BATCH, _HUGE = 150, 16, 128, 256, 500_000
# A label is short of rows under this share of them, and under so many even shares.
_FAIR_SHARE, _EVEN_SHARES = 0.02, 1.5


@dataclass(frozen=True)
class Recipe:
    plan: Plan
    window: int
    batch: int
    wildcard: float
    balanced: bool = False
    repeat_rare: bool = False
    # With one label a row, the share of a target that is spread over all classes.
    smoothing: float = 0.0
    # With several, a squared hinge at this logit replaces the cross-entropy.
    margin: float = 0.0
    # Rewrites a batch's ids, to imitate noise.
    augment: Callable[[torch.Tensor], torch.Tensor] | None = field(default=None, compare=False)


def window_for(tokens: Ragged) -> int:
    """Wide enough for a whole article, unless that would leave too few different windows."""
    return int(np.clip(len(tokens.values) / _USUAL_WINDOWS, *_WINDOW_BOUNDS))


def size_of(tokens: Ragged, window: int) -> float:
    return max(_window_count(tokens, window) / _USUAL_WINDOWS, len(tokens.values) / _USUAL_TOKENS, 1)


def batch_and_steps(tokens: Ragged, window: int, usual_epochs: float, epochs: float | None) -> tuple[int, int]:
    """`usual_epochs` suit a corpus of size 1. A larger one needs fewer, and a tiny one a minimum of steps."""
    windows = _window_count(tokens, window)
    batch = int(np.clip(windows / _STEPS_AN_EPOCH, _LEAST_BATCH, _LARGE_BATCH if windows < _HUGE else _LARGEST_BATCH))
    if epochs:
        return batch, math.ceil(epochs * windows / batch)
    epochs = max(usual_epochs / size_of(tokens, window) ** FEWER_EPOCHS, 1)
    return batch, max(math.ceil(epochs * windows / batch), _FEWEST_STEPS)


def _window_count(tokens: Ragged, window: int) -> int:
    return int(np.maximum(np.ceil(tokens.lengths / window), 1).sum())


def fit(
    network: nn.Module,
    examples: Examples,
    recipe: Recipe,
    run: RunOptions,
    validation: np.ndarray,
    watched: Examples,
) -> tuple[np.ndarray, Curve]:
    """Train `network`. Returns the logits that the `validation` rows got before they joined, and the curve."""
    network.to(pick_device(run.device))
    if examples.multi_label:
        # Starting from each class's share spares the first steps from only learning to say no.
        share = (examples.targets.sum(axis=0) + 1) / (len(examples.targets) + 2)
        *_, output_bias = network.parameters()
        output_bias.data.copy_(torch.tensor(np.log(share / (1 - share))))
    rows, joining = np.flatnonzero(~validation), np.flatnonzero(validation)
    watch = _watcher(network, watched, recipe)
    curve = train(network, _batch_losses(network, examples, rows, recipe), recipe.plan, run, watch)
    logits = document_logits(network, examples.tokens.take(joining), recipe.window)
    if len(joining):
        first = recipe.plan
        steps = math.ceil(first.steps * _SECOND_STRETCH)
        recipe = replace(
            recipe, plan=replace(first, title=f"{first.title}, all rows", steps=steps, rate=first.rate * _SECOND_RATE)
        )
        rows = np.concatenate([rows, joining, joining])
        more = train(network, _batch_losses(network, examples, rows, recipe), recipe.plan, run, watch)
        curve += [point | {"step": point["step"] + first.steps} for point in more]
    network.cpu()
    return logits.reshape(len(joining), examples.targets.shape[1]), curve


def _batch_losses(
    network: nn.Module, examples: Examples, rows: np.ndarray, recipe: Recipe
) -> Callable[[int], torch.Tensor]:
    device = next(network.parameters()).device
    arrays = examples.tokens.values, examples.tokens.offsets, examples.targets
    values, offsets, targets = (torch.as_tensor(array, device=device) for array in arrays)
    weighing = class_weights(examples.targets) if recipe.balanced else None
    if examples.weights is not None:
        weighing = examples.weights * (1 if weighing is None else weighing)
    weights = None if weighing is None else torch.as_tensor(weighing, device=device)
    if recipe.repeat_rare:
        rows = np.repeat(rows, _repeats(examples.targets[rows]))
    order = _shuffled(rows, recipe).to(device)

    def loss_at(step: int) -> torch.Tensor:
        chosen = order[step]
        ids, batch_offsets = _random_windows(values, offsets[chosen], offsets[chosen + 1], recipe.window)
        if recipe.augment:
            ids = recipe.augment(ids)
        if recipe.wildcard:
            ids = ids * (torch.rand(len(ids), device=device) >= recipe.wildcard)
        losses = _losses(network(ids, batch_offsets), targets[chosen], examples.multi_label, recipe)
        return (losses if weights is None else losses * weights[chosen]).mean()

    return loss_at


def _repeats(targets: np.ndarray) -> np.ndarray:
    """Turns an epoch for each row: the root of how far its rarest label falls short of a fair share."""
    shortfall = min(_FAIR_SHARE, _EVEN_SHARES / targets.shape[1]) * len(targets) / np.maximum(targets.sum(axis=0), 1)
    turns = np.broadcast_to(np.sqrt(shortfall, dtype=np.float32), targets.shape)
    return turns.max(axis=1, where=targets, initial=1).round().astype(int)


def _shuffled(rows: np.ndarray, recipe: Recipe) -> torch.Tensor:
    """(steps, batch) row numbers. Documents take equal turns, or a few long ones would stand for their class."""
    turns = torch.tensor(rows)
    needed = recipe.plan.steps * recipe.batch
    rounds = [turns[torch.randperm(len(turns))] for _ in range(math.ceil(needed / len(turns)))]
    return torch.cat(rounds)[:needed].view(recipe.plan.steps, recipe.batch)


def _random_windows(
    values: torch.Tensor, starts: torch.Tensor, ends: torch.Tensor, window: int
) -> tuple[torch.Tensor, torch.Tensor]:
    slack = (ends - starts - window).clamp(min=0)
    # Drawn past both ends and clamped, so that a document's first and last words are seen often enough.
    shifts = (torch.rand(len(starts), device=values.device) * (slack + window) - window / 2).long()
    starts, lengths = starts + torch.minimum(shifts.clamp(min=0), slack), ends - starts - slack
    offsets = functional.pad(lengths.cumsum(0), (1, 0))
    jumps = (starts - offsets[:-1]).repeat_interleave(lengths)
    return values.index_select(0, jumps + torch.arange(len(jumps), device=values.device)).long(), offsets


def _losses(logits: torch.Tensor, targets: torch.Tensor, multi_label: bool, recipe: Recipe) -> torch.Tensor:
    if multi_label and recipe.margin:
        shortfalls = (recipe.margin - torch.where(targets, logits, -logits)).relu()
        return shortfalls.square().sum(dim=1) / recipe.margin
    if multi_label:
        return functional.binary_cross_entropy_with_logits(logits, targets.float(), reduction="none").sum(dim=1)
    return functional.cross_entropy(logits, targets.float(), reduction="none", label_smoothing=recipe.smoothing)


def _watcher(network: nn.Module, watched: Examples, recipe: Recipe) -> Callable[[], float] | None:
    """The loss on the first window of some held-out rows."""
    if not len(watched.tokens):
        return None
    heads, plain = watched.tokens.heads(recipe.window), replace(recipe, smoothing=0.0)
    rows = sample_rows(len(heads), len(heads.values) / _WATCHED_TOKENS)
    tokens, targets = heads.take(rows), torch.tensor(watched.targets[rows])

    def loss() -> float:
        logits = torch.tensor(document_logits(network, tokens, recipe.window))
        return _losses(logits, targets, watched.multi_label, plain).mean().item()

    return loss
