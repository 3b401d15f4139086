"""Text to words: MeCab with UniDic, white space, or single characters."""

import re
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from glyphcli.corpus.text import code_points
from glyphcli.errors import GlyphError, require
from glyphcli.words.user_dictionary import compile_user_dictionary

# MeCab stops silently at NUL, cannot take lone surrogates, and crashes on very long input.
_UNREADABLE = re.compile("[\x00\ud800-\udfff]")
_PIECE = re.compile(r".{1,2000}\Z|.{1,2000}[\s。!?！？]|.{1,2000}", re.DOTALL)
_FUNCTION_WORDS = ("助詞", "助動詞", "記号", "補助記号", "空白")


class Tokenizer:
    """`name` is `mecab`, `space` or `chars`; `user_dictionary` is a compiled MeCab dictionary."""

    def __init__(self, name: str, normalize: str, user_dictionary: bytes = b"") -> None:
        self.name, self.normalize, self.user_dictionary = name, normalize, user_dictionary
        self._local = threading.local()  # a tagger serves one thread

    def with_dictionary(self, path: Path | None) -> "Tokenizer":
        if path is None:
            return self
        require(self.name == "mecab", "--user-dict is for --tokenizer mecab. Leave one of them out.")
        return Tokenizer(self.name, self.normalize, compile_user_dictionary(path, self.normalize))

    def split(self, texts: Sequence[str]) -> list[list[str]]:
        texts = self._normalised(texts)
        if self.name == "space":
            return [text.split() for text in texts]
        if self.name == "chars":
            return [list("".join(text.split())) for text in texts]
        parse = self._tagger().parse
        return [" ".join(map(parse, _pieces(text))).split() for text in texts]

    def content_lemmas(self, texts: Sequence[str]) -> list[list[str]]:
        """MeCab's lemmas, without particles, auxiliaries and symbols."""
        return [[lemma for piece in _pieces(text) for lemma in self._lemmas(piece)] for text in self._normalised(texts)]

    def _lemmas(self, piece: str) -> Iterator[str]:
        for word in self._tagger()(piece):
            features = word.feature_raw.split(",", 8)
            if features[0] not in _FUNCTION_WORDS:
                yield features[7] if len(features) > 7 and features[7] != "*" else word.surface

    def _normalised(self, texts: Sequence[str]) -> list[str]:
        return code_points(texts, self.normalize, lower=True).strings()

    def _tagger(self) -> Any:
        if not hasattr(self._local, "tagger"):
            import fugashi
            import unidic_lite

            folder = Path(unidic_lite.DICDIR)
            arguments = f'-Owakati -d "{folder}" -r "{folder / "mecabrc"}"'
            if self.user_dictionary:
                scratch = Path(tempfile.mkdtemp(prefix="glyph-"))
                weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
                (scratch / "user.dic").write_bytes(self.user_dictionary)
                arguments += f' -u "{scratch / "user.dic"}"'
            try:
                self._local.tagger = fugashi.GenericTagger(arguments)
            except RuntimeError as error:
                raise GlyphError(
                    "MeCab cannot open its dictionary. A --user-dict must be compiled for unidic-lite; "
                    "give its CSV or a list of words instead."
                ) from error
        return self._local.tagger


def _pieces(text: str) -> list[str]:
    """`text` in pieces that MeCab can take, cut after a sentence or a space where there is one."""
    return _PIECE.findall(_UNREADABLE.sub(" ", text))
