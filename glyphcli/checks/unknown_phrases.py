"""Phrases that are so frequent in new text that training would have shown them, had they been in use."""

from collections import Counter

from glyphcli.checks.boilerplate import grown
from glyphcli.models.base import Model
from glyphcli.spelling.forms import Forms
from glyphcli.text.ngrams import NgramTrie
from glyphcli.text.normalising import code_points

_SEED_LENGTHS, _READ_CHARACTERS = (2, 3), 2_000
# A phrase must be in so many rows, and in so large a share that so many training rows should have had it.
# Thousands are tried, and a large model lacks even some that it saw a few times.
_FEWEST_ROWS, _EXPECTED_ROWS = 10, 15


def unknown_phrases(model: Model, texts: list[str], most: int) -> list[tuple[str, int]]:
    """Each with the number of rows that have it; the commonest first."""
    artifact = model.artifact
    heads = [text[:_READ_CHARACTERS] for text in dict.fromkeys(texts)]
    heads = code_points(heads, model.settings["normalize"], lower=True).strings()
    counts: Counter[str] = Counter()
    for text in heads:
        counts.update({text[at : at + size]: 1 for size in _SEED_LENGTHS for at in range(len(text) - size + 1)})
    least = max(_FEWEST_ROWS, _EXPECTED_ROWS * len(heads) / artifact.meta["origin"]["training_rows"])
    seeds = [seed for seed, count in counts.most_common() if count >= least and seed.isalpha()]
    trie, phrases = NgramTrie.unpack(artifact.arrays["ngrams.key_steps"]), dict[str, int]()
    forms = Forms.stored_in(artifact) if model.reads else None

    def folded(strings: list[str]) -> list[str]:
        return forms.fold(code_points(strings)).strings() if forms else strings

    for seed, plain in zip(seeds, folded(seeds), strict=True):
        if (
            len(phrases) < most
            and not trie.has(plain[: max(_SEED_LENGTHS)])
            and not any(seed in each for each in phrases)
        ):
            holders = [text for text in heads if seed in text]
            if plain in folded(holders[:1])[0]:  # a seed that was cut from a pair of kana folds otherwise
                phrase = grown(seed, holders).strip()
                phrases[phrase] = sum(phrase in text for text in holders)
    return sorted(phrases.items(), key=lambda pair: -pair[1])
