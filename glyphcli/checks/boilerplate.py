"""Strings that many rows of one label share, and almost no other row.

A topic's own words do that too, so a string counts only if it is long, has a bracket or symbol in
it, or always opens or closes its text.
"""

import unicodedata
from collections import Counter, defaultdict

from glyphcli.corpus.corpus import Corpus
from glyphcli.text.ragged import sample_rows

_SEED_LENGTH, _LONG, _LONGEST = 4, 14, 60
# Boilerplate stands near a text's ends.
_END_CHARACTERS, _SAMPLE_CHARACTERS = 150, 2_000_000
_LEAST_SHARE, _LEAST_ROWS, _PURITY = 0.1, 5, 0.97


def find_boilerplate(corpus: Corpus) -> list[tuple[str, str, float]]:
    """Each string, its label, and the share of that label's rows that have it; the commonest first."""
    excess = sum(map(len, map(_ends, corpus.texts))) / _SAMPLE_CHARACTERS
    sample = corpus.take(sample_rows(len(corpus), excess))
    texts: dict[str, list[str]] = defaultdict(list)
    seeds: dict[str, Counter[str]] = defaultdict(Counter)
    everywhere: Counter[str] = Counter()
    for text, labels in zip(map(_ends, sample.texts), sample.labels, strict=True):
        found = list({text[start : start + _SEED_LENGTH]: None for start in range(len(text) - _SEED_LENGTH + 1)})
        everywhere.update(found)
        for label in labels:
            texts[label].append(text)
            seeds[label].update(found)

    findings = []
    for label, counts in seeds.items():
        strings: list[str] = []
        for seed, count in counts.most_common(300):
            telling = count >= max(_LEAST_ROWS, _LEAST_SHARE * len(texts[label]), _PURITY * everywhere[seed])
            if telling and not any(seed in earlier for earlier in strings):
                holders = [text for text in texts[label] if seed in text]
                strings.append(string := grown(seed, holders))
                if _is_formulaic(string, holders):
                    findings.append((string.strip(), label, count / len(texts[label])))
    return sorted(findings, key=lambda finding: -finding[2])


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END_CHARACTERS else f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"


def grown(string: str, holders: list[str]) -> str:
    """Extend `string` both ways while nearly all of its texts agree."""
    for leftwards in (True, False):
        while len(string) < _LONGEST:
            sides = (text.partition(string) for text in holders if string in text)
            character, count = Counter(
                before[-1:] if leftwards else after[:1] for before, _, after in sides
            ).most_common(1)[0]
            if not character or count < 0.8 * len(holders):
                break
            string = character + string if leftwards else string + character
    return string


def _is_formulaic(string: str, holders: list[str]) -> bool:
    marked = any(unicodedata.category(character) in ("Ps", "Pe", "So", "Sm") for character in string)
    at_an_end = sum(text.startswith(string) or text.endswith(string) for text in holders)
    return len(string) >= _LONG or marked or at_an_end >= 0.95 * len(holders)
