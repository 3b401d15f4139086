"""Devices, seeds, and a module's weights as NumPy arrays."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from glyphcli.artifacts import Arrays
from glyphcli.errors import require
from glyphcli.threads import delaying_forks

# torch has one generator for all threads, and its layers take no other, so seeded work takes turns.
_generator_turn = threading.RLock()


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    require(name != "cuda" or torch.cuda.is_available(), "torch finds no CUDA GPU here. Use --device cpu.")
    return torch.device(name)


def has_quick_bfloat16(device: torch.device) -> bool:
    """Where it is emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Seed torch without disturbing the caller's generators, or waking a GPU that is not used."""
    gpus = [torch.cuda.current_device()] if pick_device(device).type == "cuda" else []
    with delaying_forks(), _generator_turn, torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
        yield


def weights_of(module: nn.Module) -> Arrays:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def set_weights(module: nn.Module, weights: Arrays, *, strict: bool = True) -> None:
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()}, strict=strict)
