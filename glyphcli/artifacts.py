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
from glyphcli.kinds import KINDS, MODEL_KINDS
from glyphcli.migrations import migrate
from glyphcli.outputs.guards import ZIP_START
from glyphcli.outputs.writing import atomic_write
from glyphcli.threads import thread_map

FORMAT_VERSION = 2

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Part:
    """What one part of a model stores under its name: numbers in the header, and arrays."""

    numbers: dict[str, Any]
    arrays: Arrays


@dataclass
class Artifact:
    kind: str
    meta: dict[str, Any]
    arrays: Arrays

    def part(self, name: str) -> Part:
        return Part(self.meta.get(name, {}), part(name, self.arrays))

    def add(self, name: str, new: Part) -> None:
        """It replaces any part of that name."""
        self.remove(name)
        self.meta |= {name: new.numbers} if new.numbers else {}
        self.arrays |= nested(name, new.arrays)

    def remove(self, name: str) -> None:
        self.meta.pop(name, None)
        self.arrays = {key: array for key, array in self.arrays.items() if not key.startswith(f"{name}.")}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickled model is migrated as a file is. Those of format 1 do not name their version."""
        self.kind = state["kind"]
        self.meta, self.arrays = _current(
            "This pickled model", state.get("version", 1), self.kind, state["meta"], state["arrays"]
        )

    def save(self, path: Path) -> None:
        header = {"kind": self.kind, "format_version": FORMAT_VERSION, "glyph_version": __version__}
        meta = json.dumps(self.meta | header)
        with atomic_write(path) as file:
            if KINDS[self.kind].suffix == ".pt":
                file.write(_as_torch_file(meta, self.arrays))
            else:
                file.write(_as_npz({"meta": np.array(meta.encode())} | self.arrays, KINDS[self.kind].compression))


def load_artifact(path: Path, *kinds: str) -> Artifact:
    """Read an artifact, which must be one of `kinds` if any are given."""
    with blaming(path), _seekable(path) as file:
        contents = _contents(file)
        meta = _header(contents)
        kind = meta.pop("kind")
        if kinds and kind in KINDS and kind not in kinds:
            wanted = " or ".join(KINDS[name].description for name in kinds)
            wanted = "a trained model" if kinds == tuple(MODEL_KINDS) else wanted
            raise GlyphError(f"{path} holds {KINDS[kind].description}, but this step needs {wanted}.")
        return Artifact(kind, *_current(str(path), meta["format_version"], kind, meta, _arrays(contents)))


def read_header(path: Path) -> dict[str, Any] | None:
    """The header alone, with its `kind`, or None for a file that is no readable artifact. A pipe is left unread."""
    try:
        with blaming(path):
            if not path.is_file():
                return None
            with path.open("rb") as file:
                return _header(_contents(file, verify=False))
    except GlyphError:
        return None


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while making sense of `path` into one message."""
    try:
        yield
    except (GlyphError, MemoryError, ImportError):
        raise
    except Exception as error:  # zip, NumPy and torch each fail in many ways of their own
        if isinstance(error, OSError) and error.filename:
            raise GlyphError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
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


def _current(name: str, version: int, kind: str, meta: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """The header and arrays in today's format."""
    require(
        version <= FORMAT_VERSION,
        f"{name} has format version {version}, and this glyph reads up to {FORMAT_VERSION}. Upgrade glyph.",
    )
    require(kind in KINDS, f"{name} is of the kind '{kind}', which this glyph does not know. Upgrade glyph.")
    return migrate(version, kind, meta, arrays)


def _header(contents: Mapping[str, Any]) -> dict[str, Any]:
    meta = contents["meta"]
    return json.loads(meta if isinstance(meta, str) else meta.item())


def _seekable(path: Path) -> IO[bytes]:
    """A zip archive is read from its end, so a pipe is taken into memory."""
    require(not path.is_char_device(), f"{path} is a device. Name a file that glyph wrote.")
    file = path.open("rb")
    if file.seekable():
        return file
    with file:
        start = file.read(len(ZIP_START))  # anything else might never end
        require(start == ZIP_START, f"The pipe {path} brought nothing that glyph wrote. Check what feeds it.")
        return io.BytesIO(start + file.read())


def _contents(file: IO[bytes], *, verify: bool = True) -> Mapping[str, Any]:
    with zipfile.ZipFile(file) as archive:
        is_numpy = "meta.npy" in archive.namelist()
        if not is_numpy and not any(name.endswith("data.pkl") for name in archive.namelist()):
            raise zipfile.BadZipFile
        if not is_numpy and verify and archive.testzip():  # torch does not check the archive's checksums
            raise zipfile.BadZipFile
    file.seek(0)
    if is_numpy:
        return np.load(file, allow_pickle=False)
    import torch

    return torch.load(file, map_location="cpu", weights_only=True)


def _arrays(contents: Mapping[str, Any]) -> Arrays:
    """Inflating runs on all cores. Neither opening a member nor parsing it is safe in threads."""
    names, inflated = [name for name in contents if name != "meta"], {}
    if archive := getattr(contents, "zip", None):
        packed = [name for name in names if archive.getinfo(f"{name}.npy").compress_type != zipfile.ZIP_STORED]
        members = [archive.open(f"{name}.npy") for name in packed]
        inflated = dict(zip(packed, thread_map(lambda member: io.BytesIO(member.read()), members), strict=True))
    return {
        name: np.load(inflated.pop(name), allow_pickle=False) if name in inflated else np.asarray(contents[name])
        for name in names
    }


def _as_npz(arrays: Arrays, level: int | None) -> memoryview:
    """`np.savez_compressed` takes no level and uses one core, so it spends longer on a model than fitting it does.

    Each array becomes an archive of its own. Their entries are then joined, and listed in one directory.
    """
    joined, entries = io.BytesIO(), []
    for entry, content in thread_map(lambda name: _zip_entry(name, arrays[name], level), list(arrays)):
        entry.header_offset = joined.tell()
        entries.append(entry)
        joined.write(content)
    with zipfile.ZipFile(joined, "w") as archive:
        archive.filelist += entries  # zipfile has no call that adds an entry which is already compressed
    return joined.getbuffer()


def _zip_entry(name: str, array: np.ndarray, level: int | None) -> tuple[zipfile.ZipInfo, memoryview]:
    is_noise = name.endswith(".safetensors")  # an encoder's weights take seconds to shrink by a tenth
    buffer, compression = io.BytesIO(), zipfile.ZIP_DEFLATED if level and not is_noise else zipfile.ZIP_STORED
    with zipfile.ZipFile(buffer, "w", compression, compresslevel=level) as archive:
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.save(member, array, allow_pickle=False)
        end = buffer.tell()
    return archive.infolist()[0], buffer.getbuffer()[:end]


def _as_torch_file(meta: str, arrays: Arrays) -> memoryview:
    import torch

    # Built in memory, because torch hides a full disk behind an internal error.
    buffer = io.BytesIO()
    torch.save({"meta": meta} | {name: torch.tensor(array) for name, array in arrays.items()}, buffer)
    return buffer.getbuffer()
