"""A file or standard input as bytes, text or lines: gunzipped, decoded, and within the size limits."""

import codecs
import gzip
import hashlib
import io
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from glyphcli.errors import GlyphError, UnclearEncodingError, require

MAX_BYTES = 2**30
MAX_ROWS = 20_000_000
MAX_DOCUMENT_CHARACTERS = 50_000_000
CHUNK_BYTES = 2**20

_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp932 euc-jp iso-2022-jp iso2022_jp_ext gb18030 big5 cp949"
)
# Of real rows, chardet's wrong guesses at one or two seldom reached this, and its right ones at fifty always did.
_LEAST_CONFIDENCE = 0.15
_MAX_BYTES_A_CHARACTER = 4
# ISO-2022-JP leaves ASCII by an escape.
_NOT_ASCII = re.compile(rb"[\x80-\xff]|\x1b\$")


@contextmanager
def open_source(path: str | Path, encoding: str | None) -> Iterator["Source"]:
    name = "standard input" if str(path) == "-" else str(path)
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if str(path) == "-" else stack.enter_context(Path(path).open("rb"))
            is_pipe = str(path) == "-" or not file.seekable()
            if is_pipe:
                _widen(file)
            file = file if hasattr(file, "peek") else io.BufferedReader(file)
            if file.peek(2).startswith(b"\x1f\x8b"):
                file = stack.enter_context(gzip.open(file))
            yield Source(name, file, encoding, is_pipe, stack)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GlyphError(f"{name} is a damaged gzip file ({error}). Copy or compress it again.") from error
    except OSError as error:
        raise GlyphError(f"Cannot read {name}: {error.strerror or error}. Check the path.") from error
    except RecursionError:
        raise GlyphError(f"{name} has values nested too deeply. Keep only labels and texts in it.") from None


def _widen(pipe: IO[bytes]) -> None:
    """Where the system allows it. The usual 64 KB make batches too small to share between cores."""
    with suppress(ImportError, OSError, ValueError):
        from fcntl import F_SETPIPE_SZ, fcntl

        fcntl(pipe, F_SETPIPE_SZ, CHUNK_BYTES)


def detect(sample: bytes) -> tuple[str | None, str | None]:
    """The encoding, or else the media type of a known binary format; neither, if chardet is unsure."""
    if not (_NOT_ASCII.search(sample) or b"\0" in sample):  # chardet would load its models to find nothing
        return None, None
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS.split(), compat_names=False, no_match_encoding=None)
    name = found["encoding"] if found["confidence"] >= _LEAST_CONFIDENCE else None
    # Its Big5 is Hong Kong's, but Windows writes CP950.
    name = name and name.replace("big5hkscs", "cp950")
    return name, found["mime_type"] if found["confidence"] == 1 and not name else None


def check_size(name: str, size: int, rows: int) -> None:
    require(
        size <= MAX_BYTES and rows <= MAX_ROWS,
        f"{name} is past the limits for a corpus, {MAX_BYTES:,} bytes unpacked and {MAX_ROWS:,} rows. "
        "Use a part of it.",
    )


def check_document(place: str, length: int, fix: str = "Split the text") -> None:
    require(
        length <= MAX_DOCUMENT_CHARACTERS,
        f"{place} is longer than the limit of {MAX_DOCUMENT_CHARACTERS:,} characters. {fix}.",
    )


class Beginning(NamedTuple):
    media_type: str | None
    # Those that are not blank.
    lines: list[str]
    newline: str


@dataclass
class Source:
    name: str
    file: Any
    # None for as long as everything read is ASCII, or if it is unclear.
    encoding: str | None
    # A pipe is read once, as it arrives, unless it is kept.
    is_pipe: bool
    _stack: ExitStack
    # The number of the last line so far that is not blank.
    arrived: int = 0

    def keep(self) -> None:
        """Make a pipe readable again and again."""
        if self.is_pipe:
            copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            for chunk in self.chunks():
                copy.write(chunk)
                check_size(self.name, copy.tell(), 0)
            self.file, self.is_pipe = copy, False
            vars(self).pop("beginning", None)

    def chunks(self) -> Iterator[bytes]:
        if not self.is_pipe:
            self.file.seek(0)
        # gzip's read1 gives a few kilobytes at a time, too few for a batch.
        at_once = self.is_pipe and not isinstance(self.file, gzip.GzipFile)
        return iter(partial(self.file.read1 if at_once else self.file.read, CHUNK_BYTES), b"")

    def start(self) -> bytes:
        return self.file.peek(CHUNK_BYTES) if self.is_pipe else next(self.chunks(), b"")

    @cached_property
    def beginning(self) -> Beginning:
        """Nothing is used up."""
        encoding, media_type = detect(start := self.start())
        text = start.decode(self.encoding or encoding or "utf-8", "replace").removeprefix("\ufeff")
        lines = [line.rstrip() for line in re.split("[\r\n]", text, maxsplit=1_000)[:1_000] if line.strip()]
        # Excel for Mac ends rows with a bare CR, and may still put LF inside a cell.
        by_mac = re.match("[^\r\n]*\r+[^\r\n]", text) and text.count("\r") > 2 * text.count("\n")
        return Beginning(media_type, lines, "\r" if by_mac else "\n")

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self.line_batches(self.beginning.newline))

    def sha256(self) -> str:
        """Also refuses content too large to hold, before any of it is held."""
        self.keep()
        digest, size, lines, unbroken = hashlib.sha256(), 0, 0, 0
        for chunk in self.chunks():
            size, lines = size + len(chunk), lines + chunk.count(b"\n")
            check_size(self.name, size, lines)
            unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
            check_document(f"{self.name}, line {lines + 1}", unbroken // _MAX_BYTES_A_CHARACTER)
            digest.update(chunk)
        return digest.hexdigest()

    def line_batches(self, newline: str = "\n") -> Iterator[list[str]]:
        unfinished: list[str] = []
        done = length = 0
        try:
            for text in self._texts():
                lines = text.split(newline)
                length += len(lines[0])
                check_document(f"{self.name}, line {done + 1}", length)
                unfinished.append(lines[0])
                if len(lines) > 1:
                    lines[0] = "".join(unfinished)
                    unfinished = [lines.pop()]
                    self.arrived = done + next((nth for nth in range(len(lines), 0, -1) if lines[nth - 1].strip()), 0)
                    done, length = done + len(lines), len(unfinished[0])
                    yield _trimmed(lines)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                done += (before := error.object[: error.start].decode(error.encoding, "replace")).count(newline)
                if self.encoding is None and len(before) < 4:
                    raise UnclearEncodingError(self.name) from error
            raise GlyphError(
                f"{self.name}, line {done + 1}: not valid {self.encoding or 'utf-8'} text. "
                "Name the encoding with --encoding, or save the file again as UTF-8."
            ) from error
        if (last := "".join(unfinished)).lstrip("\ufeff"):
            yield _trimmed([last])

    def _texts(self) -> Iterator[str]:
        chunks, sample = self.chunks(), b""
        # ASCII says nothing about the encoding, so the choice waits for the first other byte.
        for nth, chunk in enumerate(chunks if self.encoding is None else ()):
            may_be_utf16, other = nth == 0 and b"\0" in chunk, _NOT_ASCII.search(chunk)
            start = 0 if may_be_utf16 else other.start() if other else len(chunk)
            yield chunk[:start].decode()
            if sample := chunk[start:]:
                while len(sample) < CHUNK_BYTES and not (self.is_pipe and b"\n" in sample) and chunk:
                    sample += (chunk := next(chunks, b""))
                self.encoding = detect(sample)[0]
                break
        decoder = codecs.getincrementaldecoder(self.encoding or "utf-8")()
        yield from map(decoder.decode, chain([sample], chunks))
        yield decoder.decode(b"", final=True)


def _trimmed(lines: list[str]) -> list[str]:
    # Files joined with `cat` have a byte-order mark at each seam.
    return [line.rstrip("\r").removeprefix("\ufeff") for line in lines]
