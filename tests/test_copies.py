"""Copies and near copies stay on one side of every split, and a score on training rows says so."""

import random
from dataclasses import replace

import numpy as np
import pytest
from conftest import CORPUS, glyph, read_rows, write_rows
from hypothesis import given, settings
from hypothesis import strategies as st

from glyphcli import read_corpus
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.split import even_folds, hold_out, validation_folds
from glyphcli.models import overlap
from glyphcli.text.near_copies import first_copies

ROWS = read_rows(CORPUS)
TEXTS = [text for _, text in ROWS]
COPIES = {
    "punctuation": lambda text: f"「{text.replace('、', ' ')}」!!",
    "a number": lambda text: f"{text} 20240131",
    "a character lost": lambda text: text[:5] + text[6:],
    "two swapped": lambda text: text[:3] + text[4] + text[3] + text[5:],
    "a word added": lambda text: f"ところで{text}",
}


def masks(corpus, seed):
    return [hold_out(corpus, 0.2, seed), *validation_folds(corpus, 0.2, seed, 3), *even_folds(corpus, 3, seed)]


@pytest.mark.parametrize("name", COPIES)
def test_near_copies_are_found_and_other_texts_are_not(name):
    firsts = first_copies(TEXTS + list(map(COPIES[name], TEXTS))).reshape(2, -1)
    assert np.mean(firsts[0] == firsts[1]) > 0.97 and len(set(firsts[0])) > 0.98 * len(TEXTS)


def test_case_and_width_make_no_other_text_but_other_symbols_do():
    texts = [
        "Reset my password",
        "ＲＥＳＥＴ MY PASSWORD",
        "Reset the router",
        "(^_^)",
        "(;_;)",
        "",
        "雨",
        "雪",
        "雨。",
    ]
    assert first_copies(texts).tolist() == [0, 0, 2, 3, 4, 5, 6, 7, 6]


def test_texts_that_each_overlap_the_next_are_no_endless_family():
    stream = "".join(map(chr, random.Random(0).sample(range(0x4E00, 0x9000), 3_000)))
    assert np.bincount(first_copies([stream[start : start + 30] for start in range(0, 2_970, 9)])).max() <= 100


def test_boilerplate_makes_no_copies():
    signature = "いつもお世話になっております。お手数ですがご確認のほど、どうぞよろしくお願い申し上げます。"
    assert len(set(first_copies([text + signature for text in TEXTS]))) > 0.98 * len(TEXTS)


@settings(max_examples=15)
@given(seed=st.integers(0, 999), groups=st.sampled_from([0, 12, 400]))
def test_no_split_parts_a_text_from_its_copy(seed, groups):
    generator = random.Random(seed)
    sources = [*range(200), *generator.sample(range(200), 60)]
    texts = [TEXTS[source] + "!" * generator.randrange(2) for source in sources]
    names = [str(generator.randrange(groups)) for _ in texts] if groups else None
    corpus = Corpus(texts, [(generator.choice("ab"),) for _ in texts], groups=names)
    for mask in masks(corpus, seed):
        assert not set(np.array(sources)[mask]) & set(np.array(sources)[~mask])
        assert groups != 400 or not set(np.array(names)[mask]) & set(np.array(names)[~mask])
    order = generator.sample(range(len(texts)), len(texts))
    held = hold_out(corpus, 0.2, seed)
    assert held.any() and (hold_out(corpus.take(order), 0.2, seed) == held[order]).all()


def test_rows_of_a_few_templates_can_still_be_held_out(notes):
    rows = [(f"{TEXTS[80 * label]}（{nth}）", (str(label),)) for label in range(6) for nth in range(50)]
    corpus = Corpus(*map(list, zip(*rows, strict=True)))
    assert 15 < hold_out(corpus, 0.1, 0).sum() < 50 and "more of the same" in notes()
    in_every_group = replace(
        corpus, texts=[f"{TEXTS[row % 50]}{row}" for row in range(300)], labels=[("a",), ("b",)] * 150
    )
    assert hold_out(replace(in_every_group, groups=[str(row // 50) for row in range(300)]), 0.1, 0).sum() in (50, 100)


def test_eval_repeats_that_a_split_could_not_keep_copies_together():
    rows = [(str(label), f"{TEXTS[80 * label]}（{nth}）") for label in range(6) for nth in range(30)]
    glyph("baseline", write_rows("forms.tsv", rows), "-o", "model.npz")
    assert "more of the same" in glyph("eval", "model.npz").err


def test_a_family_too_large_to_do_without_is_trained_on():
    corpus = Corpus([*(f"{TEXTS[0]}{nth}" for nth in range(40)), *TEXTS[1:200]], [("a",)] * 239)
    assert not any(hold_out(corpus, 0.5, seed)[:40].any() for seed in range(5))


def test_a_text_in_several_wrappers_is_one_family():
    wrappers = ["{}", "すみません、{}", "恐れ入りますが、{}、どうぞよろしくお願いいたします", "{}、お願いします"]
    firsts = first_copies([wrapper.format(text[:10]) for wrapper in wrappers for text in TEXTS]).reshape(4, -1)
    assert np.mean(firsts == firsts[0]) > 0.97 and len(set(firsts[0])) > 0.9 * len(TEXTS)


def test_random_labels_score_about_chance_and_check_counts_the_copies():
    generator = random.Random(0)
    rows = [(label, text + end) for text in TEXTS[::2] for label in generator.choice("abcd") for end in ("", "!", "ね")]
    glyph("train", write_rows("copies.tsv", rows), "--holdout", 0.3, "-o", "model.npz")
    (scores,) = glyph("eval", "model.npz", "--report", "json").json
    assert scores["accuracy"] < 0.4 and scores["calibration_error"] < 0.2
    found = glyph("check", "copies.tsv", write_rows("test.tsv", [("a", f"{TEXTS[0]}？")])).out
    assert "Near copies: 480." in " ".join(found.split()) and "near copy there: 1 more" in " ".join(found.split())


def test_eval_says_how_many_rows_the_model_was_trained_on(trained):
    fresh = [("weather", "見たことのない文です")]
    mixed, new = write_rows("mixed.tsv", ROWS + fresh), write_rows("new.tsv", fresh)
    result = glyph("eval", trained("fast"), "--data", CORPUS, "--data", mixed, "--data", new, "--report", "json")
    count = len(ROWS) - glyph("eval", trained("fast"), "--report", "json").json[0]["rows"]
    assert [each["trained_rows"] for each in result.json] == [count, count, 0]
    assert f"trained on {count} of the 481 rows of mixed.tsv" in result.err and "new.tsv" not in result.err
    assert "trained on" in glyph("eval", trained("fast"), "--data", mixed, "--report", "markdown", "-q").out


def test_a_large_corpus_is_remembered_by_a_sample(monkeypatch):
    monkeypatch.setattr(overlap, "_MOST_REMEMBERED", 100)
    glyph("baseline", write_rows("half.tsv", ROWS[::2]), "--holdout", 0, "-o", "model.npz")
    estimate = glyph("eval", "model.npz", "--data", CORPUS, "--report", "json").json[0]["trained_rows"]
    assert estimate == pytest.approx(len(read_corpus("half.tsv")), rel=0.2)
