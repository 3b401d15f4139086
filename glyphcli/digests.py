"""Telling files and values apart by a hash."""

import hashlib
from pathlib import Path

from glyphcli.errors import require


def file_digest(path: Path) -> str:
    """SHA-256 of a file, or of a folder's names and contents."""
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file())
        return value_digest([(file.relative_to(path).as_posix(), file_digest(file)) for file in files])
    check_rereadable(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_digest(value: object) -> str:
    """SHA-256 of how `value` prints, for naming a file after it."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def check_rereadable(path: Path) -> None:
    is_pipe = path.is_fifo() or path.is_char_device()
    require(not is_pipe, f"{path} can be read only once, and this step needs it again. Save it as a file.")
