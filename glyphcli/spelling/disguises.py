"""Disguising text on purpose, to see how a model holds up. Every table is Unicode's, a library's or the glyphs' own."""

import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from glyphcli.glyphs.charsets import everyday_weights, is_chinese
from glyphcli.glyphs.codes import glyph_arrays
from glyphcli.glyphs.parts import NAT, built_in_parts
from glyphcli.spelling import hangul
from glyphcli.spelling.channel import PART, SOUND
from glyphcli.spelling.form_tables import SMALL, converter, form_tables
from glyphcli.spelling.kinship import fit_kin
from glyphcli.spelling.likeness import Likeness, LikenessRule
from glyphcli.spelling.rivals import matches
from glyphcli.text.normalising import CODE_POINTS, code_points
from glyphcli.text.scripts import HIRAGANA, IDEOGRAPHS, SYLLABLES, TO_KATAKANA

# For each character, what may be typed for it.
_Swaps = Mapping[str, Sequence[str]]
_Disguise = Callable[[str, random.Random], str]

_INVISIBLE, _FILLERS = "\u200b\u200c\u200d\u2060\ufeff\xad\ufe00", " .・*_/|~★☆♪♡○😀✨"
# The share of characters that are swapped, of those that are split or stretched, and of gaps that are filled.
_SWAPPED, _SPLIT, _FILLED = 0.2, 0.4, 0.6
# Of characters that OCR misreads, loses and adds to.
_MISREAD, _LOST, _EXTRA = 0.08, 0.03, 0.02
# A character has so many stand-ins. A look-alike is at least so alike, and a pair of parts at most so surprising.
_CHOICES, _LEAST_LIKENESS, _WORST_PARTS = 3, 0.65, 2.0


def disguised(texts: list[str], seed: int) -> Iterator[tuple[str, list[str]]]:
    """Each disguise that changes any of `texts`, by its name, and the texts in it."""
    for name, disguise in _disguises(np.bincount(code_points(texts).values, minlength=CODE_POINTS)).items():
        generator = random.Random(f"{seed} {name}")
        changed = [disguise(text, generator) for text in texts]
        if changed != texts:
            yield name, changed


def _disguises(counts: np.ndarray) -> dict[str, _Disguise]:
    alphabet = np.flatnonzero(counts).astype(np.int32)
    lookalikes, kin = _lookalikes(alphabet), _kin(counts)
    other_kana = {kana: chr(ord(kana) + TO_KATAKANA) for kana in HIRAGANA}
    other_kana |= {katakana: hiragana for hiragana, katakana in other_kana.items()}
    syllables = [chr(point) for point in alphabet.tolist() if point in SYLLABLES]
    return {
        "invisible characters": _filled(_INVISIBLE),
        "old or other forms": _other_forms(counts),
        "the other kana": _swapped(other_kana, 1),
        "look-alikes": _swapped(lookalikes, _SWAPPED),
        "fillers": _filled(_FILLERS),
        "stretched vowels": _swapped(_stretches(other_kana), _SPLIT),
        "split characters": _swapped(_splits(alphabet), _SPLIT),
        "shared parts": _swapped(kin[PART], _SWAPPED),
        "loose jamo": _swapped({each: [hangul.letters_of(each)] for each in syllables}, _SPLIT),
        "sound-alikes": _swapped(kin[SOUND], _SWAPPED),
        "OCR": _scanned(lookalikes, list(map(chr, alphabet.tolist()))),
    }


def _swapped(swaps: _Swaps, share: float) -> _Disguise:
    def disguise(text: str, generator: random.Random) -> str:
        return "".join(
            generator.choice(swaps[each]) if each in swaps and generator.random() < share else each for each in text
        )

    return disguise


def _filled(fillers: str) -> _Disguise:
    """A text has one filler or two."""

    def disguise(text: str, generator: random.Random) -> str:
        own = generator.choices(fillers, k=generator.randint(1, 2))
        return text[:1] + "".join(generator.choice(own) * (generator.random() < _FILLED) + each for each in text[1:])

    return disguise


def _scanned(lookalikes: _Swaps, alphabet: list[str]) -> _Disguise:
    misread = _swapped(lookalikes, _MISREAD)

    def disguise(text: str, generator: random.Random) -> str:
        kept = (each for each in misread(text, generator) if generator.random() >= _LOST)
        return "".join(each + generator.choice(alphabet) * (generator.random() < _EXTRA) for each in kept) or text

    return disguise


def _other_forms(counts: np.ndarray) -> _Disguise:
    """Japanese as it was spelt before the war, and Chinese in its other script."""
    if not is_chinese(counts):
        old_kanji, large = converter("jp2t"), str.maketrans(SMALL)
        return lambda text, _: _converted(text, old_kanji).translate(large).replace("ている", "てゐる")
    forms = form_tables()
    is_simplified = counts[np.unique(forms["folded"])].sum() > 10 * counts[forms["points"]].sum()
    other_script = converter("s2tw" if is_simplified else "tw2s")
    return lambda text, _: _converted(text, other_script)


def _converted(text: str, convert: Callable[[str], str]) -> str:
    """OpenCC takes neither NUL nor a lone surrogate."""
    return text if re.search("[\0\ud800-\udfff]", text) else convert(text)


def _stretches(kana: Iterable[str]) -> _Swaps:
    small = dict(zip("AIUEO", "ぁぃぅぇぉ", strict=True))
    return {
        each: [each + tail for tail in ("ー", "ーー", "〜", small.get(unicodedata.name(each)[-1], "ー"))]
        for each in kana
    }


def _lookalikes(alphabet: np.ndarray) -> _Swaps:
    """Among everyday characters that normalising does not turn back."""
    glyphs = glyph_arrays(None)
    everyday = glyphs["codepoints"][everyday_weights(glyphs["codepoints"]) > 1]
    everyday = everyday[[unicodedata.normalize("NFKC", each).lower() == each for each in map(chr, everyday.tolist())]]
    likeness, swaps = Likeness(glyphs, everyday, LikenessRule()), {}
    letters = alphabet[[each.isalpha() and not each.isascii() for each in map(chr, alphabet.tolist())]]
    for batch in np.array_split(letters, len(letters) // 128 + 1):
        for point, alike in zip(batch.tolist(), likeness(batch) * (batch[:, None] != everyday), strict=True):
            best = np.sort(np.argpartition(-alike, _CHOICES)[:_CHOICES])
            swaps[chr(point)] = "".join(map(chr, everyday[best[alike[best] >= _LEAST_LIKENESS]].tolist()))
    return {character: others for character, others in swaps.items() if others}


def _splits(alphabet: np.ndarray) -> _Swaps:
    """Into the likeliest left and right."""
    table, best = built_in_parts(), defaultdict[int, dict[int, tuple[int, int]]](dict)
    rows = np.flatnonzero(
        np.isin(table["wholes"], alphabet) & (table["sides"] < 2) & (table["wholes"] >= IDEOGRAPHS.start)
    )
    for whole, side, part, surprisal in zip(*(table[name][rows].tolist() for name in table), strict=True):
        best[whole][side] = min(best[whole].get(side, (surprisal, part)), (surprisal, part))
    return {
        chr(whole): [chr(sides[0][1]) + chr(sides[1][1])]
        for whole, sides in best.items()
        if len(sides) == 2 and sides[0][0] + sides[1][0] <= _WORST_PARTS * NAT
    }


def _kin(counts: np.ndarray) -> Mapping[int, _Swaps]:
    """For each kind, the characters that are likeliest to be typed."""
    kin = fit_kin(counts)
    typed, meant = matches(kin.meant_keys, kin.typed_keys)
    order = np.argsort(-kin.typed_log_odds[typed].astype(np.float32) - kin.meant_log_odds[meant], kind="stable")
    columns = kin.kinds[meant[order]], kin.meant[meant[order]], kin.typed[typed[order]]
    swaps = defaultdict[int, dict[str, list[str]]](dict)
    for kind, point, other in zip(*(each.tolist() for each in columns), strict=True):
        if other != point and len(others := swaps[kind].setdefault(chr(point), [])) < _CHOICES:
            others.append(chr(other))
    return swaps
