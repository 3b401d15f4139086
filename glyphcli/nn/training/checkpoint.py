"""Saving a run as it goes, and resuming it."""

import hashlib
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn

from glyphcli.artifacts import Artifact, load_artifact, nested, part
from glyphcli.console import note
from glyphcli.nn.training.adam import Adam
from glyphcli.nn.training.plan import Curve, Plan
from glyphcli.nn.training.tensors import set_weights, weights_of
from glyphcli.settings import RunOptions


class Checkpoint:
    """One call of `train` on disk. Its name comes from the plan and the first weights."""

    def __init__(self, module: nn.Module, optimiser: Adam, plan: Plan, run: RunOptions) -> None:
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
