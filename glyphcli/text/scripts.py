"""Where Unicode keeps the scripts of Japanese, Chinese and Korean."""

KANA_LETTERS = range(0x3041, 0x30FB)
HIRAGANA, TO_KATAKANA = "".join(map(chr, range(0x3041, 0x3097))), 0x60
IDEOGRAPHS, RARE_IDEOGRAPHS = range(0x4E00, 0xA000), range(0x3400, 0x4DC0)
SYLLABLES = range(0xAC00, 0xD7A4)
