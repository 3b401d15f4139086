"""Hangul syllables by their letters. Unicode numbers them by initial, vowel and final, in these orders."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from glyphcli.text.scripts import SYLLABLES

_INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
_VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
_FINALS = " ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"
_TENSED = dict(zip("ㄱㄷㅂㅅㅈ", "ㄲㄸㅃㅆㅉ", strict=True))
_ASPIRATED = dict(zip("ㄱㄷㅂㅈ", "ㅋㅌㅍㅊ", strict=True))
_GLIDED = dict(zip("ㅏㅐㅓㅔㅗㅜㅡ", "ㅑㅒㅕㅖㅛㅠㅢ", strict=True))
# Letters that are typed as two: the first, the second, and both.
_TWO_VOWELS = "ㅗㅏㅘ ㅗㅐㅙ ㅗㅣㅚ ㅜㅓㅝ ㅜㅔㅞ ㅜㅣㅟ ㅡㅣㅢ"
_TWO_FINALS = "ㄱㄱㄲ ㄱㅅㄳ ㄴㅈㄵ ㄴㅎㄶ ㄹㄱㄺ ㄹㅁㄻ ㄹㅂㄼ ㄹㅅㄽ ㄹㅌㄾ ㄹㅍㄿ ㄹㅎㅀ ㅂㅅㅄ ㅅㅅㅆ"
# What each change of sound costs, in nats. A final is one of many that might have been added.
_TENSED_COST, _ASPIRATED_COST, _GLIDED_COST, _FINAL_COST = 1.5, 4.0, 4.0, 3.5
_MOST_COST = 7.5

_GRID = np.array(SYLLABLES).reshape(len(_INITIALS), len(_VOWELS), len(_FINALS))


def letters_of(syllable: str) -> str:
    initial, vowel, final = np.unravel_index(ord(syllable) - SYLLABLES.start, _GRID.shape)
    return _INITIALS[initial] + _VOWELS[vowel] + _FINALS[final].strip()


def plainer_sounds() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Syllables as typed, those that they may be a harder or longer sound of, and the log-odds."""
    initials = _changes(_INITIALS, (_TENSED, _TENSED_COST), (_ASPIRATED, _ASPIRATED_COST))
    vowels = _changes(_VOWELS, (_GLIDED, _GLIDED_COST))
    finals = _changes(_FINALS, *(({" ": final}, _FINAL_COST) for final in _FINALS[1:]))
    typed, meant, costs = (np.ix_(*sides) for sides in zip(initials, vowels, finals, strict=True))
    cost = sum(costs)
    kept = (cost > 0) & (cost <= _MOST_COST)
    return _GRID[typed][kept], _GRID[meant][kept], -cost[kept]  # type: ignore[index]


def _changes(letters: str, *rules: tuple[dict[str, str], float]) -> tuple[tuple[float, ...], ...]:
    """The numbers of the typed letters and of the meant ones, and the costs. Any letter may stay as it is."""
    rows = [(number, number, 0.0) for number in range(len(letters))]
    rows += [
        (letters.index(typed), letters.index(meant), cost) for rule, cost in rules for meant, typed in rule.items()
    ]
    return tuple(zip(*rows, strict=True))


def loose_letters(form: str) -> Iterator[tuple[np.ndarray, int, np.ndarray]]:
    """What has been typed so far, a letter that may follow, and the syllables that they make."""

    def typed(letter: str) -> int:
        return ord(unicodedata.normalize("NFKC", letter) if form == "nfkc" else letter)

    initials = np.array(list(map(typed, _INITIALS)))
    for number, vowel in enumerate(_VOWELS):
        yield initials, typed(vowel), _GRID[:, number, 0]
    for number, final in enumerate(_FINALS[1:], start=1):
        yield _GRID[:, :, 0].ravel(), typed(final), _GRID[:, :, number].ravel()
    for first, second, both in map(tuple, _TWO_VOWELS.split()):
        yield _GRID[:, _VOWELS.index(first), 0], typed(second), _GRID[:, _VOWELS.index(both), 0]
    for first, second, both in map(tuple, _TWO_FINALS.split()):
        yield _GRID[:, :, _FINALS.index(first)].ravel(), typed(second), _GRID[:, :, _FINALS.index(both)].ravel()
