"""A file is replaced whole, with its permissions. A device, a pipe or a descriptor is written in place."""

import errno
import io
import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from glyphcli.console import note
from glyphcli.errors import GlyphError, require

_DESCRIPTOR = re.compile(r"/(?:dev|proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})")
_MOST_LINKS = 40  # where Linux, too, takes them for a loop


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, and its permissions, only once it is whole and on disk."""
    with explained(path):
        if is_stream(path):
            with _open_stream(path) as stream:
                yield stream
            return
        old, scratch = replaceable(path), scratch_beside(path)
        try:
            with open(scratch, "xb", opener=partial(os.open, mode=old.st_mode & 0o600 if old else 0o666)) as file:
                if old:
                    _inherit_access(file.fileno(), old)
                yield file
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(path.resolve())
        finally:
            scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode("utf-8", "replace"))


def is_stream(path: Path) -> bool:
    """Devices, pipes and open descriptors, such as /dev/stdout, are written to and never replaced."""
    return bool(_descriptor(path)) or (path.exists() and not path.is_file())


def replaceable(path: Path) -> os.stat_result | None:
    """The status of what is at `path`, if anything. A read-only file is spared, as the shell's `>` spares it."""
    try:
        old = path.stat()
    except FileNotFoundError:
        return None
    require(os.access(path, os.W_OK), f"{path} is read-only. Give another name, or make it writable.")
    return old


def own_descriptor(path: Path) -> int | None:
    match = _descriptor(path)
    return int(match["number"]) if match and match["process"] in (None, str(os.getpid())) else None


def scratch_beside(path: Path) -> Path:
    folder = path.resolve().parent
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f".glyph-{secrets.token_hex(6)}.tmp"


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        fix = "Make room or choose" if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else "Choose"
        raise GlyphError(f"Cannot write {path}: {error.strerror or error}. {fix} another place.") from error


def _inherit_access(descriptor: int, old: os.stat_result) -> None:
    if sys.platform == "win32":
        return
    mode = old.st_mode & 0o777
    try:
        os.fchown(descriptor, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
    except OSError:  # so the group is another, which gets what everyone does
        mode = mode & 0o707 | (mode & 0o007) << 3
    with suppress(OSError):  # some file systems have no modes
        os.fchmod(descriptor, mode)


def _descriptor(path: Path) -> re.Match[str] | None:
    """Links are followed one at a time, because on Linux a descriptor is itself a link to its file."""
    for _ in range(_MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if (match := _DESCRIPTOR.fullmatch(str(path))) or not path.is_symlink():
            return match
        path = path.parent / path.readlink()
    return None


class _Stream(io.BufferedWriter):
    """Has no position, or zipfile would go back to mend its headers, which a file under `>>` would append."""

    def tell(self) -> int:
        raise io.UnsupportedOperation


def _open_stream(path: Path) -> BinaryIO:
    """Opening a descriptor by name would lose the place that it shares with the shell."""
    if (descriptor := own_descriptor(path)) is not None:
        return _Stream(io.FileIO(descriptor, "w", closefd=False))
    if path.is_fifo():
        note(f"Writing to the pipe {path}, as soon as something reads it.")
    return _Stream(io.FileIO(path, "a"))
