"""Named sets of characters to draw."""

import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import chain, product
from pathlib import Path

import numpy as np

from glyphcli.corpus.files.loading import stream_texts
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import require, suggest
from glyphcli.text.normalising import code_points
from glyphcli.text.ragged import distinct
from glyphcli.text.scripts import IDEOGRAPHS, KANA_LETTERS

# The two-byte codec that holds each national standard, and the lead bytes of its rows.
_STANDARDS = {
    "jis": ("euc_jp", range(0xA1, 0xF5)),
    "gb2312": ("gb2312", range(0xA1, 0xF8)),
    "big5": ("big5", range(0xA1, 0xFA)),
    "ksx1001": ("euc_kr", range(0xA1, 0xFE)),
}
# The rows of each that hold the ideographs, or the Hangul, in daily use.
_FIRST_LEVELS = {
    "jis": range(0xB0, 0xD0),
    "gb2312": range(0xB0, 0xD8),
    "big5": range(0xA4, 0xC7),
    "ksx1001": range(0xB0, 0xC9),
}
CHARSETS = (*_STANDARDS, "ascii", "all")
_ASCII = range(0x20, 0x7F)
_COMMON_MARKS = "、。・ー「」『』【】〈〉《》〔〕〜々※—―‘’“”·"
COMMONEST = (*_ASCII, *KANA_LETTERS, *map(ord, _COMMON_MARKS))


def choose(names: Iterable[str], covered: set[int], options: ReadOptions) -> set[int]:
    """The code points of named sets and of files."""
    chosen: set[int] = set()
    for name in names:
        if name in CHARSETS:
            chosen |= named_charset(name, covered)
        else:
            require(Path(name).exists(), f"--chars {name} is neither a file nor a set. {suggest(name, CHARSETS)}")
            chosen |= characters_of(chain.from_iterable(batch["text"] for batch in stream_texts(name, options)))
    return chosen


def named_charset(name: str, covered: Iterable[int]) -> set[int]:
    """The code points of a set in `CHARSETS`; `all` is whatever the fonts cover."""
    if name == "all":
        return {point for point in covered if unicodedata.category(chr(point)) not in ("Cc", "Co", "Cs")}
    if name == "ascii":
        return set(_ASCII)
    return characters_of(_decoded(*_STANDARDS[name]).split("\n")) | set(_ASCII)


def standard_for(counts: np.ndarray) -> str:
    """The one whose first level suits a text best. `counts` says how often that has each code point."""
    return max(first_levels(), key=lambda name: counts[first_levels()[name]].sum())


def is_chinese(counts: np.ndarray) -> bool:
    return standard_for(counts) in ("gb2312", "big5") and counts[IDEOGRAPHS].sum() > counts[KANA_LETTERS].sum()


@cache
def first_levels() -> dict[str, np.ndarray]:
    levels = {name: code_points([_decoded(_STANDARDS[name][0], leads)]).values for name, leads in _FIRST_LEVELS.items()}
    return {name: distinct(level[level >= IDEOGRAPHS.start]) for name, level in levels.items()}


def daily_characters() -> np.ndarray:
    """Ascending: the commonest, and the first level of each standard."""
    return distinct(np.concatenate([COMMONEST, *first_levels().values()]))


def _decoded(codec: str, leads: range) -> str:
    """Every pair of bytes that these lead bytes begin, a line each."""
    return b"\n".join(map(bytes, product(leads, range(0x40, 0xFF)))).decode(codec, "ignore")


def characters_of(texts: Iterable[str]) -> set[int]:
    """What a model may meet in `texts`: their characters as typed and as NFKC rewrites them."""
    found: set[str] = set()
    for text in texts:
        found.update(text, unicodedata.normalize("NFKC", text))
    return {ord(character) for character in found if unicodedata.category(character) != "Cc"}


def everyday_weights(codepoints: np.ndarray) -> np.ndarray:
    """How much each character matters: ASCII and kana most, then whatever a national standard holds."""
    standard = set().union(*(named_charset(name, ()) for name in _STANDARDS))
    weights = np.where(np.isin(codepoints, list(standard)), 4.0, 1.0)
    weights[(codepoints < 0x7F) | ((codepoints >= 0x3000) & (codepoints <= 0x30FF))] = 16
    return weights
