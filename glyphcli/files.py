"""Writing files so that Make never sees half of one, and telling files apart."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from glyphcli.errors import GlyphError, require


def check_output(path: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is also an input."""
    if path is None or str(path) == "-":
        return
    require(not path.is_dir(), f"{path} is a folder. Give -o a file name.")
    for source in inputs:
        if source is not None and source.exists():
            same = path.exists() and path.samefile(source)
            inside = path.exists() and source.resolve() in path.resolve().parents
            require(not (same or inside), f"{path} is also an input. Give -o another name.")
    if not _is_device(path):
        with _explained(path):
            probe = _scratch_beside(path)
            probe.touch()
            probe.unlink()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    with _explained(path):
        if _is_device(path):
            with path.open("wb") as device:
                yield device
            return
        scratch = _scratch_beside(path)
        try:
            with scratch.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(path.resolve())
        finally:
            scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode("utf-8", "replace"))


def file_digest(path: Path) -> str:
    """SHA-256 of a file, or of a folder's names and contents."""
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file())
        return value_digest([(file.relative_to(path).as_posix(), file_digest(file)) for file in files])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_digest(value: object) -> str:
    """SHA-256 of how `value` prints, for naming a file after it."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _is_device(path: Path) -> bool:
    """/dev/null and named pipes are written to, never replaced."""
    return path.exists() and not path.is_file()


def _scratch_beside(path: Path) -> Path:
    folder = path.resolve().parent
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f".glyph-{secrets.token_hex(6)}.tmp"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or error
        raise GlyphError(f"Cannot write {path}: {cause}. Make room or choose another place.") from error
