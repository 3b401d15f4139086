"""Saving and loading. An artifact is a JSON header and named arrays, and never holds pickled code.

The papers' networks are `torch.save` files, everything else is NumPy's `.npz`. Both are zip
archives, told apart by their members, so an artifact may have any file name.
"""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from glyphcli import __version__
from glyphcli.errors import GlyphError, require
from glyphcli.files import atomic_write

FORMAT_VERSION = 1
# Each kind, as messages name it.
KINDS = {
    "glyphs": "glyph images (from `glyph render`)",
    "autoencoder": "an autoencoder (from `glyph train-cae`)",
    "codes": "a code table",
    "embedded": "an embedded corpus (from `glyph embed`)",
    "vectors": "word vectors (from `glyph train-vectors`)",
    "hybrid": "a model from `glyph train`",
    "clcnn": "a model from `glyph train-clcnn`",
    "title": "a model from `glyph train-title`",
    "baseline": "a model from `glyph baseline`",
    "checkpoint": "a training checkpoint",
}
MODEL_KINDS = ("hybrid", "clcnn", "title", "baseline")
TORCH_KINDS = ("autoencoder", "clcnn", "title")
# zlib's level for each kind. The others are mostly floating-point noise, which would only be slower to open.
_COMPRESSION = {"glyphs": 6, "codes": 6, "embedded": 1, "hybrid": 1}

Arrays = dict[str, np.ndarray]


@dataclass
class Artifact:
    kind: str
    meta: dict[str, Any]
    arrays: Arrays

    def save(self, path: Path) -> None:
        header = {"kind": self.kind, "format_version": FORMAT_VERSION, "glyph_version": __version__}
        meta = json.dumps(self.meta | header)
        with atomic_write(path) as file:
            if self.kind in TORCH_KINDS:
                file.write(_as_torch_file(meta, self.arrays))
            else:
                _write_npz(file, {"meta": np.array(meta.encode())} | self.arrays, _COMPRESSION.get(self.kind))


def load_artifact(path: Path, *kinds: str) -> Artifact:
    """Read an artifact, which must be one of `kinds` if any are given."""
    with blaming(path):
        contents = _open(path)
        meta = _header(contents)
        kind, version = meta.pop("kind"), meta["format_version"]
        require(
            version <= FORMAT_VERSION,
            f"{path} has format version {version}, and this glyph reads up to {FORMAT_VERSION}. Upgrade glyph.",
        )
        wanted = "a trained model" if kinds == MODEL_KINDS else " or ".join(KINDS[name] for name in kinds)
        require(not kinds or kind in kinds, f"{path} holds {KINDS[kind]}, but this step needs {wanted}.")
        return Artifact(kind, meta, {name: np.asarray(contents[name]) for name in contents if name != "meta"})


def read_header(path: Path) -> dict[str, Any] | None:
    """The header alone, with its `kind`, or None for a file that is no readable artifact."""
    try:
        with blaming(path):
            return _header(_open(path, verify=False))
    except GlyphError:
        return None


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while making sense of `path` into one message."""
    try:
        yield
    except (GlyphError, MemoryError, ImportError):
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise GlyphError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except Exception as error:  # zip, NumPy and torch each fail in many ways of their own
        raise GlyphError(f"{path} is damaged, cut short, or not a file that glyph wrote. Make it again.") from error


def nested(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """A part's arrays, named so that they can sit beside other parts' in one artifact."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The inverse of `nested`."""
    return {name[len(prefix) + 1 :]: array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def pack_strings(strings: list[str]) -> np.ndarray:
    """Strings as one byte array; NumPy's own string type pads to the longest and drops trailing NULs."""
    return np.frombuffer(json.dumps(strings, ensure_ascii=False).encode("utf-8", "surrogatepass"), np.uint8)


def unpack_strings(packed: np.ndarray) -> list[str]:
    return json.loads(packed.tobytes().decode("utf-8", "surrogatepass"))


def _header(contents: Mapping[str, Any]) -> dict[str, Any]:
    meta = contents["meta"]
    return json.loads(meta if isinstance(meta, str) else meta.item())


def _open(path: Path, *, verify: bool = True) -> Mapping[str, Any]:
    with zipfile.ZipFile(path) as archive:
        if "meta.npy" in archive.namelist():
            return np.load(path, allow_pickle=False)
        if verify and archive.testzip():  # torch does not check the archive's checksums
            raise zipfile.BadZipFile(path)
    import torch

    with path.open("rb") as file:
        return torch.load(file, map_location="cpu", weights_only=True)


def _write_npz(file: IO[bytes], arrays: Arrays, level: int | None) -> None:
    """`np.savez_compressed` takes no level, and at its own spends longer on a model than fitting it does."""
    with zipfile.ZipFile(
        file, "w", zipfile.ZIP_DEFLATED if level else zipfile.ZIP_STORED, compresslevel=level
    ) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _as_torch_file(meta: str, arrays: Arrays) -> memoryview:
    import torch

    # Built in memory, because torch hides a full disk behind an internal error.
    buffer = io.BytesIO()
    torch.save({"meta": meta} | {name: torch.tensor(array) for name, array in arrays.items()}, buffer)
    return buffer.getbuffer()
