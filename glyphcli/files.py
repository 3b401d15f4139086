"""Writing files so that none is lost and Make never sees half of one, and telling files apart."""

import errno
import hashlib
import io
import os
import re
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO, Literal

from glyphcli.console import note
from glyphcli.errors import GlyphError, require

Sort = Literal["text", "artifact", "picture"]

ZIP_START = b"PK\x03\x04"
_PNG_START = b"\x89PNG\r\n\x1a\n"
# An artifact's first member, as NumPy and torch name it, and where that name is in the file.
_FIRST_MEMBERS, _MEMBER_OFFSET = ("meta.npy", "archive/data.pkl"), 30
_SUFFIXES = {".npz": "artifact", ".pt": "artifact", ".png": "picture"}
_DESCRIPTOR = re.compile(r"/(?:dev|proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})")
_MOST_LINKS = 40  # where Linux, too, takes them for a loop


def check_output(path: Path | None, inputs: Iterable[Path | None] = (), sort: Sort = "text") -> None:
    """Refuse, before any work is done, an output that cannot be written, is an input, or is another sort of file."""
    sources = [source for source in inputs if source]
    if path is None and sort != "text":
        return
    if path is None or str(path) == "-":
        require(sort == "text", f"The {sort} cannot go to standard output. Give a file name.")
        for source in sources:
            name = "Standard input" if str(source) == "-" else source
            require(not _same_file(Path("-"), source), f"{name} is also standard output. Send the output elsewhere.")
        return
    with _explained(path):
        require(not path.is_dir(), f"{path} is a folder. Give -o a file name.")
        require(not any(_endangers(path, source) for source in sources), f"{path} is also an input. Give another name.")
        if (descriptor := _own_descriptor(path)) is not None:
            os.write(descriptor, b"")
            return
        old = _replaceable(path)
        if not is_stream(path):
            if old and old.st_size:
                _check_sort(path, sort)
            probe = _scratch_beside(path)
            probe.touch()
            probe.unlink()


def check_rereadable(path: Path) -> None:
    is_pipe = path.is_fifo() or path.is_char_device()
    require(not is_pipe, f"{path} can be read only once, and this step needs it again. Save it as a file.")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, and its permissions, only once it is whole and on disk."""
    with _explained(path):
        if is_stream(path):
            with _open_stream(path) as stream:
                yield stream
            return
        old, scratch = _replaceable(path), _scratch_beside(path)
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


def is_stream(path: Path) -> bool:
    """Devices, pipes and open descriptors, such as /dev/stdout, are written to and never replaced."""
    return bool(_descriptor(path)) or (path.exists() and not path.is_file())


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode("utf-8", "replace"))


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


def _endangers(output: Path, source: Path) -> bool:
    if _same_file(output, source):
        return True
    if is_stream(output) or str(source) == "-":
        return False
    written, read = Path(os.path.realpath(output)), Path(os.path.realpath(source))
    return written == read or (written.exists() and read in written.parents)


def _same_file(output: Path, source: Path) -> bool:
    """A terminal or a socket may well be both read and written."""
    try:
        written, read = _status(output, sys.stdout), _status(source, sys.stdin)
    except OSError:
        return False
    # Windows gives its pipes no numbers.
    is_named = written.st_ino != 0 and (stat.S_ISREG(written.st_mode) or stat.S_ISFIFO(written.st_mode))
    return is_named and os.path.samestat(written, read)


def _status(path: Path, standard: IO[Any] | None) -> os.stat_result:
    return os.fstat(standard.fileno() if standard else -1) if str(path) == "-" else path.stat()


def _replaceable(path: Path) -> os.stat_result | None:
    """The status of what is at `path`, if anything. A read-only file is spared, as the shell's `>` spares it."""
    try:
        old = path.stat()
    except FileNotFoundError:
        return None
    require(os.access(path, os.W_OK), f"{path} is read-only. Give another name, or make it writable.")
    return old


def _check_sort(path: Path, sort: Sort) -> None:
    found = _sort_of(path)
    # What is not recognised is text, or is damaged beyond telling, and then its name may speak for it.
    fits = found == sort if found else sort in ("text", _SUFFIXES.get(path.suffix.lower()))
    require(fits, f"{path} is another sort of file, which the {sort} would replace. Give another name, or delete it.")


def _sort_of(path: Path) -> Literal["artifact", "picture", "archive"] | None:
    """An artifact is known by either end, so also when it is cut or damaged. A workbook is only an archive."""
    import zipfile

    with path.open("rb") as file:
        head = file.read(_MEMBER_OFFSET + max(map(len, _FIRST_MEMBERS)))
    if head.startswith(_PNG_START):
        return "picture"
    if _agree(head, ZIP_START) and any(_agree(head[_MEMBER_OFFSET:], name.encode()) for name in _FIRST_MEMBERS):
        return "artifact"
    try:
        with zipfile.ZipFile(path) as archive:
            return "artifact" if set(archive.namelist()) & set(_FIRST_MEMBERS) else "archive"
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None


def _agree(first: bytes, second: bytes) -> bool:
    return first.startswith(second) or second.startswith(first)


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


def _own_descriptor(path: Path) -> int | None:
    match = _descriptor(path)
    return int(match["number"]) if match and match["process"] in (None, str(os.getpid())) else None


class _Stream(io.BufferedWriter):
    """Has no position, or zipfile would go back to mend its headers, which a file under `>>` would append."""

    def tell(self) -> int:
        raise io.UnsupportedOperation


def _open_stream(path: Path) -> BinaryIO:
    """Opening a descriptor by name would lose the place that it shares with the shell."""
    if (descriptor := _own_descriptor(path)) is not None:
        return _Stream(io.FileIO(descriptor, "w", closefd=False))
    if path.is_fifo():
        note(f"Writing to the pipe {path}, as soon as something reads it.")
    return _Stream(io.FileIO(path, "a"))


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
        fix = "Make room or choose" if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else "Choose"
        raise GlyphError(f"Cannot write {path}: {error.strerror or error}. {fix} another place.") from error
