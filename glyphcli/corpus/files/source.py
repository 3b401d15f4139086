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
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from glyphcli.errors import GlyphError, require

MAX_BYTES = 2**30
MAX_ROWS = 20_000_000
MAX_DOCUMENT_CHARACTERS = 50_000_000
CHUNK_BYTES = 2**20

_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp932 euc-jp gb18030 big5 cp949"
_MAX_BYTES_A_CHARACTER = 4
_GZIP = b"\x1f\x8b"
_NOT_ASCII = re.compile(rb"[\x80-\xff]")


@contextmanager
def open_source(path: str | Path, encoding: str | None, *, live: bool = False) -> Iterator["Source"]:
    """A `live` source is read once, as it arrives; any other can be read again and again."""
    name = "standard input" if str(path) == "-" else str(path)
    try:
        with ExitStack() as stack:
            file: Any = sys.stdin.buffer if str(path) == "-" else stack.enter_context(Path(path).open("rb"))
            if not live and (str(path) == "-" or not file.seekable()):
                copy = stack.enter_context(tempfile.TemporaryFile())
                while chunk := file.read(CHUNK_BYTES):
                    copy.write(chunk)
                    check_size(name, copy.tell(), 0)
                copy.seek(0)
                file = copy
            elif not hasattr(file, "peek"):
                file = io.BufferedReader(file)
            if file.peek(2).startswith(_GZIP):
                file = stack.enter_context(gzip.open(file))
            yield Source(name, file, encoding, live)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GlyphError(f"{name} is a damaged gzip file ({error}). Copy or compress it again.") from error
    except OSError as error:
        raise GlyphError(f"Cannot read {name}: {error.strerror or error}. Check the path.") from error


def check_size(name: str, size: int, rows: int) -> None:
    require(
        size <= MAX_BYTES and rows <= MAX_ROWS,
        f"{name} is past the limits for a corpus, {MAX_BYTES:,} bytes unpacked and {MAX_ROWS:,} rows. "
        "Use a part of it.",
    )


def check_document(place: str, length: int) -> None:
    require(
        length <= MAX_DOCUMENT_CHARACTERS,
        f"{place} is longer than the limit of {MAX_DOCUMENT_CHARACTERS:,} characters. Split the text.",
    )


class Source:
    def __init__(self, name: str, file: Any, encoding: str | None, live: bool) -> None:
        self.name, self.file, self.live = name, file, live
        # None for as long as everything read is ASCII.
        self.encoding = encoding
        try:
            "".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise GlyphError(
                f"Unknown encoding '{encoding}'. Give --encoding a name such as utf-8, cp932 or gbk."
            ) from None

    def chunks(self) -> Iterator[bytes]:
        if not self.live:
            self.file.seek(0)
        # gzip's read1 gives a few kilobytes at a time, too few for a batch.
        at_once = self.live and not isinstance(self.file, gzip.GzipFile)
        return iter(partial(self.file.read1 if at_once else self.file.read, CHUNK_BYTES), b"")

    def sha256(self) -> str:
        """Also refuses content too large to hold, before any of it is held."""
        digest, size, lines, unbroken = hashlib.sha256(), 0, 0, 0
        for chunk in self.chunks():
            size, lines = size + len(chunk), lines + chunk.count(b"\n")
            check_size(self.name, size, lines)
            unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
            check_document(f"{self.name}, line {lines + 1}", unbroken // _MAX_BYTES_A_CHARACTER)
            digest.update(chunk)
        return digest.hexdigest()

    def newline(self) -> str:
        """Excel for Mac ends rows with a bare CR, and may still put LF inside a cell."""
        start = ""
        with suppress(UnicodeError):  # Reading the lines will say where.
            for text in self._texts():
                if len(start := start + text) > CHUNK_BYTES:
                    break
        ends_first_line = re.match("[^\r\n]*\r+[^\r\n]", start)
        return "\r" if ends_first_line and start.count("\r") > 2 * start.count("\n") else "\n"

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
                    done, length = done + len(lines), len(unfinished[0])
                    yield _trimmed(lines)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                done += error.object[: error.start].decode(error.encoding, "replace").count(newline)
            raise GlyphError(
                f"{self.name}, line {done + 1}: not valid {self.encoding} text. "
                "Name the encoding with --encoding, or save the file again as UTF-8."
            ) from error
        if (last := "".join(unfinished)).lstrip("\ufeff"):
            yield _trimmed([last])

    def _texts(self) -> Iterator[str]:
        chunks, sample, first = self.chunks(), b"", True
        # ASCII says nothing about the encoding, so the choice waits for the first other byte.
        while self.encoding is None and (sample := next(chunks, b"")):
            may_be_utf16, first = first and b"\0" in sample, False
            if not may_be_utf16:
                if sample.isascii():
                    yield sample.decode()
                    continue
                start = next(_NOT_ASCII.finditer(sample)).start()
                yield sample[:start].decode()
                sample = sample[start:]
            arriving = self.live and not self.file.seekable()
            while len(sample) < CHUNK_BYTES and not (arriving and b"\n" in sample):
                if not (more := next(chunks, b"")):
                    break
                sample += more
            self.encoding = _detect(sample)
        decoder = codecs.getincrementaldecoder(self.encoding or "utf-8")()
        yield from map(decoder.decode, chain([sample], chunks))
        yield decoder.decode(b"", final=True)


def _detect(sample: bytes) -> str:
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS.split(), compat_names=False, no_match_encoding=None)
    return found["encoding"] or "utf-8"


def _trimmed(lines: list[str]) -> list[str]:
    # Files joined with `cat` have a byte-order mark at each seam.
    return [line.rstrip("\r").removeprefix("\ufeff") for line in lines]
