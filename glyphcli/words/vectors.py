"""Word vectors as a model keeps them: a table of words, and one of subwords for all other words."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat

import numpy as np

from glyphcli.artifacts import Arrays, pack_strings, unpack_strings
from glyphcli.text.ragged import Ragged

# Both tables together, as float16. It keeps a title model under 100 MB.
_BYTES = 72_000_000
_SUBWORD_SHARE = 0.35
_LONGEST_WORD = 64


@dataclass(frozen=True)
class WordVectors:
    words: list[str]  # the most useful first
    vectors: np.ndarray
    subwords: list[str]
    subword_vectors: np.ndarray
    subword_lengths: tuple[int, int]

    @classmethod
    def build(
        cls,
        words: list[str],
        vectors: np.ndarray,
        lengths: tuple[int, int] = (1, 3),
        vectors_of_subwords: Callable[[list[str]], np.ndarray] | None = None,
    ) -> "WordVectors":
        """Without `vectors_of_subwords`, a subword gets the mean of the words that hold it."""
        dim = vectors.shape[1]
        words, vectors = words[: most_words(dim)], vectors[: most_words(dim)]
        subwords = list(counts := common_subwords(words, lengths, dim))
        if vectors_of_subwords:
            table = vectors_of_subwords(subwords)
        else:
            rows = {subword: row for row, subword in enumerate(subwords)}
            table = np.zeros((len(subwords), dim), np.float32)
            for word, vector in zip(words, vectors, strict=True):
                table[[rows[subword] for subword in _subwords(word, lengths) if subword in rows]] += vector
            table /= np.array([counts[subword] for subword in subwords], np.float32)[:, None]
        # Centred and scaled, as the network wants them. Subwords are averaged, so they shift alike.
        mean = vectors.mean(axis=0)
        spread = (vectors - mean).std() + 1e-9
        vectors, table = (((values - mean) / spread).astype(np.float16) for values in (vectors, table))
        return cls(words, vectors, subwords, table, lengths)

    @property
    def dim(self) -> int:
        return self.vectors.shape[1]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _subword_rows(self) -> dict[str, int]:
        return {subword: row for row, subword in enumerate(self.subwords)}

    def find(self, words: Sequence[str]) -> np.ndarray:
        """Each word's row, or -1."""
        return np.fromiter(map(self._rows.get, words, repeat(-1)), np.int64, len(words))

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """(words, dim). An unknown word is the mean of its known subwords, or zero."""
        rows = self.find(words)
        vectors = self.vectors[rows].astype(np.float32)
        for nth in np.flatnonzero(rows < 0).tolist():
            parts = self._parts(words[nth])
            vectors[nth] = self.subword_vectors[parts].sum(axis=0, dtype=np.float32) / max(len(parts), 1)
        return vectors

    def _parts(self, word: str) -> list[int]:
        return [row for row in map(self._subword_rows.get, _subwords(word, self.subword_lengths)) if row is not None]

    def subwords_of(self, words: Sequence[str]) -> Ragged:
        """The rows of each word's known subwords."""
        parts = list(map(self._parts, words))
        return Ragged.from_lengths(np.fromiter(chain.from_iterable(parts), np.int32), list(map(len, parts)))

    def shifted(self, rows: np.ndarray, shifts: np.ndarray) -> "WordVectors":
        """With the subwords of these `rows` moved so far, and each word by the mean over all of its own."""
        from scipy.sparse import csr_array

        parts, subword_vectors = self.subwords_of(self.words), self.subword_vectors.copy()
        shares = np.repeat(1 / parts.lengths.clip(1).astype(np.float32), parts.lengths)
        means = csr_array((shares, parts.values, parts.offsets), (len(self.words), len(self.subwords)))
        subword_vectors[rows] += shifts
        vectors = (self.vectors + means[:, rows] @ shifts).astype(np.float16)
        return replace(self, vectors=vectors, subword_vectors=subword_vectors)

    def updated(self, words: list[str], vectors: np.ndarray) -> "WordVectors":
        """With these words first, and then as many of the others as fit."""
        given, limit = set(words), most_words(self.dim)
        others = [row for row, word in enumerate(self.words) if word not in given]
        merged = np.concatenate([vectors.astype(np.float16), self.vectors[others]])
        return replace(self, words=(words + [self.words[row] for row in others])[:limit], vectors=merged[:limit])

    def to_arrays(self) -> Arrays:
        return {
            "words": pack_strings(self.words),
            "vectors": self.vectors,
            "subwords": pack_strings(self.subwords),
            "subword_vectors": self.subword_vectors,
            "subword_lengths": np.array(self.subword_lengths),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "WordVectors":
        words, subwords = unpack_strings(arrays["words"]), unpack_strings(arrays["subwords"])
        shortest, longest = arrays["subword_lengths"].tolist()
        return cls(words, arrays["vectors"], subwords, arrays["subword_vectors"], (shortest, longest))


def most_words(dim: int) -> int:
    return min(int(_BYTES * (1 - _SUBWORD_SHARE)) // (2 * dim), 200_000)


def common_subwords(words: list[str], lengths: tuple[int, int], dim: int) -> dict[str, int]:
    """As many as a model has room for, the commonest first, each with how often these words have it."""
    counts = Counter(subword for word in words for subword in _subwords(word, lengths))
    return dict(counts.most_common(int(_BYTES * _SUBWORD_SHARE) // (2 * dim)))


def _subwords(word: str, lengths: tuple[int, int]) -> Iterator[str]:
    """fastText's character n-grams; a boundary mark alone is none."""
    marked = f"<{word[:_LONGEST_WORD]}>"
    for length in range(max(lengths[0], 1), lengths[1] + 1):
        edge = int(length == 1)
        yield from (marked[start : start + length] for start in range(edge, len(marked) - length + 1 - edge))
