"""The one training loop: Adam, warm-up and linear decay, checkpoints, and a check for divergence.

A batch depends only on its step number and torch's generator, so a run that resumes from a
checkpoint ends with the same weights.
"""

import hashlib
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.optim.adam import adam

from glyphcli.artifacts import Arrays, Artifact, load_artifact, nested, part
from glyphcli.console import note, progress
from glyphcli.errors import GlyphError, require
from glyphcli.settings import RunOptions

_WARM_UP_SHARE = 0.05
_CURVE_POINTS = 20

Curve = list[dict[str, float]]


@dataclass(frozen=True)
class Plan:
    title: str
    steps: int
    rate: float
    weight_decay: float = 0.0
    # Multiplies the rate of the parameters so named.
    rate_factors: dict[str, float] = field(default_factory=dict)


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    require(name != "cuda" or torch.cuda.is_available(), "torch finds no CUDA GPU here. Use --device cpu.")
    return torch.device(name)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch without disturbing the caller's generator."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def weights_of(module: nn.Module) -> Arrays:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def set_weights(module: nn.Module, weights: Arrays, *, strict: bool = True) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()}, strict=strict)


def train(
    module: nn.Module,
    loss_at: Callable[[int], torch.Tensor],
    plan: Plan,
    run: RunOptions,
    watch: Callable[[], float] | None = None,
) -> Curve:
    """Minimise `loss_at(step)`, and return the learning curve. `watch` is only ever recorded."""
    device = next(module.parameters()).device
    optimiser = _Adam(module, plan)
    checkpoint = _Checkpoint(module, optimiser, plan, run)
    start, curve, losses = checkpoint.restore()
    mixed = device.type == "cuda" and torch.cuda.is_bf16_supported()
    stride = math.ceil(plan.steps / _CURVE_POINTS)
    module.train()
    with progress(plan.title, plan.steps) as report:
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


class _Adam:
    """torch's fused Adam, applied to just the rows that a sparse gradient touches.

    `torch.optim`'s classes would also import the compiler stack, which takes over a second.
    """

    def __init__(self, module: nn.Module, plan: Plan) -> None:
        self._plan = plan
        self._parameters = {name: value for name, value in module.named_parameters() if value.requires_grad}
        self.state: dict[str, torch.Tensor] = {}
        for name, parameter in self._parameters.items():
            self.state[f"{name}.mean"] = torch.zeros_like(parameter)
            self.state[f"{name}.square"] = torch.zeros_like(parameter)
            self.state[f"{name}.steps"] = torch.zeros((), device=parameter.device)

    @torch.no_grad()
    def step(self, schedule: float) -> None:
        for name, parameter in self._parameters.items():
            gradient, parameter.grad = parameter.grad, None
            assert gradient is not None
            whole = [parameter, self.state[f"{name}.mean"], self.state[f"{name}.square"]]
            if gradient.is_sparse:
                gradient = gradient.coalesce()
                rows = gradient.indices()[0]
                touched = [tensor.index_select(0, rows) for tensor in whole]
                self._update(name, touched, gradient.values(), schedule, decay=0.0)
                for tensor, updated in zip(whole, touched, strict=True):
                    tensor.index_copy_(0, rows, updated)
            else:
                self._update(name, whole, gradient, schedule, self._plan.weight_decay * (parameter.ndim > 1))

    def _update(
        self, name: str, tensors: list[torch.Tensor], gradient: torch.Tensor, schedule: float, decay: float
    ) -> None:
        weights, mean, square = tensors
        rate = self._plan.rate * self._plan.rate_factors.get(name, 1.0) * schedule
        adam(
            [weights], [gradient], [mean], [square], [], [self.state[f"{name}.steps"]],
            fused=True, decoupled_weight_decay=True, amsgrad=False, maximize=False,
            beta1=0.9, beta2=0.99, lr=rate, weight_decay=decay, eps=1e-8,
        )  # fmt: skip


class _Checkpoint:
    """One call of `train` on disk. Its name comes from the plan and the first weights."""

    def __init__(self, module: nn.Module, optimiser: _Adam, plan: Plan, run: RunOptions) -> None:
        self._module, self._optimiser, self._run = module, optimiser, run
        self._device = next(module.parameters()).device
        self._saved_at = time.monotonic()
        self._path: Path | None = None
        if run.checkpoints is not None:
            digest = hashlib.sha256(repr(plan).encode())
            for array in weights_of(module).values():
                digest.update(array.tobytes())
            self._path = run.checkpoints / f"{digest.hexdigest()[:16]}.npz"

    def restore(self) -> tuple[int, Curve, list[torch.Tensor]]:
        """The step, the curve so far, and the losses since its last point."""
        if not (self._run.resume and self._path and self._path.exists()):
            return 0, [], []
        saved = load_artifact(self._path, "checkpoint")
        set_weights(self._module, part("weights", saved.arrays))
        for name, array in part("adam", saved.arrays).items():
            self._optimiser.state[name].copy_(torch.tensor(array))
        torch.set_rng_state(torch.tensor(saved.arrays["generator"]))
        if "cuda_generator" in saved.arrays and self._device.type == "cuda":
            torch.cuda.set_rng_state(torch.tensor(saved.arrays["cuda_generator"]))
        note(f"Resuming at step {saved.meta['step']}.")
        return saved.meta["step"], saved.meta["curve"], list(torch.tensor(saved.meta["losses"], device=self._device))

    def save_if_due(self, step: int, curve: Curve, losses: list[torch.Tensor]) -> None:
        if self._path is None or time.monotonic() - self._saved_at < self._run.checkpoint_seconds:
            return
        state = {name: tensor.cpu().numpy() for name, tensor in self._optimiser.state.items()}
        arrays: dict[str, np.ndarray] = nested("weights", weights_of(self._module)) | nested("adam", state)
        arrays["generator"] = torch.get_rng_state().numpy()
        if self._device.type == "cuda":
            arrays["cuda_generator"] = torch.cuda.get_rng_state().numpy()
        Artifact("checkpoint", {"step": step, "curve": curve, "losses": [loss.item() for loss in losses]}, arrays).save(
            self._path
        )
        self._saved_at = time.monotonic()
