"""The one training loop: Adam, warm-up and linear decay, checkpoints, and a check for divergence.

A batch depends only on its step number and torch's generator, so a run that resumes from a
checkpoint ends with the same weights.
"""

import math
from collections.abc import Callable

import torch
from torch import nn

from glyphcli.console import progress
from glyphcli.errors import GlyphError
from glyphcli.nn.training.adam import Adam
from glyphcli.nn.training.checkpoint import Checkpoint
from glyphcli.nn.training.plan import Curve, Plan
from glyphcli.nn.training.tensors import has_quick_bfloat16
from glyphcli.settings import RunOptions
from glyphcli.threads import kept_threads

_WARM_UP_SHARE = 0.05
_CURVE_POINTS = 20


def train(
    module: nn.Module,
    loss_at: Callable[[int], torch.Tensor],
    plan: Plan,
    run: RunOptions,
    watch: Callable[[], float] | None = None,
) -> Curve:
    """Minimise `loss_at(step)`, and return the learning curve. `watch` is only ever recorded."""
    device = next(module.parameters()).device
    optimiser = Adam(module, plan)
    checkpoint = Checkpoint(module, optimiser, plan, run)
    start, curve, losses = checkpoint.restore()
    mixed = device.type == "cuda" and has_quick_bfloat16(device)
    stride = math.ceil(plan.steps / _CURVE_POINTS)
    module.train()
    with (
        # A later stretch finds its checkpoint by its first weights, so this one must repeat bit for bit.
        torch.backends.cudnn.flags(enabled=True, deterministic=True),
        kept_threads(torch.get_num_threads()),
        progress(plan.title, plan.steps) as report,
    ):
        for step in range(start, plan.steps):
            with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
                loss = loss_at(step)
            loss.backward()
            warm_up = (step + 1) / (_WARM_UP_SHARE * plan.steps + 1)
            optimiser.step(min(warm_up, 1.0) * (1 - step / plan.steps))
            losses.append(loss.detach())
            done = step + 1
            at_point = done % stride == 0 or done == plan.steps
            if at_point or done % 16 == 0:  # reading the loss makes a GPU wait
                mean = _finite_mean(losses, plan, done)
                report(done, f"loss {mean:.4f}")
            if at_point:
                curve.append({"step": done, "loss": mean} | _watched(module, watch))
                losses.clear()
            checkpoint.save_if_due(done, curve, losses)
    module.eval()
    return curve


def _finite_mean(losses: list[torch.Tensor], plan: Plan, step: int) -> float:
    mean = torch.stack(losses).mean().item()
    if not math.isfinite(mean):
        raise GlyphError(f"{plan.title}: the loss became {mean} by step {step}. Lower --learning-rate.")
    return mean


def _watched(module: nn.Module, watch: Callable[[], float] | None) -> dict[str, float]:
    if watch is None:
        return {}
    module.eval()
    with torch.no_grad():
        loss = watch()
    module.train()
    return {"validation_loss": loss}
