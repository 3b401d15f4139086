"""Principal components: the linear rival of the autoencoder. A few lines spare importing scikit-learn."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Pca:
    mean: np.ndarray  # in the shape of one sample
    axes: np.ndarray  # (values of a sample, dim)

    @classmethod
    def fit(cls, samples: np.ndarray, dim: int) -> "Pca":
        """`samples` are uint8 images or any floating-point features."""
        values = _as_floats(samples)
        mean = values.mean(axis=0)
        centred = (values - mean).reshape(len(values), -1)
        axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))[1][:, ::-1][:, :dim]
        return cls(mean, axes.astype(np.float32))

    def encode(self, samples: np.ndarray) -> np.ndarray:
        return (_as_floats(samples) - self.mean).reshape(len(samples), -1) @ self.axes

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return ((codes @ self.axes.T).reshape(-1, *self.mean.shape) + self.mean).clip(0, 1)


def _as_floats(samples: np.ndarray) -> np.ndarray:
    return samples / np.float32(255) if samples.dtype == np.uint8 else samples
