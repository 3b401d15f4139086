"""The optimiser."""

import torch
from torch import nn
from torch.optim.adamw import adamw

from glyphcli.nn.training.plan import Plan


class Adam:
    """torch's fused AdamW, applied to just the rows that a sparse gradient touches.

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
        adamw(
            [weights], [gradient], [mean], [square], [], [self.state[f"{name}.steps"]],
            fused=True, amsgrad=False, maximize=False,
            beta1=0.9, beta2=0.99, lr=rate, weight_decay=decay, eps=1e-8,
        )  # fmt: skip
