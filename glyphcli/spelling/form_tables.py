"""Making the table of equal forms, from Unicode, OpenCC, and the spelling reform of 1946."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain, product
from pathlib import Path

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.spelling.forms import LONGEST_REWRITE, PAIR_BITS
from glyphcli.text.scripts import HIRAGANA, IDEOGRAPHS, INVISIBLE, RARE_IDEOGRAPHS, TO_KATAKANA

# Japanese, Taiwanese and Hong Kong forms become the traditional ones, and those the simplified.
_TO_TRADITIONAL = ("jp2t", "tw2t", "hk2t")
SMALL = dict(zip("ぁぃぅぇぉっゃゅょゎゕゖ", "あいうえおつやゆよわかけ", strict=True))
PRE_WAR = dict(zip("ゐゑをぢづはひふへほ", "いえおじずわいうえお", strict=True))
# Before う, or the ふ that became one: `やう` is `よう`, and `けふ` is `きょう`.
_LONG_O = dict(zip("あかがさざただなはばぱまやらわ", "おこごそぞとどのほぼぽもよろお", strict=True))
_LONG_YO = dict(zip("けげせぜてでねべめれ", "きぎしじちじにびみり", strict=True))
_VOICED, _HALF_VOICED = "\u3099", "\u309a"


@cache
def form_tables() -> Arrays:
    """What `Forms` takes."""
    kana_forms = _kana_forms()
    folded = _ideograph_forms() | kana_forms
    points = sorted(point for point in folded if folded[point] != point)
    rules = _marked_kana()
    for pair, new in _long_vowels().items():
        spellings = ([kana for kana in kana_forms if folded[kana] == folded[each]] for each in pair)
        rules |= dict.fromkeys(map("".join, product(*spellings)), new)
    rules |= {f" {mark}": mark for mark in (_VOICED, _HALF_VOICED)}
    return pair_arrays(rules) | {
        "points": _points(points),
        "folded": _points(folded[point] for point in points),
        "invisible": np.concatenate([np.arange(first, last + 1, dtype=np.int32) for first, last in INVISIBLE]),
    }


def kana_pairs() -> dict[str, str]:
    """Pairs, and how they are written today."""
    return _marked_kana() | _long_vowels()


def _marked_kana() -> dict[str, str]:
    """`か゛` is `が`, and `すゞ` is `すず`."""
    rules: dict[str, str] = {}
    for kana in (chr(ord(each) + shift) for shift in (0, TO_KATAKANA) for each in HIRAGANA):
        plain = unicodedata.normalize("NFD", kana)[0]
        marked = {mark: unicodedata.normalize("NFC", plain + mark) for mark in (_VOICED, _HALF_VOICED)}
        rules |= {kana + mark: new for mark, new in marked.items() if len(new) == 1 and kana == plain}
        rules |= {kana + repeat: kana + plain for repeat in "ゝヽ"}
        rules |= {kana + repeat: kana + marked[_VOICED][0] for repeat in "ゞヾ"}
    return rules


def _long_vowels() -> dict[str, str]:
    vowels = _LONG_O | {old: new + "ょ" for old, new in _LONG_YO.items()}
    return {old + last: new + "う" for old, new in vowels.items() for last in "うふ"}


def pair_arrays(rules: dict[str, str]) -> Arrays:
    pairs = sorted(rules)
    keys = np.array([ord(first) << PAIR_BITS | ord(second) for first, second in map(tuple, pairs)], np.int64)
    rewritten = _points("".join(rules[pair].ljust(LONGEST_REWRITE, "\0") for pair in pairs))
    return {"pairs": keys, "rewritten": rewritten.reshape(-1, LONGEST_REWRITE)}


def converter(name: str) -> Callable[[str], str]:
    """One of OpenCC's own conversions. By its bare name, a file so named in the current folder would win."""
    import opencc

    return opencc.OpenCC(str(next(Path(opencc.__file__).parent.rglob(f"{name}.json")))).convert


def _ideograph_forms() -> dict[str, str]:
    ideographs, simplified = list(map(chr, chain(RARE_IDEOGRAPHS, IDEOGRAPHS))), converter("t2s")
    # One a line, so that no phrase applies.
    lines = typed = "\n".join(ideographs)
    for conversion in _TO_TRADITIONAL:
        lines = converter(conversion)(lines)
    forms = {old: new for old, new in zip(ideographs, simplified(lines).split("\n"), strict=True) if old != new}
    # Japan's old form may be none that China knows: `並` becomes `竝`, which must still meet `并`.
    for old, new in zip(ideographs, simplified(typed).split("\n"), strict=True):
        if old != new and (end := _last(forms, old)) != _last(forms, new):
            forms[end] = new
    return {old: _last(forms, old) for old in forms}


def _last(forms: dict[str, str], character: str) -> str:
    """Where conversions lead in the end. One language's simple form is another's old one, so they may circle."""
    passed = []
    while character not in passed:
        passed.append(character)
        character = forms.get(character, character)
    return min(passed[passed.index(character) :])


def _kana_forms() -> dict[str, str]:
    large = {kana: SMALL.get(kana, kana) for kana in HIRAGANA + "ゝゞ"}
    forms = {kana: PRE_WAR.get(new, new) for kana, new in large.items()}
    return forms | {chr(ord(kana) + TO_KATAKANA): new for kana, new in forms.items()}


def _points(characters: Iterable[str]) -> np.ndarray:
    return np.array(list(map(ord, characters)), np.int32)
