"""Fitting the speller to a training text: its trigrams, its tables, and how much clean text gains by chance."""

import math
from dataclasses import asdict

import numpy as np

from glyphcli.artifacts import Arrays, Part, nested
from glyphcli.glyphs.parts import built_in_parts
from glyphcli.spelling import hangul
from glyphcli.spelling.channel import Channel
from glyphcli.spelling.form_tables import form_tables, kana_pairs, pair_arrays
from glyphcli.spelling.forms import LONGEST_REWRITE, PAIR_BITS
from glyphcli.spelling.joins import SIDES
from glyphcli.spelling.kinship import fit_kin
from glyphcli.spelling.likeness import LikenessRule
from glyphcli.spelling.rivals import RivalFinder
from glyphcli.spelling.speller import Speller
from glyphcli.spelling.trigrams import Trigrams, smoothed_counts
from glyphcli.text.ngrams import NgramTrie
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.ragged import Ragged

_ORDER = 3
# Clean passages are read by trigrams that did not count their rows: a fifth at a time, up to so many in all.
_FOLDS, _CLEAN_PASSAGES, _CLEAN_CHARACTERS = 5, 4_000, 100_000
# The shares of clean rows in which one kind of step may earn its fee, and reach its proof.
_FEE_SHARE, _PROOF_SHARE = 0.03, 0.0005
# Gains by chance fall off exponentially. The rate is fitted to so many of the highest, as if some more had shown
# the usual one, and with outliers clipped: those are rows that really are disguised.
_TAIL, _USUAL_TAIL, _USUAL_SPREAD, _OUTLIER = 30, 3, 1.5, 8.0
# However many training rows are disguised, this much is proof.
_HIGHEST_FEE, _HIGHEST_PROOF = 8.0, 24.0
# Spaces part words where they are this share of the text.
_SPACED = 0.05


def fit_speller(texts: Ragged, glyphs: Arrays, form: str, seed: int, channel: Channel = Channel(), rule=LikenessRule()) -> Part:  # noqa: B008
    """`texts` are normalised to `form`, and have no invisible characters."""
    trie, by_length = NgramTrie.count(texts, _ORDER)
    counts, shorter = np.concatenate(by_length), trie.without_first()
    occurrences = np.bincount(texts.values, minlength=CODE_POINTS)
    channel = channel._replace(spaced=bool(occurrences[ord(" ")] > _SPACED * len(texts.values)))
    smoothed = smoothed_counts(trie, shorter, counts)
    kin = fit_kin(occurrences, form_tables(), built_in_parts())
    # The training alphabet's rivals take too long to find again in every process.
    finder = RivalFinder(trie.alphabet, Trigrams.of(trie, *smoothed, channel), kin, glyphs, rule, channel)
    arrays = {"key_steps": trie.packed(), "counts": smoothed[0], "totals": smoothed[1]}
    arrays |= nested("kin", kin._asdict()) | nested("rivals", finder(trie.alphabet)._asdict())
    arrays |= nested("joins", _joins(occurrences, form)) | nested("forms", form_tables())
    numbers = {"channel": channel._asdict(), "likeness": asdict(rule)}

    speller, gains = Speller(Part(numbers, arrays), glyphs), []
    for held_out, read in _folds(texts, channel.passage, seed):
        rest = smoothed_counts(trie, shorter, counts - trie.occurrences(held_out, _ORDER))
        speller.model = Trigrams.of(trie, *rest, channel)
        gains.append(speller.find(read).gains)
    passages_a_row = min(max(len(texts.values) / len(texts) / channel.passage * 2, 1), 4)
    return Part(numbers | {"channel": _raised(channel, np.concatenate(gains), passages_a_row)._asdict()}, arrays)


def _joins(occurrences: np.ndarray, form: str) -> Arrays:
    table, known = built_in_parts(), pair_arrays(kana_pairs())
    pairs, rewritten = [known["pairs"]], [known["rewritten"]]
    if occurrences[hangul.SYLLABLES].any():
        for before, letter, syllables in hangul.loose_letters(form):
            pairs.append(np.asarray(before, np.int64) << PAIR_BITS | letter)
            rewritten.append(np.pad(syllables[:, None], ((0, 0), (0, LONGEST_REWRITE - 1))).astype(np.int32))
    keys, by_pair = np.unique(np.concatenate(pairs), return_index=True)
    rows = np.flatnonzero(occurrences[table["wholes"]])
    part_keys = table["parts"][rows].astype(np.int32) * SIDES + table["sides"][rows]
    by_part = np.argsort(part_keys, kind="stable")
    arrays = {"pairs": keys, "rewritten": np.concatenate(rewritten)[by_pair], "part_keys": part_keys[by_part]}
    return arrays | {name: table[name][rows[by_part]] for name in ("wholes", "surprisals")}


def _folds(texts: Ragged, passage: int, seed: int) -> list[tuple[Ragged, Ragged]]:
    """Rows to leave out, and passages of them to read."""
    generator = np.random.default_rng(seed)
    wanted = min(_CLEAN_PASSAGES, _CLEAN_CHARACTERS // min(len(texts.values) // len(texts) + 1, passage))
    folds = []
    for rows in np.array_split(generator.permutation(len(texts)), _FOLDS):
        if wanted > 0:
            held_out = texts.take(rows[:wanted])
            cut = held_out.windows(passage)[0]
            folds.append((held_out, cut.take(generator.permutation(len(cut))[:wanted])))
            wanted -= len(folds[-1][1])
    return folds


def _raised(channel: Channel, gains: np.ndarray, passages_a_row: float) -> Channel:
    fees, proofs = [], []
    for own, fee, proof in zip(-np.sort(-gains, axis=0).T, channel.fees, channel.proofs, strict=True):
        base = max(float(own[min(_TAIL, len(own) // 10)]), fee)
        excess = (own[own > base] - base).clip(0, _OUTLIER)
        spread = float(excess.sum() + _USUAL_TAIL * _USUAL_SPREAD) / (len(excess) + _USUAL_TAIL)
        reached = base + spread * math.log((len(excess) + 1) / len(own) * passages_a_row / _PROOF_SHARE)
        fees.append(min(max(float(own[int(_FEE_SHARE * len(own))]), fee), max(_HIGHEST_FEE, fee)))
        proofs.append(min(max(reached, proof), _HIGHEST_PROOF))
    return channel._replace(fees=tuple(fees), proofs=tuple(proofs))
