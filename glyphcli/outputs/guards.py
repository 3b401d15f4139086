"""Which outputs are refused before the work starts."""

import os
import stat
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, Literal

from glyphcli.errors import require
from glyphcli.outputs.writing import explained, is_stream, own_descriptor, replaceable, scratch_beside

Sort = Literal["text", "artifact", "picture", "workbook"]

# The comment of a workbook's zip archive, which is gone once a person has saved their own work in it.
WORKBOOK_MARK = b"Answers by glyph"
ZIP_START = b"PK\x03\x04"
_PNG_START = b"\x89PNG\r\n\x1a\n"
# An artifact's first member, as NumPy and torch name it, and where that name is in the file.
_FIRST_MEMBERS, _MEMBER_OFFSET = ("meta.npy", "archive/data.pkl"), 30
_SUFFIXES = {".npz": "artifact", ".pt": "artifact", ".png": "picture"}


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
    with explained(path):
        require(not path.is_dir(), f"{path} is a folder. Give -o a file name.")
        require(not any(_endangers(path, source) for source in sources), f"{path} is also an input. Give another name.")
        if (descriptor := own_descriptor(path)) is not None:
            os.write(descriptor, b"")
            return
        old = replaceable(path)
        if not is_stream(path):
            if old and old.st_size:
                _check_sort(path, sort)
            probe = scratch_beside(path)
            probe.touch()
            probe.unlink()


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


def _check_sort(path: Path, sort: Sort) -> None:
    found = _sort_of(path)
    # What is not recognised is text, or is damaged beyond telling, and then its name may speak for it.
    fits = found == sort if found else sort in ("text", _SUFFIXES.get(path.suffix.lower()))
    is_foreign = (sort, found) == ("workbook", "archive")
    require(
        not is_foreign,
        f"{path} is not as glyph wrote it, and may hold someone's work. Give another name, or delete it.",
    )
    require(fits, f"{path} is another sort of file, which the {sort} would replace. Give another name, or delete it.")


def _sort_of(path: Path) -> Literal["artifact", "picture", "workbook", "archive"] | None:
    """An artifact is known by either end, so also when it is cut or damaged. Others' workbooks are archives."""
    import zipfile

    with path.open("rb") as file:
        head = file.read(_MEMBER_OFFSET + max(map(len, _FIRST_MEMBERS)))
    if head.startswith(_PNG_START):
        return "picture"
    if _agree(head, ZIP_START) and any(_agree(head[_MEMBER_OFFSET:], name.encode()) for name in _FIRST_MEMBERS):
        return "artifact"
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment == WORKBOOK_MARK:
                return "workbook"
            return "artifact" if set(archive.namelist()) & set(_FIRST_MEMBERS) else "archive"
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None


def _agree(first: bytes, second: bytes) -> bool:
    return first.startswith(second) or second.startswith(first)
