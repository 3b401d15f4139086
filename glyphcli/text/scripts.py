"""Where Unicode keeps the scripts of Japanese, Chinese and Korean, and the characters that do not show."""

import re

KANA_LETTERS = range(0x3041, 0x30FB)
HIRAGANA, TO_KATAKANA = "".join(map(chr, range(0x3041, 0x3097))), 0x60
IDEOGRAPHS, RARE_IDEOGRAPHS = range(0x4E00, 0xA000), range(0x3400, 0x4DC0)
SYLLABLES = range(0xAC00, 0xD7A4)
# Unicode's Default_Ignorable_Code_Point, as first and last, without the unassigned end of plane 14.
INVISIBLE = (
    *((0xAD, 0xAD), (0x34F, 0x34F), (0x61C, 0x61C), (0x115F, 0x1160), (0x17B4, 0x17B5), (0x180B, 0x180F)),
    *((0x200B, 0x200F), (0x202A, 0x202E), (0x2060, 0x206F), (0x3164, 0x3164), (0xFE00, 0xFE0F), (0xFEFF, 0xFEFF)),
    *((0xFFA0, 0xFFA0), (0xFFF0, 0xFFF8), (0x1BCA0, 0x1BCA3), (0x1D173, 0x1D17A), (0xE0000, 0xE01EF)),
)
# None for a text that is blank, or only looks so.
first_shown = re.compile(r"[^\s" + "".join(f"{chr(first)}-{chr(last)}" for first, last in INVISIBLE) + "]").search
