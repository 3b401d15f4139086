"""Random strings, each in one script: kana among kana looks more like real text than a mixture does."""

import unicodedata

import numpy as np

from glyphcli.text.ragged import Ragged

_LENGTHS = (3, 30)
# So many strings are drawn from a corpus's own letters, and so many from each of these ranges, which it may lack.
_OWN_ROWS, _ROWS_A_RANGE = 600, 100
_RANGES = ("ぁん", "ァン", "一龥", "가힣", "az")


def gibberish_like(texts: Ragged, seed: int) -> Ragged:
    """Only letters are drawn: random digits and marks are no less real than any others."""
    generator, counts = np.random.default_rng(seed), np.bincount(texts.values)
    scripts: dict[str, list[int]] = {}
    for point in np.flatnonzero(counts).tolist():
        if chr(point).isalpha():
            scripts.setdefault(unicodedata.name(chr(point), "").partition(" ")[0], []).append(point)
    shares = _flattened(np.array([counts[letters].sum() for letters in scripts.values()]))
    sources: list[tuple[np.ndarray, np.ndarray | None, int]] = [
        (np.array(letters), _flattened(counts[letters]), round(share * _OWN_ROWS))
        for letters, share in zip(scripts.values(), shares, strict=True)
    ]
    sources += [(np.arange(ord(first), ord(last) + 1), None, _ROWS_A_RANGE) for first, last in map(tuple, _RANGES)]
    lengths = [generator.integers(*_LENGTHS, rows) for *_, rows in sources]
    values = [generator.choice(letters, own.sum(), p=p) for (letters, p, _), own in zip(sources, lengths, strict=True)]
    return Ragged.from_lengths(np.concatenate(values).astype(np.int32), np.concatenate(lengths))


def _flattened(counts: np.ndarray) -> np.ndarray:
    """Chances between even ones and the text's own, since either kind of random string is met."""
    return np.sqrt(counts) / np.sqrt(counts).sum()
