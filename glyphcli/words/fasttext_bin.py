"""fastText's own binary format, in one pass that keeps only the vectors that are wanted.

After a header come the words, commonest first; a matrix with a row for each word and for each bucket of subwords; and
one for training, of no use here. A word's vector is the mean of its own row and its subwords' rows.
"""

import io
import struct
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from glyphcli.errors import require
from glyphcli.words.skipgram import bucket_of, buckets_of
from glyphcli.words.vectors import WordVectors, common_subwords, most_words

_HEADER, _MATRIX = struct.Struct("<8xi28xiii16xii16x"), struct.Struct("<?qq")
# After a word: its count and its type.
_ENTRY_BYTES = 9
_BYTES_AT_ONCE, _LONGEST_VECTOR = 2**24, 2**16


class DamagedError(Exception):
    pass


class _Header(NamedTuple):
    dim: int
    buckets: int
    shortest: int
    longest: int
    words: int
    labels: int


def read_fasttext(file: io.BufferedReader, wanted: list[str], if_classifier: str) -> WordVectors:
    """The `wanted` words and the commonest others. `if_classifier` is what to say if the file is one."""
    header = _Header(*_HEADER.unpack(_exactly(file, _HEADER.size)))
    require(not header.labels, if_classifier)
    if not 0 < header.dim <= _LONGEST_VECTOR or header.words < 1 or header.buckets < 0:
        raise DamagedError
    room, has_subwords = most_words(header.dim), header.buckets > 0 and header.longest > 0
    rows = _rows_of_words(file, header.words, set(wanted), room)
    words = [word for word in dict.fromkeys(chain(wanted, rows)) if has_subwords or word in rows][:room]
    parts = [[rows[word]] if word in rows else [] for word in words]
    if not has_subwords:
        return WordVectors.build(words, _means(file, header, parts))
    lengths = header.shortest, header.longest
    for word, own in zip(words, parts, strict=True):
        own += (header.words + bucket for bucket in buckets_of(word, *lengths, header.buckets))
    parts += ([header.words + bucket_of(each, header.buckets)] for each in common_subwords(words, lengths, header.dim))
    means = _means(file, header, parts)
    return WordVectors.build(words, means[: len(words)], lengths, lambda _: means[len(words) :])


def _rows_of_words(file: io.BufferedReader, count: int, wanted: set[str], commonest: int) -> dict[str, int]:
    rows = {}
    for row in range(count):
        word = b"".join(iter(lambda: _exactly(file, 1), b"\0")).decode(errors="backslashreplace")
        _exactly(file, _ENTRY_BYTES)
        if row < commonest or word in wanted:
            rows[word] = row
    return rows


def _means(file: io.BufferedReader, header: _Header, parts: list[list[int]]) -> np.ndarray:
    """For each of `parts`, the mean of those rows of the first matrix."""
    counts = np.array(list(map(len, parts)))
    rows = np.fromiter(chain.from_iterable(parts), np.int64)
    owners = np.repeat(np.arange(len(parts)), counts)[np.argsort(rows)]
    rows.sort()
    sums = np.zeros((len(parts), header.dim), np.float32)
    for first, block in _matrix(file, header.dim, header.words + header.buckets):
        own = slice(*np.searchsorted(rows, [first, first + len(block)]))
        np.add.at(sums, owners[own], block[rows[own] - first])
    for _ in _matrix(file, header.dim, header.words):  # a cut or a wrong checksum shows only at the end
        pass
    if file.read(1) or not np.isfinite(sums).all():
        raise DamagedError
    sums /= counts.clip(1)[:, None]
    return sums


def _matrix(file: io.BufferedReader, dim: int, least_rows: int) -> Iterator[tuple[int, np.ndarray]]:
    """In blocks, each with the number of its first row."""
    is_quantised, rows, columns = _MATRIX.unpack(_exactly(file, _MATRIX.size))
    if is_quantised or rows < least_rows or columns != dim:
        raise DamagedError
    step = _BYTES_AT_ONCE // (4 * dim)
    for first in range(0, rows, step):
        yield first, np.frombuffer(_exactly(file, 4 * dim * min(step, rows - first)), "<f4").reshape(-1, dim)


def _exactly(file: io.BufferedReader, size: int) -> bytes:
    if len(content := file.read(size)) < size:
        raise DamagedError
    return content
