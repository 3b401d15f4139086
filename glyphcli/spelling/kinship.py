"""Making the table of kin for an alphabet: characters that share an equal form, a part or a sound."""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import groupby, permutations, product
from pathlib import Path
from runpy import run_path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from glyphcli.glyphs.charsets import first_levels, is_chinese, standard_for
from glyphcli.glyphs.parts import NAT, built_in_parts
from glyphcli.spelling import hangul
from glyphcli.spelling.channel import FORM, KANA, LOOKALIKE, PART, SOUND
from glyphcli.spelling.form_tables import PRE_WAR, SMALL, form_tables
from glyphcli.spelling.rivals import Kin
from glyphcli.text.normalising import CODE_POINTS
from glyphcli.text.scripts import HIRAGANA, IDEOGRAPHS, RARE_IDEOGRAPHS, SYLLABLES, TO_KATAKANA

# These were chosen on disguised validation rows. What a swap of ideographs costs before the choice of the
# character, in nats; and a kana in the other script, in the other size, as before the war, and with another mark.
_FORM_COST, _PART_COST, _PINYIN_COST = 0.5, 2.5, 1.5
_SCRIPT_COST, _SIZE_COST, _PRE_WAR_COST, _VOICING_COST = 1.2, 3.0, 3.5, 2.0
# What a form costs more if the language has it in its own right, as Japanese has `周` beside `週`.
_OWN_RIGHT_COST = 6.0
# A part is typed on its own as often as this many other characters that have it.
_BARE_PART = 3.0
# A part that is less sure than this, or that more characters have, says too little.
_LEAST_PART_CHANCE, _COMMONEST_PART = 0.1, 100
# Among homophones, a typist picks by this power of how common they are, and an unseen one as if seen so often.
_PICK_POWER, _UNSEEN_PICKS = 0.4, 0.1
# A smaller share of Hangul is only quoted.
_KOREAN = 0.01
_WITHOUT_TONES = dict.fromkeys(map(ord, "\u0304\u0301\u030c\u0300"))


class _Keyed(NamedTuple):
    points: np.ndarray
    keys: np.ndarray
    log_odds: np.ndarray | float


# The typed characters and the meant ones.
_Relation = tuple[_Keyed, _Keyed]


def fit_kin(counts: np.ndarray) -> Kin:
    """`counts` says how often the training text has each code point."""
    typed_lists, meant_lists = [], []
    for kind, (typed, meant) in _relations(counts):
        is_meant = counts[meant.points] > 0
        meant_lists.append(_listed(meant, is_meant, kind))
        typed_lists.append(_listed(typed, np.isin(typed.keys, meant.keys[is_meant]), kind))
    typed_points, typed_keys, typed_odds = map(np.concatenate, zip(*typed_lists, strict=True))
    points, keys, odds = map(np.concatenate, zip(*meant_lists, strict=True))
    by_point, by_key = np.argsort(typed_points, kind="stable"), np.argsort(keys, kind="stable")
    kinds = (keys[by_key] // CODE_POINTS).astype(np.int8)
    typed_side = typed_points[by_point], typed_keys[by_point], typed_odds[by_point]
    return Kin(*typed_side, keys[by_key], points[by_key], odds[by_key], kinds)


def _listed(keyed: _Keyed, kept: np.ndarray, kind: int) -> tuple[np.ndarray, ...]:
    """Each kind has keys of its own. Odds are rounded, so that they compress."""
    log_odds = (np.broadcast_to(keyed.log_odds, len(kept))[kept] * NAT).round() / NAT
    keys = keyed.keys[kept].astype(np.int32) + kind * CODE_POINTS
    return keyed.points[kept].astype(np.int32), keys, log_odds.astype(np.float16)


def _relations(counts: np.ndarray) -> Iterator[tuple[int, _Relation]]:
    yield from ((FORM, _by_form(counts)), (KANA, _by_kana()), (LOOKALIKE, _by_voicing()), (PART, _by_part()))
    if is_chinese(counts):
        yield SOUND, _by_pinyin(counts)
    if counts[SYLLABLES].sum() > _KOREAN * counts.sum():
        yield SOUND, _one_way(*hangul.plainer_sounds())


def _one_way(typed: np.ndarray, meant: np.ndarray, log_odds: np.ndarray) -> _Relation:
    keys = np.unique(meant)
    return _Keyed(typed, meant, log_odds), _Keyed(keys, keys, 0.0)


def _by_form(counts: np.ndarray) -> _Relation:
    forms = form_tables()
    ideographs = forms["points"] >= RARE_IDEOGRAPHS.start
    folded = np.unique(forms["folded"][ideographs])
    points, keys = np.append(forms["points"][ideographs], folded), np.append(forms["folded"][ideographs], folded)
    costs = _FORM_COST + _OWN_RIGHT_COST * np.isin(points, first_levels()[standard_for(counts)])
    return _Keyed(points, keys, -costs), _Keyed(points, keys, 0.0)


def _by_kana() -> _Relation:
    swaps = [(kana, kana, 0.0) for kana in HIRAGANA] + [(old, new, _PRE_WAR_COST) for old, new in PRE_WAR.items()]
    swaps += [(typed, meant, _SIZE_COST) for sizes in SMALL.items() for typed, meant in permutations(sizes)]
    return _in_scripts(swaps, {(0, 0): 0, (1, 1): 0, (0, 1): _SCRIPT_COST, (1, 0): _SCRIPT_COST})


def _by_voicing() -> _Relation:
    """Kana that differ only in their marks."""
    rows = (list(row) for _, row in groupby(HIRAGANA, lambda kana: normalize("NFD", kana)[0]))
    swaps = [(typed, meant, _VOICING_COST) for row in rows for typed, meant in permutations(row, 2)]
    return _in_scripts(swaps, {(0, 0): 0, (1, 1): 0})


def _in_scripts(swaps: list[tuple[str, str, float]], scripts: dict[tuple[int, int], float]) -> _Relation:
    """Swaps of hiragana and their costs, for each typed and meant script, where 1 is katakana."""
    rows = [
        (ord(typed) + TO_KATAKANA * of_typed, ord(meant) + TO_KATAKANA * of_meant, -cost - more)
        for (typed, meant, cost), ((of_typed, of_meant), more) in product(swaps, scripts.items())
    ]
    return _one_way(*map(np.array, zip(*rows, strict=True)))


def _by_part() -> _Relation:
    """An ideograph stands for one that shares a part with it, that it is a part of, or that is a part of it."""
    table = built_in_parts()
    chances = np.exp(table["surprisals"] / -NAT)
    sure = (chances >= _LEAST_PART_CHANCE) & (np.minimum(table["wholes"], table["parts"]) >= RARE_IDEOGRAPHS.start)
    bare = np.unique(table["parts"][sure])
    points, keys = np.append(table["wholes"][sure], bare), np.append(table["parts"][sure], bare)
    weights = np.append(chances[sure], np.full(len(bare), _BARE_PART))
    sharers = np.bincount(keys, weights)[keys]
    points, keys, weights, sharers = (each[sharers <= _COMMONEST_PART] for each in (points, keys, weights, sharers))
    return _Keyed(points, keys, np.log(weights / sharers)), _Keyed(
        points, keys, np.log(weights.clip(0, 1)) - _PART_COST
    )


def _by_pinyin(counts: np.ndarray) -> _Relation:
    """By each ideograph's usual reading, without its tone."""
    # Importing the package would load its phrases too, which takes ten times as long.
    library = find_spec("pypinyin")
    assert library and library.origin
    readings = run_path(str(Path(library.origin).with_name("pinyin_dict.py")))["pinyin_dict"]
    points = np.array([point for point in IDEOGRAPHS if point in readings])
    toned = "\n".join(readings[point].partition(",")[0] for point in points.tolist())
    keys = np.unique(normalize("NFD", toned).translate(_WITHOUT_TONES).split("\n"), return_inverse=True)[1]
    picks = (counts[points] + _UNSEEN_PICKS) ** _PICK_POWER
    return _Keyed(points, keys, np.log(picks / np.bincount(keys, picks)[keys]) - _PINYIN_COST), _Keyed(
        points, keys, 0.0
    )
