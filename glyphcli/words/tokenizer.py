"""Text to words: MeCab with UniDic, white space, or single characters."""

import atexit
import re
import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from glyphcli.errors import GlyphError, require
from glyphcli.text.normalising import normalised
from glyphcli.text.ragged import Ragged
from glyphcli.words.user_dictionary import compile_user_dictionary

# MeCab stops silently at NUL, cannot take lone surrogates, and crashes on very long input.
_UNREADABLE = re.compile("[\x00\ud800-\udfff]")
_PIECE = re.compile(r".{1,2000}\Z|.{1,2000}[\s。!?！？]|.{1,2000}", re.DOTALL)
_FUNCTION_WORDS = ("助詞", "助動詞", "空白")
_SYMBOLS = ("記号", "補助記号")
# All threads share one tagger, whose next parse overwrites the last one's words.
_tagging = threading.Lock()


@dataclass(frozen=True)
class Tokenizer:
    """Documents come one at a time, because a large corpus's words would take gigabytes as strings."""

    name: str  # mecab, space or chars
    normalize: str
    # A compiled MeCab dictionary.
    user_dictionary: bytes = b""

    def with_dictionary(self, path: Path | None) -> "Tokenizer":
        if path is None:
            return self
        require(self.name == "mecab", "--user-dict is for --tokenizer mecab. Leave one of them out.")
        return replace(self, user_dictionary=compile_user_dictionary(path, self.normalize))

    def split(self, texts: list[str]) -> Iterator[list[str]]:
        for batch in normalised(texts, self.normalize, lower=True):
            if self.name == "mecab":
                with _tagging:
                    parse = _tagger(self.user_dictionary).parse
                    batch = [" ".join(map(parse, _pieces(text))) for text in batch]
            yield from (list("".join(text.split())) if self.name == "chars" else text.split() for text in batch)

    def content_lemmas(self, texts: list[str], *, all_letters: bool = True) -> Iterator[list[str]]:
        """MeCab's lemmas, without particles, auxiliaries and symbols.

        UniDic tags Hangul, Thai, most other scripts and many hanzi as symbols. `all_letters` keeps those.
        """
        for text in chain.from_iterable(normalised(texts, self.normalize, lower=True)):
            with _tagging:
                tagger = _tagger(self.user_dictionary)
                lemmas = [lemma for piece in _pieces(text) for lemma in _content_lemmas(tagger(piece), all_letters)]
            yield lemmas


def numbered(documents: Iterable[list[str]], known: Iterable[str] = ()) -> tuple[list[str], Ragged]:
    """The `known` words and then the others as they occur, and the documents as places in that list, from 1."""
    numbers = count(1)
    ids = defaultdict(numbers.__next__, zip(known, numbers, strict=False))
    lengths = []

    def measured(words: list[str]) -> list[str]:
        lengths.append(len(words))
        return words

    values = np.fromiter(map(ids.__getitem__, chain.from_iterable(map(measured, documents))), np.int32)
    return list(ids), Ragged.from_lengths(values, lengths)


def _content_lemmas(words: Iterable[Any], all_letters: bool) -> Iterator[str]:
    for word in words:
        features = word.feature_raw.split(",", 8)
        if features[0] in _SYMBOLS:
            if all_letters and any(map(str.isalpha, word.surface)):
                yield word.surface  # its lemma is only a reading
        elif features[0] not in _FUNCTION_WORDS:
            yield features[7] if len(features) > 7 and features[7] != "*" else word.surface


@cache
def _tagger(user_dictionary: bytes) -> Any:
    """One for the whole process: fugashi never frees a tagger, and each maps the dictionary anew."""
    import fugashi
    import unidic_lite

    folder = Path(unidic_lite.DICDIR)
    arguments = f'-Owakati -d "{folder}" -r "{folder / "mecabrc"}"'
    if user_dictionary:
        scratch = Path(tempfile.mkdtemp(prefix="glyph-"))
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        (scratch / "user.dic").write_bytes(user_dictionary)
        arguments += f' -u "{scratch / "user.dic"}"'
    try:
        return fugashi.GenericTagger(arguments)
    except RuntimeError as error:
        fix = "A --user-dict must be compiled for unidic-lite; give its CSV or a list of words instead."
        fix = fix if user_dictionary else "Install unidic-lite again."
        raise GlyphError(f"MeCab cannot open its dictionary in {folder}. {fix}") from error


def _pieces(text: str) -> list[str]:
    """`text` in pieces that MeCab can take, cut after a sentence or a space where there is one."""
    return _PIECE.findall(_UNREADABLE.sub(" ", text))
