"""The vector files that people download: fastText's `.bin`, and `.vec` text, gzipped or not."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from glyphcli.corpus.files.loading import read_lines
from glyphcli.errors import GlyphError, require
from glyphcli.text.normalising import normalise
from glyphcli.words.vectors import WordVectors, most_words


def read_downloaded(path: Path, wanted: list[str], normalize: str) -> WordVectors:
    """The `wanted` words, and as many of the file's first (its commonest) as a model has room for."""
    if path.name.lower().removesuffix(".gz").endswith(".bin"):
        return _read_bin(path, wanted)
    return _read_vec(path, wanted, partial(normalise, form=normalize, lower=True))


def _read_bin(path: Path, wanted: list[str]) -> WordVectors:
    from gensim.models.fasttext import load_facebook_vectors

    from glyphcli.words.skipgram import from_gensim

    try:
        source = load_facebook_vectors(str(path.resolve()))
    except Exception as error:  # gensim asserts, unpacks and indexes without checking
        raise GlyphError(f"Cannot read {path} as fastText's .bin ({error}). Try its .vec file.") from error
    return from_gensim(source, list(dict.fromkeys(wanted + source.index_to_key[: most_words(source.vector_size)])))


def _read_vec(path: Path, wanted: list[str], spell: Callable[[str], str]) -> WordVectors:
    """Streams the file, and parses the numbers only of the lines that it keeps."""
    needed, dim = set(wanted), 0
    kept: dict[str, np.ndarray] = {}
    for number, line in enumerate(chain.from_iterable(read_lines(path)), 1):
        word, _, numbers = line.partition(" ")
        if not line.strip() or (number == 1 and word.isdecimal() and numbers.strip().isdecimal()):
            continue
        word, dim = spell(word), dim or len(numbers.split())
        if word in kept or not (word in needed or len(kept) < most_words(max(dim, 1))):
            continue
        try:
            kept[word] = np.array(numbers.split(), np.float32)
        except ValueError:
            kept[word] = np.zeros(0)
        require(
            dim and len(kept[word]) == dim and np.isfinite(kept[word]).all(),
            f"{path}, line {number}: expected a word and then {dim or 'its'} numbers. "
            "Give a whole .vec or .bin file, or vectors from `glyph train-vectors`.",
        )
    require(kept, f"{path} holds no vectors. Give a .vec or .bin file, or vectors from `glyph train-vectors`.")
    words = sorted(kept, key=lambda word: word not in needed)
    return WordVectors.build(words, np.stack([kept[word] for word in words]))
