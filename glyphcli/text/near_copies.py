"""Finding texts that are nearly the same, by MinHash, in time that grows with their characters.

A text is a set of shingles: pairs of CJK letters, or runs of four narrower ones, without case, width, spaces,
digits or punctuation. Shingles that many texts have are boilerplate, and are left out.
"""

import numpy as np

from glyphcli.compiled import inner_kernel, kernel
from glyphcli.text.batches import in_batches
from glyphcli.text.normalising import CODE_POINTS, code_points
from glyphcli.text.ragged import Ragged, distinct
from glyphcli.threads import thread_map

# The share of their shingles that near copies have in common. Chosen on validation rows: it finds copies with a tenth
# of their characters edited, and parts so few rows that are merely alike that held-out scores fall by about a point.
# A chain of more texts than _LONGEST_CHAIN has strayed from text to text, and is linked again by the next share.
_LEAST_LIKENESS, _LONGEST_CHAIN = (0.4, 0.55, 0.7), 100
# A byte is kept of each hash, and three of each four are a band: texts that agree in any band are compared.
_HASHES = 128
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
        bands = np.ascontiguousarray(signatures[rows].view(np.uint32).T) << np.uint32(8)
        linked = _linked(signatures[rows], bands, round(likeness * _HASHES))
        firsts[rows] = rows[linked]
        rows = rows[np.bincount(linked)[linked] > _LONGEST_CHAIN]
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
def _linked(signatures: np.ndarray, bands: np.ndarray, least_agreeing: int) -> np.ndarray:
    """In each band, a row is compared only with the last one that had the same key."""
    parents = np.arange(len(signatures))
    last_rows = np.empty(4 * len(signatures) + 1, np.int32)
    for keys in bands:
        last_rows[:] = -1
        for row, key in enumerate(keys):
            slot = (np.uint64(_mixed(key, np.uint32(0))) * np.uint64(len(last_rows))) >> np.uint64(32)
            other, last_rows[slot] = last_rows[slot], row
            if other >= 0 and keys[other] == key and _agreeing(signatures[row], signatures[other]) >= least_agreeing:
                first, second = _root(parents, other), _root(parents, row)
                parents[max(first, second)] = min(first, second)
    for row in range(len(parents)):
        parents[row] = parents[parents[row]]
    return parents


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
