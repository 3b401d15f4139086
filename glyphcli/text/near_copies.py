"""Finding texts that are nearly the same, by MinHash, in time that grows with their characters.

A text is a set of shingles: pairs of CJK letters, or runs of four narrower ones, without case, width, spaces,
digits or punctuation. Shingles that many texts have are boilerplate, and are left out.
"""

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.simd import prefetch
from glyphcli.text.batches import in_batches
from glyphcli.text.normalising import CODE_POINTS, code_points
from glyphcli.text.ragged import Ragged, distinct
from glyphcli.threads import thread_map

# The share of their shingles that near copies have in common. Chosen on validation rows: it finds copies with a tenth
# of their characters edited, and parts so few rows that are merely alike that held-out scores fall by about a point.
# A chain of more texts than _LONGEST_CHAIN has strayed from text to text, and is linked again by the next share.
_LEAST_LIKENESS, _LONGEST_CHAIN = (0.4, 0.55, 0.7), 100
# A byte is kept of each hash, and three of each four are a band: texts that agree in any band are compared.
_HASHES, _BANDS, _BANDS_AT_ONCE = 128, 32, 8
_FETCHED_AHEAD = 16
# More texts than this share, and than this many, are not copies of one, so what they have in common is boilerplate.
_COMMON_SHARE, _FEWEST_COMMON = 0.05, 50
_SHINGLE_WIDTH, _FIRST_WIDE = 4, 0x2E80
_COUNTED_BITS = 20
_GOLDEN = 0x9E3779B1


def first_copies(texts: list[str]) -> np.ndarray:
    """For each text, the number of the first that a chain of near copies links it to."""
    batches = thread_map(_shingled, list(in_batches(texts)))
    counts = np.zeros(1 << _COUNTED_BITS, np.int32)
    for batch in batches:
        _count_rows(batch.values, batch.offsets, counts)
    is_common = counts > max(_COMMON_SHARE * len(texts), _FEWEST_COMMON)
    factors = np.random.default_rng(0).integers(2**32, size=_HASHES, dtype=np.uint32) | np.uint32(1)
    signed = thread_map(lambda batch: _signatures(batch.values, batch.offsets, is_common, factors), batches)
    signatures = np.concatenate([np.zeros((0, _HASHES), np.uint8), *signed])
    firsts, rows = np.arange(len(texts)), np.arange(len(texts))
    for likeness in _LEAST_LIKENESS:
        linked = _first_alike(signatures, round(likeness * _HASHES))
        firsts[rows] = rows[linked]
        has_strayed = np.bincount(linked)[linked] > _LONGEST_CHAIN
        rows, signatures = rows[has_strayed], signatures[has_strayed]
    return firsts


def _first_alike(signatures: np.ndarray, least_agreeing: int) -> np.ndarray:
    """For each row, the first that a chain of agreeing signatures leads to."""
    firsts = np.arange(len(signatures))
    for links in thread_map(lambda band: _links(signatures, band, least_agreeing), range(0, _BANDS, _BANDS_AT_ONCE)):
        _join(links, firsts)
    return firsts


def _shingled(texts: list[str]) -> Ragged:
    points = code_points(texts, "nfkc", lower=True)
    widths = np.zeros(CODE_POINTS, np.uint8)
    letters = np.array([point for point in distinct(points.values).tolist() if chr(point).isalpha()], int)
    widths[letters] = np.where(letters < _FIRST_WIDE, 1, 2)
    return Ragged(*_shingles(points.values, points.offsets, widths))


@inner_kernel
def _mixed(state: np.uint32, value: np.uint32) -> np.uint32:
    product = np.uint32(np.uint32(state ^ value) * np.uint32(_GOLDEN))
    return np.uint32(product ^ (product >> np.uint32(15)))


@kernel
def _shingles(points: np.ndarray, offsets: np.ndarray, widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A hash of the shingle that ends at each letter. A text with no letters is one shingle."""
    shingles, ends = np.empty(len(points) + len(offsets), np.uint32), np.zeros(len(offsets), np.int64)
    letters, written = np.empty(len(points), np.uint32), 0
    for row in range(len(offsets) - 1):
        count, whole = 0, np.uint32(1)
        for point in points[offsets[row] : offsets[row + 1]]:
            if not widths[point]:
                whole = _mixed(whole, np.uint32(point))
                continue
            letters[count] = point
            shingle, width, back = np.uint32(1), 0, count
            while back >= 0 and width < _SHINGLE_WIDTH:
                shingle, width, back = _mixed(shingle, letters[back]), width + widths[letters[back]], back - 1
            shingles[written] = _mixed(shingle, np.uint32(0))
            count, written = count + 1, written + 1
        if not count:
            shingles[written] = whole
            written += 1
        ends[row + 1] = written
    return shingles[:written], ends


@kernel
def _count_rows(shingles: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> None:
    last_rows = np.full(len(counts), -1, np.int32)
    for row in range(len(offsets) - 1):
        for shingle in shingles[offsets[row] : offsets[row + 1]]:
            slot = shingle >> (32 - _COUNTED_BITS)
            counts[slot] += last_rows[slot] != row
            last_rows[slot] = row


@kernel
def _signatures(shingles: np.ndarray, offsets: np.ndarray, is_common: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Two rows agree in about the share of places that they have shingles in common."""
    signatures, least = np.empty((len(offsets) - 1, _HASHES), np.uint8), np.empty(_HASHES, np.uint32)
    for row in range(len(signatures)):
        own = shingles[offsets[row] : offsets[row + 1]]
        least[:] = 0xFFFFFFFF
        whole, has_own = np.uint32(0), False
        for shingle in own:
            whole = _mixed(whole, shingle)
            if not is_common[shingle >> (32 - _COUNTED_BITS)]:
                has_own = True
                _lower(least, shingle, factors)
        if not has_own:
            _lower(least, whole, factors)
        for nth in range(_HASHES):
            signatures[row, nth] = np.uint32(least[nth] * np.uint32(_GOLDEN)) >> 24
    return signatures


@inner_kernel
def _lower(least: np.ndarray, shingle: np.uint32, factors: np.ndarray) -> None:
    for nth in range(len(least)):
        least[nth] = np.minimum(least[nth], np.uint32(shingle * factors[nth]))


@kernel
def _links(signatures: np.ndarray, first_band: int, least_agreeing: int) -> np.ndarray:
    """For some bands, and each row: the last row before it with the same key, if they agree enough; else -1."""
    links = np.empty((_BANDS_AT_ONCE, len(signatures)), np.int32)
    for row in range(len(signatures)):
        for nth in range(_BANDS_AT_ONCE):
            band = signatures[row, 4 * (first_band + nth) :]
            links[nth, row] = band[0] | np.int32(band[1]) << 8 | np.int32(band[2]) << 16
    last_rows = np.empty(4 * len(signatures) + 1, np.int64)
    for keys in links:
        _replace_by_last_row(keys, last_rows)
        for row, other in enumerate(keys):
            if other >= 0 and _agreeing(signatures[row], signatures[other]) < least_agreeing:
                keys[row] = -1
    return links


@inner_kernel
def _replace_by_last_row(keys: np.ndarray, last_rows: np.ndarray) -> None:
    """`last_rows` is room for a hash table of keys above rows, in which a new key pushes another out."""
    for slot in range(len(last_rows)):
        last_rows[slot] = -1
    for row in range(len(keys)):
        prefetch(last_rows, _slot(keys[min(row + _FETCHED_AHEAD, len(keys) - 1)], len(last_rows)))
        key, slot = np.int64(keys[row]), _slot(keys[row], len(last_rows))
        last, last_rows[slot] = last_rows[slot], key << 32 | row
        keys[row] = last & 0xFFFFFFFF if last >> 32 == key else -1


@inner_kernel
def _slot(key: int, size: int) -> np.int64:
    return np.int64(_mixed(np.uint32(key), np.uint32(0))) * size >> 32


@kernel
def _join(links: np.ndarray, firsts: np.ndarray) -> None:
    for band in links:
        for row, other in enumerate(band):
            if other >= 0:
                first, second = _root(firsts, other), _root(firsts, row)
                firsts[max(first, second)] = min(first, second)
    for row in range(len(firsts)):
        firsts[row] = firsts[firsts[row]]


@inner_kernel
def _agreeing(first: np.ndarray, second: np.ndarray) -> int:
    count = 0
    for nth in range(len(first)):
        count += first[nth] == second[nth]
    return count


@inner_kernel
def _root(parents: np.ndarray, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row
