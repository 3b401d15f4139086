"""Making the table of kin for an alphabet: characters that share an equal form, a part or a sound."""

from collections.abc import Iterator
from itertools import permutations, product
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.glyphs.parts import NAT
from glyphcli.spelling import hangul
from glyphcli.spelling.channel import FORM, LOOKALIKE, PART, SOUND
from glyphcli.spelling.form_tables import HIRAGANA, PRE_WAR, SMALL, TO_KATAKANA
from glyphcli.spelling.rivals import Kin
from glyphcli.text.normalising import CODE_POINTS

# What each kind of swap costs before the choice of the character, in nats.
_FORM_COST, _PART_COST, _PINYIN_COST = 1.5, 2.5, 1.5
_SCRIPT_COST, _SIZE_COST, _PRE_WAR_COST, _VOICING_COST = 1.2, 3.0, 3.5, 2.0
_RARE_IDEOGRAPHS = range(0x3400, 0x4DC0)
# A character stands for its own part as often as for this many others that have that part.
_BARE_PART = 3.0
# A part that is less sure than this, or that more characters have, says too little.
_LEAST_PART_CHANCE, _COMMONEST_PART = 0.1, 100
# Among homophones, a typist picks by this power of how common they are, and an unseen one as if seen so often.
_PICK_POWER, _UNSEEN_PICKS = 0.4, 0.1
# Pinyin counts where there are this many ideographs to each kana or Hangul syllable.
_CHINESE = 10
_IDEOGRAPHS, _KANA = range(0x4E00, 0xA000), range(0x3041, 0x30FB)


class _Keyed(NamedTuple):
    points: np.ndarray
    keys: np.ndarray
    log_odds: np.ndarray | float


def fit_kin(counts: np.ndarray, forms: Arrays, parts: Arrays) -> Kin:
    """`counts` says how often the training text has each code point."""
    typed_lists, meant_lists = [], []
    for kind, typed, meant in _relations(counts, forms, parts):
        is_meant = counts[meant.points] > 0
        meant_lists.append(_listed(meant, is_meant, kind))
        typed_lists.append(_listed(typed, np.isin(typed.keys, meant.keys[is_meant]), kind))
    typed_points, typed_keys, typed_log_odds = map(np.concatenate, zip(*typed_lists, strict=True))
    meant_points, meant_keys, meant_log_odds = map(np.concatenate, zip(*meant_lists, strict=True))
    by_point, by_key = np.argsort(typed_points, kind="stable"), np.argsort(meant_keys, kind="stable")
    typed_side = (each[by_point] for each in (typed_points, typed_keys, typed_log_odds))
    meant_side = (each[by_key] for each in (meant_keys, meant_points, meant_log_odds))
    return Kin(*typed_side, *meant_side, (meant_keys[by_key] // CODE_POINTS).astype(np.int8))  # type: ignore[call-arg]


def _listed(keyed: _Keyed, kept: np.ndarray, kind: int) -> tuple[np.ndarray, ...]:
    """Each kind has keys of its own. Odds are rounded, so that they compress."""
    log_odds = (np.broadcast_to(keyed.log_odds, len(kept))[kept] * NAT).round() / NAT
    keys = keyed.keys[kept].astype(np.int32) + kind * CODE_POINTS
    return keyed.points[kept].astype(np.int32), keys, log_odds.astype(np.float16)


def _relations(counts: np.ndarray, forms: Arrays, parts: Arrays) -> Iterator[tuple[int, _Keyed, _Keyed]]:
    """A kind, its typed characters and its meant ones."""
    old = forms["points"] >= _RARE_IDEOGRAPHS.start
    folded = np.unique(forms["folded"][old])
    points, keys = np.append(forms["points"][old], folded), np.append(forms["folded"][old], folded)
    yield FORM, _Keyed(points, keys, -_FORM_COST), _Keyed(points, keys, 0.0)
    yield FORM, *_one_way(*_kana_swaps())
    yield PART, *_by_part(parts)
    if is_chinese(counts):
        yield SOUND, *_by_pinyin(counts)
    if counts[hangul.SYLLABLES].any():
        yield SOUND, *_one_way(*hangul.plainer_sounds())
    yield LOOKALIKE, *_one_way(*_voicings())


def is_chinese(counts: np.ndarray) -> bool:
    ideographs, *phonetic = (counts[each.start : each.stop].sum() for each in (_IDEOGRAPHS, _KANA, hangul.SYLLABLES))
    return ideographs > _CHINESE * sum(phonetic)


def _one_way(typed: np.ndarray, meant: np.ndarray, log_odds: np.ndarray) -> tuple[_Keyed, _Keyed]:
    keys = np.unique(meant)
    return _Keyed(typed, meant, log_odds), _Keyed(keys, keys, 0.0)


def _kana_swaps() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    swaps = [(kana, kana, 0.0) for kana in HIRAGANA] + [(old, new, _PRE_WAR_COST) for old, new in PRE_WAR.items()]
    swaps += [(*pair, _SIZE_COST) for sizes in SMALL.items() for pair in (sizes, sizes[::-1])]
    return _in_both_scripts(swaps, _SCRIPT_COST)


def _voicings() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Kana that differ only in their marks."""
    pairs = permutations(HIRAGANA, 2)
    return _in_both_scripts([(*pair, _VOICING_COST) for pair in pairs if len({normalize("NFD", each)[0] for each in pair}) == 1], 20)


def _in_both_scripts(swaps: list[tuple[str, str, float]], crossing: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = [
        (ord(typed) + shift, ord(meant) + other, -cost - crossing * (shift != other))
        for typed, meant, cost in swaps
        for shift, other in product((0, TO_KATAKANA), repeat=2)
    ]
    typed, meant, log_odds = map(np.array, zip(*rows, strict=True))
    return typed, meant, log_odds


def _by_part(table: Arrays) -> tuple[_Keyed, _Keyed]:
    chances = np.exp(table["surprisals"] / -NAT)
    sure = (chances >= _LEAST_PART_CHANCE) & (np.minimum(table["wholes"], table["parts"]) >= _RARE_IDEOGRAPHS.start)
    bare = np.unique(table["parts"][sure])
    points, keys = np.append(table["wholes"][sure], bare), np.append(table["parts"][sure], bare)
    weights = np.append(chances[sure], np.full(len(bare), _BARE_PART))
    sharers = np.bincount(keys, weights)[keys]
    points, keys, weights, sharers = (each[sharers <= _COMMONEST_PART] for each in (points, keys, weights, sharers))
    return _Keyed(points, keys, np.log(weights / sharers)), _Keyed(points, keys, np.log(weights.clip(0, 1)) - _PART_COST)


def _by_pinyin(counts: np.ndarray) -> tuple[_Keyed, _Keyed]:
    """By each ideograph's usual reading, without its tone."""
    from pypinyin.contrib.tone_convert import to_normal
    from pypinyin.pinyin_dict import pinyin_dict

    points = np.array([point for point in _IDEOGRAPHS if point in pinyin_dict])
    toned, keys = np.unique([pinyin_dict[point].partition(",")[0] for point in points.tolist()], return_inverse=True)
    keys = np.unique([to_normal(each) for each in toned.tolist()], return_inverse=True)[1][keys]
    picks = (counts[points] + _UNSEEN_PICKS) ** _PICK_POWER
    log_odds = np.log(picks / np.bincount(keys, picks)[keys]) - _PINYIN_COST
    return _Keyed(points, keys, log_odds), _Keyed(points, keys, 0.0)
