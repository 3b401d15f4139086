"""The code table: a short vector for each character, from how it looks."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from glyphcli.artifacts import Arrays, Artifact, load_artifact
from glyphcli.text.ragged import rows_of

BUILT_IN = Path(__file__).parent / "data" / "codes.npz"
# Codes are stored as int8 in steps of a tenth of a standard deviation, which compresses well.
_STEPS_PER_DEVIATION = 10


@dataclass(frozen=True)
class CodeTable:
    codepoints: np.ndarray  # (n,), ascending
    codes: np.ndarray  # (n, dim), int8

    @classmethod
    def standardised(cls, codepoints: np.ndarray, codes: np.ndarray) -> "CodeTable":
        """Centre `codes`, and scale them all by one factor so that distances keep their order."""
        centred = codes - codes.mean(axis=0)
        return cls.from_vectors(codepoints, centred / (centred.std() + 1e-9))

    @classmethod
    def from_vectors(cls, codepoints: np.ndarray, vectors: np.ndarray) -> "CodeTable":
        return cls(codepoints, (vectors * _STEPS_PER_DEVIATION).round().clip(-127, 127).astype(np.int8))

    @classmethod
    def empty(cls, dim: int) -> "CodeTable":
        return cls(np.zeros(0, np.int32), np.zeros((0, dim), np.int8))

    @property
    def vectors(self) -> np.ndarray:
        return self.codes / np.float32(_STEPS_PER_DEVIATION)

    def lookup(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each character's code, zero if it has none, and whether it has one."""
        rows, known = rows_of(self.codepoints, points)
        vectors = np.zeros((len(points), self.codes.shape[1]), np.float32)
        vectors[known] = self.codes[rows[known]] / np.float32(_STEPS_PER_DEVIATION)
        return vectors, known

    def missing(self, points: np.ndarray) -> list[str]:
        """The characters without a code, leaving out those that never show."""
        absent = map(chr, points[~rows_of(self.codepoints, points)[1]].tolist())
        return [character for character in absent if unicodedata.category(character) not in ("Cc", "Cf", "Mn")]

    def to_arrays(self) -> Arrays:
        return {"codepoints": self.codepoints, "codes": self.codes}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "CodeTable":
        return cls(arrays["codepoints"], arrays["codes"])


def glyph_arrays(path: Path | None) -> Arrays:
    """The arrays of an autoencoder or a code table; None is the built-in one."""
    return table_alone(load_artifact(path, "autoencoder", "codes")).arrays if path else _built_in()


def load_codes(path: Path | None = None) -> CodeTable:
    return CodeTable.from_arrays(glyph_arrays(path))


def table_alone(autoencoder: Artifact) -> Artifact:
    """An autoencoder's codes without its weights, which is what the built-in table is."""
    arrays = {name: array for name, array in autoencoder.arrays.items() if not name.startswith("decoding.")}
    return Artifact("codes", {key: value for key, value in autoencoder.meta.items() if key != "origin"}, arrays)


@cache
def _built_in() -> Arrays:
    return load_artifact(BUILT_IN, "codes").arrays
