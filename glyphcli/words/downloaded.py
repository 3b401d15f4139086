"""The vector files that people download: fastText's and word2vec's binary formats, and text. Any may be gzipped.

Content says which it is. Each word is decoded on its own, because word2vec cuts long ones mid-character.
"""

import codecs
import gzip
import io
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import mode

import numpy as np

from glyphcli.console import note
from glyphcli.corpus.files.loading import read_lines
from glyphcli.errors import GlyphError, require
from glyphcli.outputs.guards import ZIP_START
from glyphcli.text.normalising import normalise
from glyphcli.words.vectors import WordVectors, most_words

# A word, and the parser of its vector, since few of a large file's are kept. It gives None for a phrase.
Entry = tuple[bytes, Callable[[], np.ndarray | None]]

# Enough of a file's start to tell its format and encoding: some hundreds of words.
_START_BYTES = 2**20
# Enough lines that those of phrases cannot outvote the others on a vector's length.
_VOTING_LINES = 100
_GZIP, _FASTTEXT = b"\x1f\x8b", struct.pack("<i", 793712314)
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_COUNT_AND_LENGTH = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d+)[ \t]+([1-9]\d*)\s*")
_ENDS_IN_ASCII_FIELD = re.compile(rb"[ \t][!-~]+\s*\Z")
_OTHER_FILE = "Give a .vec or .bin file, or vectors from `glyph train-vectors`."
_AGAIN = "Download or copy it again."


def read_downloaded(path: Path, wanted: list[str], normalize: str) -> WordVectors:
    """The `wanted` words, and as many of the file's first (its commonest) as a model has room for."""
    with _unpacked(path) as file:
        start = file.peek()
        if start.startswith(_FASTTEXT):
            return _read_fasttext(path, file, wanted)
        return _kept(path, _entries(path, file, start), wanted, normalize)


@contextmanager
def _unpacked(path: Path) -> Iterator[io.BufferedReader]:
    try:
        with path.open("rb") as file:
            content = gzip.open(file) if file.peek().startswith(_GZIP) else file  # noqa: SIM115
            yield io.BufferedReader(content, _START_BYTES)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise GlyphError(f"{path} is a gzip file that is cut short or damaged ({error}). {_AGAIN}") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise GlyphError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _read_fasttext(path: Path, file: io.BufferedReader, wanted: list[str]) -> WordVectors:
    from glyphcli.words.fasttext_bin import DamagedError, read_fasttext  # it needs gensim

    try:
        return read_fasttext(file, wanted, f"{path} is a fastText classifier, not word vectors. {_OTHER_FILE}")
    except DamagedError:
        raise GlyphError(f"{path} is a fastText model that is cut short or damaged. {_AGAIN}") from None


def _entries(path: Path, file: io.BufferedReader, start: bytes) -> Iterator[Entry]:
    require(
        not start.startswith(ZIP_START),
        f"{path} is a zip archive, or damaged vectors from `glyph train-vectors`. Unpack it, or make them again.",
    )
    lines = [line for line in start.split(b"\n") if line.strip()]
    header = _COUNT_AND_LENGTH.fullmatch(lines[0]) if lines else None
    lines = lines[bool(header) :]
    if start.startswith(_UTF16):
        return _text_entries(path, _as_utf8(path))
    if 2 * sum(bool(_ENDS_IN_ASCII_FIELD.search(line)) for line in lines) >= len(lines):
        foreign = [word for word in map(_first_word, lines) if not word.isascii()]
        # One bad word is damage; a majority is another encoding. A pipe cannot be read again.
        other_encoding = sum(_decoded(word) is None for word in foreign) > max(1, len(foreign) / 2) and path.is_file()
        return _text_entries(path, _as_utf8(path) if other_encoding else file)
    if header is None:
        raise GlyphError(f"{path} holds no word vectors in a format that glyph knows. {_OTHER_FILE}")
    return _counted(path, _binary_entries(file, int(header[2])), int(header[1]))


def _as_utf8(path: Path) -> Iterator[bytes]:
    try:
        yield from (line.encode() for batch in read_lines(path) for line in batch)
    except GlyphError as error:
        raise GlyphError(f"{path} is not UTF-8, and is damaged or in no known encoding. Save it as UTF-8.") from error


def _binary_entries(file: io.BufferedReader, dim: int) -> Iterator[Entry]:
    """word2vec's: after the header, each word, a space and its float32s. Some writers add a newline."""
    file.readline()
    while True:
        word = b"".join(iter(lambda: file.read(1).strip(b" "), b""))
        if len(numbers := file.read(4 * dim)) < 4 * dim:
            return
        yield word.lstrip(b"\n"), partial(np.frombuffer, numbers, "<f4")


def _text_entries(path: Path, lines: Iterable[bytes]) -> Iterator[Entry]:
    """A word and its numbers on each line. GloVe's files have no header."""
    numbered = ((number, line.removeprefix(codecs.BOM_UTF8)) for number, line in enumerate(lines, 1) if line.strip())
    first = list(islice(numbered, _VOTING_LINES))
    require(first, f"{path} is empty. {_OTHER_FILE}")
    header = _COUNT_AND_LENGTH.fullmatch(first[0][1])
    dim = int(header[2]) if header else mode(len(line.split()) - 1 for _, line in first)

    def vector(number: int, line: bytes, *, last: bool) -> np.ndarray | None:
        numbers = line[len(_first_word(line)) :].split()
        try:
            values = np.array(numbers[-dim:], np.float32)
        except ValueError:
            values = np.zeros(0, np.float32)
        cause = f"The file is cut short. {_AGAIN}" if last and len(numbers) < dim else _OTHER_FILE
        require(dim and len(values) == dim, f"{path}, line {number}: expected a word and then {dim} numbers. {cause}")
        return values if len(numbers) == dim else None

    def entries() -> Iterator[Entry]:
        for (number, line), (following, _) in pairwise(chain(first[bool(header) :], numbered, [(0, b"")])):
            if not following:  # a cut shows here, whether or not this word is kept
                vector(number, line, last=True)
            yield _first_word(line), partial(vector, number, line, last=False)

    return _counted(path, entries(), int(header[1]) if header else 0)


def _counted(path: Path, entries: Iterable[Entry], declared: int) -> Iterator[Entry]:
    found = 0
    for entry in entries:
        found += 1
        yield entry
    require(
        found >= declared,
        f"{path} is cut short: its first line declares {declared:,} words, and it holds {found:,}. "
        "Download it again or, if you shortened it, correct that line.",
    )


def _kept(path: Path, entries: Iterable[Entry], wanted: list[str], normalize: str) -> WordVectors:
    """No tokenizer gives a phrase or an empty word, so those are left out."""
    needed, room, undecodable = set(wanted), 1, []
    kept: dict[str, np.ndarray] = {}
    for number, (spelling, parse) in enumerate(entries, 1):
        if (typed := _decoded(spelling)) is None:
            undecodable.append(number)
        word = normalise(typed or "", normalize, lower=True)
        if word and word not in kept and (word in needed or len(kept) < room) and (vector := parse()) is not None:
            require(np.isfinite(vector).all(), f"{path}: the vector of '{typed}' is not finite. {_OTHER_FILE}")
            kept[word], room = vector, most_words(len(vector))
    if undecodable:
        note(f"{path}: passed over {len(undecodable):,} of its words as not UTF-8, first word {undecodable[0]:,}.")
    require(kept, f"{path} has no single word in UTF-8 with a vector of the declared length. {_OTHER_FILE}")
    words = sorted(kept, key=lambda word: word not in needed)
    return WordVectors.build(words, np.stack([kept[word] for word in words]))


def _first_word(line: bytes) -> bytes:
    return line.partition(b" ")[0].partition(b"\t")[0]


def _decoded(word: bytes) -> str | None:
    try:
        return word.decode()
    except UnicodeDecodeError:
        return None
