"""Principal components of images: the linear rival of the autoencoder."""

import numpy as np


class Pca:
    """scikit-learn's PCA on samples of any shape: uint8 images, or floating-point features."""

    def __init__(self, samples: np.ndarray, dim: int) -> None:
        from sklearn.decomposition import PCA  # here, because prediction imports this module

        values = _as_rows(samples)
        self._shape = samples.shape[1:]
        with np.errstate(invalid="ignore", divide="ignore"):  # a part that is blank in every glyph has no variance
            self._pca = PCA(min(dim, *values.shape), svd_solver="covariance_eigh").fit(values)

    def encode(self, samples: np.ndarray) -> np.ndarray:
        return self._pca.transform(_as_rows(samples))

    def reconstruct(self, images: np.ndarray) -> np.ndarray:
        """`images` from their codes alone, with ink from 0 to 1."""
        return self._pca.inverse_transform(self.encode(images)).reshape(-1, *self._shape).clip(0, 1)


def _as_rows(samples: np.ndarray) -> np.ndarray:
    rows = samples.reshape(len(samples), -1)
    return rows / np.float32(255) if rows.dtype == np.uint8 else rows
