"""The encoder's opinion. torch is imported only when a row needs it."""

import threading
from collections.abc import Callable

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.models.hybrid.member import Batch, Opinion
from glyphcli.nn.pretrained.extra import require_extra
from glyphcli.spelling.speller import Speller, edited
from glyphcli.text.ragged import Ragged, row_means

# From texts to their vectors, (texts, views, size).
Encode = Callable[[list[str]], np.ndarray]
_SURROGATES, _REPLACEMENT = (0xD800, 0xDFFF), 0xFFFD


class EncoderMember:
    def __init__(self, model: Artifact, encode: Encode | None = None) -> None:
        """`encode` spares opening the model's own copy of the encoder."""
        self._head, self._pretrained = model.part("encoder"), model.part("pretrained")
        self._landmarks = self._head.arrays["landmarks"].astype(np.float32)
        self._encode, self._turn = encode, threading.Lock()

    def opinion(self, batch: Batch) -> Opinion:
        numbers, arrays = self._head.numbers, self._head.arrays
        with self._turn:
            self._encode = self._encode or self._opened()
            vectors = vectors_of(batch.surface, self._encode, batch.speller, numbers["width"], numbers["passages"])
        likeness = likenesses(directions(vectors, arrays["centre"]), self._landmarks, numbers["sharpness"])
        return Opinion(likeness @ arrays["weights"] + arrays["biases"])

    def _opened(self) -> Encode:
        require_extra("A model that was trained with --pretrained")
        from glyphcli.nn.pretrained.encoder import Encoder
        from glyphcli.nn.pretrained.files import restored

        return Encoder(restored(self._pretrained.arrays), "auto", self._pretrained.numbers)


def vectors_of(surface: Ragged, encode: Encode, speller: Speller | None, width: int, most: int) -> np.ndarray:
    """For each text, the mean over at `most` so many passages of it, as they were probably meant."""
    passages, rows = surface.samples(width, most)
    if speller is not None:
        passages = edited(passages, speller.likely(passages))
    is_surrogate = (passages.values >= _SURROGATES[0]) & (passages.values <= _SURROGATES[1])
    vectors = encode(passages.with_values(np.where(is_surrogate, _REPLACEMENT, passages.values)).strings())
    return row_means(vectors.reshape(len(rows), -1), rows).reshape(-1, *vectors.shape[1:])


def directions(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Rows of length 1, in which each view counts the same."""
    centred = vectors - centre
    centred /= np.linalg.norm(centred, axis=2, keepdims=True) * np.float32(np.sqrt(len(centre))) + np.float32(1e-9)
    return centred.reshape(len(vectors), centre.size)


def likenesses(rows: np.ndarray, landmarks: np.ndarray, sharpness: float) -> np.ndarray:
    """A Gaussian kernel."""
    products = rows @ landmarks.T
    products -= 1
    products *= sharpness
    return np.exp(products, out=products)
