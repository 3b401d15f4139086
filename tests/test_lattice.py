"""The reader's parts against slow, plain versions of themselves."""

import math
from collections import Counter
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from conftest import CORPUS, read_rows
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity

from glyphcli.compiled import kernel
from glyphcli.glyphs.codes import glyph_arrays
from glyphcli.spelling.channel import KINDS, LOOKALIKE, PART, Channel
from glyphcli.spelling.fit import fit_speller
from glyphcli.spelling.form_tables import form_tables
from glyphcli.spelling.forms import Forms
from glyphcli.spelling.lattice import END, KIND, MEANT, MOST_STEPS, Reach, list_steps
from glyphcli.spelling.likeness import Likeness, LikenessRule
from glyphcli.spelling.passages import empty_scratch
from glyphcli.spelling.rivals import _highest
from glyphcli.spelling.search import Frame, best_path
from glyphcli.spelling.trigrams import Trigrams, count_trigrams, follow, guess, smoothed_counts
from glyphcli.spelling.weighing import suspicion, weigh
from glyphcli.text.ngrams import BOUNDARY
from glyphcli.text.normalising import code_points

TRAINING = [text for _, text in read_rows(CORPUS)] + ["한국 날씨가 좋다", "닭과 한국어"]
STOP = "$"


def normal(*texts):
    return code_points(texts, "nfkc", lower=True)


class PlainTrigrams:
    """Interpolated Kneser-Ney, by the book."""

    def __init__(self, texts, channel):
        framed = [STOP + text + STOP for text in texts]
        raw = Counter(text[at : at + n] for text in framed for n in (2, 3) for at in range(len(text) - n + 1))
        raw.update(STOP.join(texts) + STOP)
        # Each n-gram counts once for each character before it, and at a text's start as often as it is there.
        self.counts = Counter(raw)
        for ngram in raw:
            self.counts[ngram[1:]] -= raw[ngram] - 1
        del self.counts[""]
        self.after = {}
        for ngram, count in self.counts.items():
            self.after.setdefault(ngram[:-1], []).append(count)
        self.channel = channel

    def chance(self, before, character):
        discount, after = self.channel.discount, self.after.get(before)
        own = max(self.counts[before + character] - discount, 0)
        if not before:
            return max(own, self.channel.unseen_count) / sum(after)
        shorter = self.chance(before[1:], character)
        return (own + discount * len(after) * shorter) / sum(after) if after else shorter

    def log_chance(self, text):
        framed = STOP + text + STOP
        return sum(math.log(self.chance(framed[max(at - 2, 0) : at], framed[at])) for at in range(1, len(framed)))


@np.errstate(over="ignore")
def log_chance(model, text):
    state, total = follow(model, 0, BOUNDARY)[1], 0
    for point in [*map(ord, text), BOUNDARY]:
        chance, state = follow(model, state, point)
        total += math.log(chance)
    return total


@given(st.lists(st.text("あいう雨", min_size=1, max_size=8), min_size=2, max_size=8), st.text("あいう雨雪", max_size=8))
def test_trigrams_are_kneser_and_neys_also_with_a_row_left_out(texts, new):
    trie, counts = count_trigrams(code_points(texts))
    shorter = trie.without_first()
    np.testing.assert_array_equal(trie.occurrences(code_points(texts), 3), counts)
    model = Trigrams.of(trie, *smoothed_counts(trie, shorter, counts), Channel())
    assert log_chance(model, new) == pytest.approx(PlainTrigrams(texts, Channel()).log_chance(new), abs=1e-3)

    rest = counts - trie.occurrences(code_points(texts[:1]), 3)
    model = Trigrams.of(trie, *smoothed_counts(trie, shorter, rest), Channel())
    assert log_chance(model, new) == pytest.approx(PlainTrigrams(texts[1:], Channel()).log_chance(new), abs=1e-3)


@cache
def speller():
    return fit_speller(normal(*TRAINING), glyph_arrays(None), "nfkc", 0)


@cache
def plain_trigrams():
    return PlainTrigrams(normal(*TRAINING).strings(), speller().channel)


@kernel
def search(text, barred, tables, scratch):
    frame = Frame(len(text), True, scratch.places.states, scratch.places.surprisals)
    suspicion(text, follow(tables.model, 0, BOUNDARY)[1], tables.model, tables.channel, scratch.places)
    weigh(text, tables.model, tables.met, tables.channel, scratch.places)
    list_steps(text, Reach(-np.inf, MOST_STEPS, np.inf), tables, scratch.places, scratch.lattice)
    return best_path(tables.model, scratch.lattice, frame, barred, scratch.beam)


def every_reading(lattice, place, length, barred):
    """Each path's steps, its text, and its log-odds."""
    if place == length:
        yield {}, "", 0.0
        return
    for nth, step in enumerate(lattice.steps[place, : lattice.counts[place]].tolist()):
        if nth == 0 or KINDS[step[KIND]] not in barred:
            meant = "".join(map(chr, step[MEANT : [*step, 0].index(0, MEANT)]))
            for steps, rest, log_odds in every_reading(lattice, step[END], length, barred):
                yield {place: nth} | steps, meant + rest, lattice.log_odds[place, nth] + log_odds


PIECES = [
    "パス",
    "ワ一",
    "ド",
    "口グ",
    "イソ",
    "米斗",
    "王里",
    "雨",
    "★",
    " ",
    "か゛",
    "せう",
    "ㅎㅏㄴ",
    "닭",
    "價",
    "a1",
    "ーー",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4), st.sets(st.sampled_from(KINDS), max_size=2))
@example(["米斗", "★", "王里"], set())
@example(["ㅎㅏㄴ", "せう"], {"filler"})
@settings(max_examples=150)
def test_the_search_finds_the_best_of_all_paths(pieces, barred):
    text = normal("".join(pieces)).values
    tables = speller().tables_for(text)
    scratch = empty_scratch(len(text), tables.effort._replace(beam=500, beam_width=np.inf))
    found = search(text, sum(1 << KINDS.index(kind) for kind in barred), tables, scratch)
    assume(math.prod(scratch.lattice.counts[: len(text)].tolist()) < 5_000)

    readings = every_reading(scratch.lattice, 0, len(text), barred)
    scores = {
        tuple(steps.get(place, 0) for place in range(len(text))): log_odds + plain_trigrams().log_chance(meant)
        for steps, meant, log_odds in readings
    }
    assert found == pytest.approx(max(scores.values()), abs=1e-2)
    assert scores[tuple(scratch.beam.path[: len(text)].tolist())] == pytest.approx(found, abs=1e-2)


@pytest.mark.parametrize(
    "spellings",
    [
        ["学校", "學校", "学\ufe00校", "学\U000e0100校", "\u200b学\u2060校\xad"],
        ["発表", "發表", "发表"],
        ["这里", "這裡", "這裏"],
        ["为什么", "為什麼", "爲什麽"],
        ["がっこう", "ガッコウ", "ｶﾞｯｺｳ", "がつかう", "か゛っこう", "か\u3099っこう", "か\u200b゛っこう"],
        ["ぱん", "ハ゜ン"],
        ["ひびく", "ひゞく", "ヒヒ゛ク"],
        ["しょうばい", "シヤウハ゛イ", "しゃふばい"],
        ["思っている", "思つてゐる"],
        ["思うように", "思ふやうに"],
        ["きょうでしょう", "けふでせう"],
        ["いすず", "いすゞ", "イスヾ"],
        ["こころ", "こゝろ"],
    ],
    ids=lambda spellings: spellings[0],
)
def test_equal_forms_fold_into_one(spellings):
    forms = Forms.stored(form_tables())
    *folded, other = forms.fold(forms.visible(normal(*spellings, spellings[0][:-1] + "雨"))).strings()
    assert set(folded) == {folded[0]} and other != folded[0]


@given(st.lists(st.text("かせうゝゞ゛゜ \u200bハ學a\0", max_size=6), max_size=4))
def test_a_text_folds_as_it_does_alone(texts):
    forms = Forms.stored(form_tables())
    folded = forms.fold(forms.visible(normal(*texts))).strings()
    assert folded == [forms.fold(forms.visible(normal(text))).strings()[0] for text in texts]


@np.errstate(over="ignore")
def test_a_guess_is_never_worse_than_the_bigram_and_is_exact_for_most_unknown_pairs():
    trie, counts = count_trigrams(normal(*TRAINING))
    channel = Channel(context_allowance=0.0)
    model = Trigrams.of(trie, *smoothed_counts(trie, trie.without_first(), counts), channel)
    generator, typed = np.random.default_rng(0), normal(*TRAINING).values[:2000].tolist()
    shortfalls = []
    for first, second in [*pairwise(typed), *generator.choice(trie.alphabet, (2000, 2)).tolist()]:
        before, node = (int(model.unigrams[point]) for point in (first, second))
        shortfalls.append(-math.log(follow(model, before, second)[0]) - guess(model, before, node))
    assert min(shortfalls) > -1e-4
    assert np.mean(np.array(shortfalls) < 1 / 8) > 0.85


@pytest.mark.parametrize("text", ["パスワ一ドを志れた", "明目は雨の子報"])
def test_a_narrow_lattice_keeps_each_places_best_rivals(text):
    def gains_of_rivals(most):
        tables = speller().tables_for(points := normal(text).values)
        tables = tables._replace(effort=tables.effort._replace(listed_rivals=most))
        search(points, 0, tables, scratch := empty_scratch(len(points), tables.effort))
        for place, count in enumerate(scratch.lattice.counts.tolist()):
            steps = zip(scratch.lattice.steps[place, :count].tolist(), scratch.lattice.log_odds[place], strict=False)
            before, after = (STOP + text)[max(place - 1, 0) : place + 1], (text + STOP)[place + 1]
            rivals = [(chr(step[MEANT]), odds) for step, odds in steps if step[KIND] in (LOOKALIKE, PART)]
            chance = plain_trigrams().chance
            yield sorted(
                odds + math.log(chance(before, each) * chance(before[-1] + each, after)) for each, odds in rivals
            )

    every, few = list(gains_of_rivals(MOST_STEPS)), list(gains_of_rivals(3))
    assert max(map(len, every)) > 3 == max(map(len, few))
    for all_gains, kept in zip(every, few, strict=True):
        assert kept[-1:] == pytest.approx(all_gains[-1:])


@given(st.integers(1, 300), st.integers(1, 40), st.integers(0, 100))
def test_the_highest_scores_are_all_found(columns, count, seed):
    scores, count = np.random.default_rng(seed).normal(size=(3, columns)), min(count, columns)
    found = set(zip(*_highest(scores, count), strict=True))
    assert found >= {(row, column) for row in range(3) for column in np.argsort(-scores[row])[:count]}
    assert len(found) <= 3 * (2 * count + 8)


@pytest.mark.parametrize("weights", [LikenessRule().weights, (0.25, 0.25, 0.5, 0.0)])
def test_likeness_is_the_weighted_cosines_of_the_parts(weights):
    glyphs, rule = glyph_arrays(None), LikenessRule(weights)
    points = np.sort(normal("力カ工エ口ロ未末").values)
    rows = np.searchsorted(glyphs["codepoints"], points)
    parts = [glyphs["codes"][rows], *np.split(glyphs["shapes"][rows], rule.part_ends[:-1], axis=1)]
    code, whole, *halves = (cosine_similarity(part) for part in parts)
    expected = np.tensordot(weights, [code, whole, np.max(halves, axis=0), np.mean(halves, axis=0)], 1)
    np.testing.assert_allclose(Likeness(glyphs, points, rule)(points), expected, atol=2e-3)
