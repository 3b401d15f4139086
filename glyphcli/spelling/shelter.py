"""Which characters stand where a disguise is unlikely: in numbers, words and codes, and as real punctuation."""

import numpy as np

from glyphcli.compiled import inner_kernel
from glyphcli.spelling.characters import DIGIT, LATIN, STRETCH

# A loose shelter fails a character that the passage also has in the open, as a filler is: `a.b.c` and `あ.い.う`.
OPEN, LOOSE, FIRM = range(3)
_ASCII = 0x80
# As normalising leaves them. After the last letter, they are laughter or tears.
_FIRST_JAMO, _LAST_JAMO = 0x1100, 0x11FF


@inner_kernel
def is_mark(role: int) -> bool:
    """A space, punctuation or a symbol."""
    return DIGIT < role < STRETCH


@inner_kernel
def find_shelters(text: np.ndarray, roles: np.ndarray, shelters: np.ndarray) -> None:
    before = -1
    for place in range(len(text)):
        shelters[place] = OPEN
        if not (is_mark(roles[place]) or _FIRST_JAMO <= text[place] <= _LAST_JAMO):
            _shelter_gap(before, place, roles, shelters)
            before = place
    for place in range(before + 1, len(text)):
        shelters[place] = LOOSE
    place = 0
    while place < len(text):
        place = _shelter_code(text, place, roles, shelters) if _is_alphanumeric(text, place, roles) else place + 1


@inner_kernel
def _shelter_gap(before: int, after: int, roles: np.ndarray, shelters: np.ndarray) -> None:
    """Fillers stand between letters. Between digits, marks part numbers: `1、2`, `4 × 5`."""
    if before < 0 or roles[before] == roles[after] == DIGIT:
        for place in range(before + 1, after):
            shelters[place] = FIRM if before >= 0 and after - before > 2 else LOOSE


@inner_kernel
def _shelter_code(text: np.ndarray, start: int, roles: np.ndarray, shelters: np.ndarray) -> int:
    """From `start` to the last letter or digit before the ASCII ends. Returns the place after it."""
    end, has_word, place = start + 1, False, start + 1
    while place < len(text) and text[place] < _ASCII:
        if _is_alphanumeric(text, place, roles):
            end, has_word = place + 1, has_word or end == place
        place += 1
    is_decimal = end - start == 3 and roles[start] == roles[end - 1] == DIGIT
    for place in range(start, end if end - start > 1 else start):
        is_firm = (has_word or is_decimal) and roles[place] != LATIN
        shelters[place] = FIRM if is_firm else max(shelters[place], LOOSE)
    return end


@inner_kernel
def _is_alphanumeric(text: np.ndarray, place: int, roles: np.ndarray) -> bool:
    return text[place] < _ASCII and (roles[place] == LATIN or roles[place] == DIGIT)


@inner_kernel
def is_crowded(text: np.ndarray, place: int, roles: np.ndarray) -> bool:
    """Whether this mark stands beside another kind of mark, as in a kaomoji, or as a comma does among fillers."""
    before = place > 0 and is_mark(roles[place - 1]) and text[place - 1] != text[place]
    after = place + 1 < len(text) and is_mark(roles[place + 1]) and text[place + 1] != text[place]
    return is_mark(roles[place]) and (before or after)
