"""The recommended model's one compiled call, against its parts called one by one."""

import gc
import tracemalloc
import unicodedata
from functools import cache
from unittest import mock

import numpy as np
import pytest
from conftest import CORPUS, SAMPLES, TOPICS, read_rows, train, write_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import blank, rows, texts_of

import glyphcli
from glyphcli.models.hybrid.calibration import Calibration
from glyphcli.models.hybrid.model import Panel
from glyphcli.spelling.speller import Speller
from glyphcli.text.normalising import code_points

PIECES = [
    "明日は雨",
    "パスワ一ド",
    "ﾊﾟｽ",
    "か\u3099",
    "米斗王里",
    "★",
    " ",
    "\u200b",
    "㍿",
    "ㅎㅏㄴ",
    "𠮷",
    "😀",
    "\0",
    "A1",
]
TEXTS = [text for path in (SAMPLES / "lookalike.tsv", TOPICS) for _, text in read_rows(path)]


def part_by_part(artifact):
    panel = Panel(artifact, Speller(artifact.part("speller"), artifact.part("characters").arrays))
    calibration = Calibration.stored(artifact.part("calibration"), artifact.meta["labels"]["multi_label"])
    return lambda texts: calibration(panel(code_points(texts, artifact.meta["settings"]["normalize"], lower=True)))


@cache
def both_ways(path):
    model = glyphcli.load(path)
    return model.predict_proba, part_by_part(model.artifact)


@given(st.lists(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=40).map("".join), min_size=1, max_size=5))
@settings(max_examples=60)
def test_any_text_scores_the_same_alone_in_a_batch_and_part_by_part(trained, texts):
    whole, by_parts = both_ways(trained("fast"))
    together = whole(texts)
    np.testing.assert_allclose(together, by_parts(texts), atol=1e-5)
    np.testing.assert_array_equal(together, np.concatenate([whole([text]) for text in texts]))


@pytest.mark.parametrize("kind", ["several labels", "not normalised", "balanced", "self-trained"])
def test_every_kind_of_model_scores_as_its_parts_do(kind):
    corpus, *options = {
        "several labels": [TOPICS],
        "not normalised": [CORPUS, "--normalize", "none"],
        "balanced": [write_rows("uneven.tsv", read_rows(CORPUS)[:250]), "--class-weight", "balanced"],
        "self-trained": [write_rows("few.tsv", rows(120, 4) + blank(rows(1500, 1))), "--holdout", 0],
    }[kind]
    model = glyphcli.load(train("fast", corpus, "model.npz", *options))
    assert ("guessed.keys" in model.artifact.arrays) == (kind == "self-trained")
    texts = TEXTS + PIECES + texts_of(rows(50, 1))
    np.testing.assert_allclose(model.predict_proba(texts), part_by_part(model.artifact)(texts), atol=1e-5)


def test_unknown_text_is_not_tied_between_classes(trained):
    scores = glyphcli.load(trained("glyph")).evidence(["ꀀꀁꀂ"])[0]
    assert len(set(scores)) == len(scores)


def test_ever_new_characters_take_little_memory_and_change_no_answer(trained):
    model, ideographs = glyphcli.load(trained("fast")), [chr(point) for point in range(0x4E00, 0x9FA0)]
    before = model.predict_proba(TEXTS)
    tracemalloc.start()
    for text in ideographs[:300]:
        model.predict([text])
    model.predict([*ideographs, *map(chr, range(0x20000, 0x30000))])
    gc.collect()
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert grown < 40e6
    np.testing.assert_array_equal(model.predict_proba(TEXTS), before)
    fresh = glyphcli.load(trained("fast"))
    np.testing.assert_allclose(model.predict_proba(ideographs[:400]), fresh.predict_proba(ideographs[:400]), atol=1e-6)


@pytest.mark.parametrize("corpus", [CORPUS, TOPICS])
def test_a_text_of_invisible_characters_is_blank(corpus):
    model = glyphcli.load(train("fast", corpus, "model.npz"))
    texts = ["\u200b", " \ufe0f\u3164\ufeff\u3000", "\U000e0100", "\u200b雨"]
    assert list(map(bool, model.predict(texts))) == list(map(bool, model.decide(texts))) == [False, False, False, True]


@pytest.mark.parametrize("marks", ["\u0f73", "\u0301\u0316", "ﾞ\u0301"])
def test_a_long_run_of_marks_is_normalised_in_short_pieces(marks, trained):
    """Whole, it would take quadratic time."""
    model, text = glyphcli.load(trained("fast")), "a" + marks * 20_000
    with mock.patch("unicodedata.normalize", side_effect=unicodedata.normalize) as normalize:
        assert model.predict([text]) != [""]
    assert max(len(call.args[1]) for call in normalize.call_args_list) < 100
    (read,) = model.read([text[:300] + "明日は雨の予報です。" * 7 + "サ一バ一の工ラ一が出た"])
    assert read.endswith("サーバーのエラーが出た")
