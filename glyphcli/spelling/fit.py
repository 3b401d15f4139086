"""Fitting the speller to a training text: its trigrams, and what it needs of each table."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from glyphcli.artifacts import Arrays, Part, nested
from glyphcli.glyphs.charsets import COMMONEST, daily_characters
from glyphcli.glyphs.parts import built_in_parts
from glyphcli.spelling import hangul
from glyphcli.spelling.channel import SOUND, Channel
from glyphcli.spelling.form_tables import SMALL, form_tables, kana_pairs, pair_arrays
from glyphcli.spelling.forms import LONGEST_REWRITE, PAIR_BITS
from glyphcli.spelling.joins import SIDES
from glyphcli.spelling.kinship import fit_kin
from glyphcli.spelling.likeness import LikenessRule
from glyphcli.spelling.speller import Speller
from glyphcli.spelling.thresholds import clean_samples, raised
from glyphcli.spelling.trigrams import ORDER, Trigrams, count_trigrams, smoothed_counts
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.ragged import Ragged
from glyphcli.text.scripts import IDEOGRAPHS, SYLLABLES, TO_KATAKANA

# Spaces part words where they are this share of the text.
_SPACED = 0.05
# New characters come as often as those that were seen once, and these few more. They are any of so many.
_USUAL_SINGLES, _UNSEEN_CHARACTERS = 10, 10_000
# Without sound-alikes, as in Japanese, a wrong character is likelier to be a look-alike.
_LONE_LOOKALIKE_COST, _LONE_UNLIKENESS_COST = 0.8, 12.5


def fit_speller(texts: Ragged, glyphs: Arrays, form: str, seed: int, more: Ragged | None = None) -> Speller:
    """`texts` are normalised to `form`, and have no invisible characters.

    `more` of them feed the trigrams, but are not trusted to show how much evidence clean text gives by chance.
    """
    language = texts if more is None else texts.followed_by(more)
    trie, counts = count_trigrams(language)
    shorter, occurrences = trie.without_first(), np.bincount(language.values, minlength=CODE_POINTS)
    unseen_count = (np.count_nonzero(occurrences == 1) + _USUAL_SINGLES) / _UNSEEN_CHARACTERS
    spaced = occurrences[ord(" ")] > _SPACED * len(language.values)
    channel, rule = Channel(unseen_count=float(unseen_count), spaced=bool(spaced)), LikenessRule()
    smoothed, kin = smoothed_counts(trie, shorter, counts), fit_kin(occurrences)
    if SOUND not in kin.kinds:
        channel = channel._replace(lookalike_cost=_LONE_LOOKALIKE_COST, unlikeness_cost=_LONE_UNLIKENESS_COST)
    arrays = {"key_steps": trie.packed(), "counts": smoothed[0], "totals": smoothed[1]}
    stored = {"forms": form_tables(), "kin": kin._asdict(), "tiers": _tiers()}
    for name, table in (stored | {"joins": _pairs(occurrences, form) | _parts(occurrences)}).items():
        arrays |= nested(name, table)
    numbers = {"channel": channel._asdict(), "likeness": asdict(rule)}

    speller, found = Speller(Part(numbers, arrays), glyphs, trie), []
    for left_out, passages in clean_samples(texts, channel.passage, seed):
        rest = smoothed_counts(trie, shorter, counts - trie.occurrences(left_out, ORDER))
        tables = speller.tables_for(passages.values)._replace(model=Trigrams.of(trie, *rest, channel))
        found.append(speller.find(passages, tables))
    speller.channel = raised(channel, found, len(texts.values) / len(texts))
    return speller


def _tiers() -> Arrays:
    """Any other character is rare."""
    points = daily_characters()
    return {"points": points.astype(np.int32), "tiers": 1 + np.isin(points, COMMONEST).astype(np.int8)}


def _pairs(occurrences: np.ndarray, form: str) -> Arrays:
    def each() -> Iterator[tuple[np.ndarray, ...]]:
        yield tuple(pair_arrays(kana_pairs()).values())
        for before, letter, syllables in hangul.loose_letters(form) if occurrences[SYLLABLES].any() else ():
            yield (
                before.astype(np.int64) << PAIR_BITS | letter,
                np.pad(syllables[:, None], ((0, 0), (0, LONGEST_REWRITE - 1))),
            )

    pairs, rewritten = map(np.concatenate, zip(*each(), strict=True))
    keys, order = np.unique(pairs, return_index=True)
    return {"pairs": keys, "rewritten": rewritten[order].astype(np.int32)}


def _parts(occurrences: np.ndarray) -> Arrays:
    """Those of the training alphabet, by part. Kana are split only side by side, and the small ones never."""
    table = built_in_parts()
    wholes, small = table["wholes"], [ord(kana) + shift for kana in SMALL for shift in (0, TO_KATAKANA)]
    may_split = (wholes >= IDEOGRAPHS.start) | ((table["sides"] < 2) & ~np.isin(wholes, small))
    rows = np.flatnonzero((occurrences[wholes] > 0) & may_split)
    keys = table["parts"][rows].astype(np.int32) * SIDES + table["sides"][rows]
    order = np.argsort(keys, kind="stable")
    return {"part_keys": keys[order]} | {name: table[name][rows[order]] for name in ("wholes", "surprisals")}
