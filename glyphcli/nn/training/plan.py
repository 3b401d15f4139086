"""What a stretch of training is to do, and its record."""

from dataclasses import dataclass, field

Curve = list[dict[str, float]]


@dataclass(frozen=True)
class Plan:
    title: str
    steps: int
    rate: float
    weight_decay: float = 0.0
    # Multiplies the rate of the parameters so named.
    rate_factors: dict[str, float] = field(default_factory=dict)
