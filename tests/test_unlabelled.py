"""Learning from rows without labels."""

from pathlib import Path

import numpy as np
import pytest
from conftest import CORPUS, TOPICS, glyph, read_rows, refused, write_rows
from hypothesis import given
from hypothesis import strategies as st
from made_up import LETTERS, accuracy, blank, rows, texts_of

import glyphcli
from glyphcli import GlyphClassifier
from glyphcli.artifacts import load_artifact
from glyphcli.models.hybrid import train as hybrid
from glyphcli.models.hybrid.teaching.lessons import sharpened
from glyphcli.text.normalising import code_points

FEW, MANY, FRESH = rows(120, 0), rows(1500, 1), rows(400, 2)


def fitted(labelled, *options):
    result = glyph("train", write_rows("corpus.tsv", labelled), "--fast", "--holdout", 0, *options, "-o", "model.npz")
    return glyphcli.load("model.npz"), result.err


def lines(name, texts):
    Path(name).write_text("\n".join(texts), "utf-8")
    return name


@pytest.fixture
def learnt(monkeypatch):
    """The unlabelled texts that each training goes on to use."""
    seen, prepare = [], hybrid.prepared_texts
    monkeypatch.setattr(hybrid, "prepared_texts", lambda *given: seen.append(given[1:3]) or prepare(*given))
    return seen


def test_blank_labels_files_and_the_estimator_teach_alike():
    plain, (taught, said) = fitted(FEW)[0], fitted(FEW + blank(MANY))
    assert accuracy(plain, FRESH) < 0.85 < 0.93 < accuracy(taught, FRESH)
    assert "1,500 of 1,500 unlabelled rows" in said

    wrongly_labelled = write_rows("rest.tsv", [("a", text) for _, text in MANY[700:]])
    from_files = fitted(FEW, "--unlabelled", lines("some.txt", texts_of(MANY[:700])), "--unlabelled", wrongly_labelled)
    labels = [label for label, _ in FEW] + [None, "", float("nan")]
    estimator = GlyphClassifier(fast=True).fit(texts_of(FEW + MANY[:3]), labels, unlabelled=texts_of(MANY[3:]))
    for other in from_files[0], estimator:
        np.testing.assert_allclose(other.predict_proba(texts_of(FRESH)), taught.predict_proba(texts_of(FRESH)))
    assert estimator.score(texts_of(FRESH[:2]), [None, *estimator.predict(texts_of(FRESH[1:2]))]) == 1


def test_several_labels_a_row_are_taught_too():
    def paired(single):
        pairs = zip(single[::2], single[1::2], strict=True)
        return single + [(f"x/{a}|x/{b}", first + second) for (a, first), (b, second) in pairs]

    few, test = (
        [(f"x/{label}" if len(label) == 1 else label, text) for label, text in paired(rows(120, 4))],
        rows(200, 3),
    )
    wanted = [[f"x/{label}"] for label, _ in test]
    plain, taught = (fitted(each)[0].predict(texts_of(test)) for each in (few, few + blank(MANY)))
    assert sum(map(list.__eq__, taught, wanted)) > sum(map(list.__eq__, plain, wanted)) + 20


def test_a_fold_is_taught_without_its_own_labels(monkeypatch):
    """Here the unlabelled rows are the labelled ones, and no two are alike."""
    taught, lessons_of = [], hybrid.lessons_of
    monkeypatch.setattr(hybrid, "lessons_of", lambda *given: taught.append((given, lessons_of(*given))) or taught[0][1])
    monkeypatch.setattr(hybrid, "texts_to_learn", lambda task, _: task.rows.texts)
    fitted([(label, LETTERS[nth] * 2) for nth, (label, _) in enumerate(FEW)], "--no-lookalikes")
    (((_, task, masks), lessons),) = taught
    is_known = [lesson.argmax(axis=1) == task.targets.argmax(axis=1) for lesson in lessons]
    assert np.mean([known[~mask].mean() for known, mask in zip(is_known, masks, strict=False)]) > 0.9
    assert np.mean([known[mask].mean() for known, mask in zip(is_known, masks, strict=False)]) < 0.45


def test_the_guessed_rows_are_no_surer_than_new_ones():
    model = fitted(rows(60, 9) + blank(MANY))[0]
    own, new = (model.predict_proba(texts_of(each)).max(axis=1).mean() for each in (MANY, FRESH))
    assert own == pytest.approx(new, abs=0.04)
    assert model.evidence(texts_of(MANY)).max(axis=1).mean() > own + 0.08


def test_text_of_another_kind_leaves_the_n_grams_as_they_were():
    labelled = rows(400, 5)
    other = ["".join(texts_of(MANY[nth : nth + 2])) for nth in range(0, len(MANY), 2)]  # two topics in each
    plain, (model, said) = fitted(labelled)[0], fitted(labelled, "--unlabelled", lines("other.txt", other))
    assert "did not help" in said
    np.testing.assert_equal(model.artifact.part("ngrams").arrays, plain.artifact.part("ngrams").arrays)


@pytest.mark.parametrize("count, options, cause", [(5, [], "Too few"), (500, ["--labelled-only"], "not used")])
def test_blank_rows_that_are_few_or_unwanted_change_nothing(count, options, cause):
    plain, (model, said) = fitted(FEW)[0], fitted(FEW + blank(MANY[:count]), *options)
    assert cause in said
    np.testing.assert_equal(model.artifact.arrays, plain.artifact.arrays)


def test_held_out_texts_their_near_copies_and_their_groups_stay_out(learnt):
    labelled = [(label, text, f"g{nth % 20}") for nth, (label, text) in enumerate(rows(200, 6))]
    mates = [("", text, f"g{nth % 20}") for nth, (_, text) in enumerate(MANY[:200])]
    corpus = write_rows("corpus.tsv", labelled + mates[:100], header := ("label", "text", "writer"))
    more = "--unlabelled", write_rows("mates.tsv", mates[100:], header), "--unlabelled"
    copies = lines("copies.txt", [each for _, text, _ in labelled for each in (text, f"{text}!", "")])
    glyph("train", corpus, "--fast", "--group-column", "writer", "--holdout", 0.3, *more, copies, "-o", "m")
    ((task, used),) = learnt
    kept = {text for _, text, group in mates if group not in task.held_out.groups}
    assert len(task.held_out) and set(used) == kept
    assert glyph("eval", "m", "--report", "json").json[0]["rows"] == len(task.held_out)


def test_rows_as_late_as_the_held_out_ones_stay_out(learnt):
    labelled = [(label, text, str(nth)) for nth, (label, text) in enumerate(rows(200, 6))]
    mates = [("", text, str(nth * 7 % 300) if nth % 9 else "") for nth, (_, text) in enumerate(MANY[:200])]
    corpus = write_rows("corpus.tsv", labelled + mates[:100], header := ("label", "text", "day"))
    more = "--unlabelled", write_rows("mates.tsv", mates[100:], header), "--unlabelled", lines("one.txt", [MANY[-1][1]])
    said = glyph("train", corpus, "--fast", "--time-column", "day", "--holdout", 0.25, *more, "-o", "m").err
    ((_, used),) = learnt
    assert set(used) == {text for _, text, day in mates if int(day or 0) < 150} | {MANY[-1][1]}
    assert "one.txt has no column 'day'" in said and "mates.tsv has no" not in said


def test_unlabelled_rows_times_are_read_as_the_corpus_writes_its_own(learnt):
    labelled = [(label, text, f"{2001 + nth // 10}-01-31") for nth, (label, text) in enumerate(rows(200, 6))]
    days = ["20050131", "20190131", "未定"] * 60
    mates = [("", text, day) for day, (_, text) in zip(days, MANY, strict=False)]
    corpus = write_rows("corpus.tsv", labelled + mates[:30], header := ("label", "text", "day"))
    more = write_rows("mates.tsv", mates[30:], header)
    glyph("train", corpus, "--fast", "--time-column", "day", "--holdout", 0.25, "--unlabelled", more, "-o", "m")
    assert set(learnt[0][1]) == {text for _, text, _ in mates[::3]}


def test_compare_keeps_each_fold_out_of_the_unlabelled_text(learnt, save):
    write_rows("corpus.tsv", few := rows(240, 7))
    write_rows("more.tsv", few + MANY)
    methods = "[{method: glyph, fast: true}, {method: glyph, fast: true, name: taught, unlabelled: [more.tsv]}]"
    plan = save(f"corpora: [{{train: corpus.tsv, folds: 2}}]\nmethods: {methods}", "plan.yaml")
    plain, taught = glyph("compare", plan, "--report", "json").json
    assert taught["accuracy"] > plain["accuracy"] + 0.1
    assert [set(used) & set(texts_of(few)) for _, used in learnt] == [set()] * 4
    write_rows("more.tsv", MANY[:100])
    assert "4 runs, 2 of them already done" in glyph("compare", plan).err


@pytest.mark.parametrize("disguised_share", [0.15, 1])
def test_the_reader_learns_no_disguises(disguised_share):
    labelled, disguise = read_rows(CORPUS), str.maketrans("カーエ", "力一工")
    more = texts_of(labelled[200:] + read_rows(TOPICS))
    cut = round(disguised_share * len(more))
    more[:cut] = [text.translate(disguise) + "サ一バ一の工ラ一" for text in more[:cut]]
    model = fitted(labelled[:200], "--unlabelled", lines("more.txt", more))[0]
    assert model.read(["サ一バ一の工ラ一が出た"]) == ["サーバーのエラーが出た"]


def test_the_reader_learns_words_from_unlabelled_text():
    labelled, typed = read_rows(CORPUS), "害虫の馬区除を頼んだ"
    more = [f"{text[:8]}害虫の駆除を頼んだ" for text in texts_of(labelled[200:230])] + texts_of(labelled[230:])
    assert fitted(labelled[:200])[0].read([typed]) == [typed]
    assert fitted(labelled[:200], "--unlabelled", lines("more.txt", more))[0].read([typed]) == ["害虫の駆除を頼んだ"]


def test_few_rows_a_label_bring_one_hint():
    assert [fitted(each)[1].count("--pretrained") for each in (FEW, rows(500, 8))] == [1, 0]


def test_unusable_unlabelled_files_are_refused(save):
    corpus, more = write_rows("corpus.tsv", FEW), save("\n \n", "more.txt")
    assert "missing.txt" in refused("train", corpus, "--unlabelled", "missing.txt")
    assert "holds no text" in refused("train", corpus, "--unlabelled", more)
    assert "also an input" in refused("train", corpus, "--unlabelled", more, "-o", more)
    assert "both the corpus" in refused("train", "-", "--unlabelled", "-", stdin=corpus.read_text("utf-8"))
    own_names = (
        write_rows("own.tsv", FEW, ("label", "問い合わせ")),
        "--unlabelled",
        save("id,担当,発話\n1,田中,明日は雨です\n2,佐藤,晴れた\n", "other.csv"),
    )
    assert "the labelled corpus's alone" in refused("train", *own_names)
    assert not list(Path().rglob("*.npz"))


def test_the_model_records_how_many_unlabelled_rows_it_had():
    fitted(FEW + blank(MANY[:100]))
    assert load_artifact(Path("model.npz")).meta["origin"]["unlabelled_rows"] == 100


@given(st.integers(0, 99), st.booleans())
def test_sharpening_keeps_each_class_its_rows(seed, multi_label):
    chances = np.random.default_rng(seed).dirichlet([3, 1, 0.4], 500).astype(np.float32)
    lesson = sharpened(chances, multi_label)
    np.testing.assert_allclose(lesson.sum(axis=0), chances.sum(axis=0), rtol=0.05)
    assert (lesson.std(axis=0) > chances.std(axis=0)).all()


@given(st.lists(st.text("abc", max_size=40), min_size=1, max_size=5), st.integers(1, 9), st.integers(1, 4))
def test_samples_are_bounded_and_lose_nothing_of_a_short_text(texts, width, most):
    passages, owners = code_points(texts).samples(width, most)
    for row, text in enumerate(texts):
        own = passages.take(np.flatnonzero(owners == row)).strings()
        assert 1 <= len(own) <= most and max(map(len, own)) <= width and text.startswith(own[0])
        assert "".join(own) == text if len(text) <= width * most else all(len(each) == width for each in own)
