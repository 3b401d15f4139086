import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from glyphcli import GlyphError
from glyphcli.corpus.copies import fingerprints
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.corpus.split import even_folds, hold_out, validation_folds, without_seen
from glyphcli.evaluation import metrics
from glyphcli.models.decision import decide
from glyphcli.settings import DecisionOptions

ROWS = st.lists(st.tuples(st.text("あいうAＡ", max_size=3), st.sets(st.sampled_from("abcde"), min_size=1)), min_size=1)
PATHS = ("a", "a/other", "a/x/1", "a/x/2", "b/other", "c")


def corpus_of(labels, **columns):
    return Corpus([f"text {row}" for row in range(len(labels))], [tuple(row.split("|")) for row in labels], **columns)


@pytest.mark.parametrize(
    ("labels", "classes", "multi_label", "depth"),
    [
        (["N/A", "IT/科学", "x"], ("IT/科学", "N/A", "x"), False, 1),
        (["a/x", "a/y", "b"], ("a/x", "a/y", "b"), False, 2),
        (["a|a/x", "a/y"], ("a/x", "a/y"), False, 2),
        (["a/x/1|b/other", "a/other"], ("a/other", "a/x/1", "b/other"), True, 3),
    ],
)
def test_labels_decide_the_task(labels, classes, multi_label, depth):
    tree = LabelTree.infer(corpus_of(labels))
    assert (tree.classes, tree.multi_label, tree.depth) == (classes, multi_label, depth)


@pytest.mark.parametrize(
    ("labels", "cause"), [(["a", "a"], "one class"), (list(map(str, range(500))), "look like ids")]
)
def test_useless_labels_are_refused(labels, cause):
    with pytest.raises(GlyphError, match=cause):
        LabelTree.infer(corpus_of(labels, path="corpus.tsv"))


@given(rows=ROWS, share=st.floats(0, 0.99), seed=st.integers(0, 99))
def test_a_split_keeps_labels_copies_and_ignores_order(rows, share, seed):
    corpus = Corpus([text for text, _ in rows], [tuple(labels) for _, labels in rows])
    held, prints = hold_out(corpus, share, seed), fingerprints(corpus.texts)
    assert set().union(*corpus.take(np.flatnonzero(~held)).labels) == set().union(*corpus.labels)
    assert not set(prints[held]) & set(prints[~held])
    order = np.random.default_rng(seed).permutation(len(corpus))
    assert (hold_out(corpus.take(order), share, seed) == held[order]).all()


def test_a_text_falls_on_one_side_in_every_corpus():
    corpus = corpus_of(["a", "b"] * 2000)
    held = hold_out(corpus, 0.1, seed=3)
    assert held.mean() == pytest.approx(0.1, abs=0.02)
    assert (hold_out(corpus.take(range(3999, 0, -3)), 0.1, seed=3) == held[3999:0:-3]).all()
    assert (hold_out(corpus, 0.1, seed=4) != held).any()
    assert not without_seen(corpus, held, fingerprints(corpus.texts)).any()
    assert np.sum(validation_folds(corpus, 0.125, 3, count=8), axis=0).tolist() == [1] * 4000


def test_groups_stay_together_and_time_holds_out_the_latest():
    groups = [str(row // 10) for row in range(400)]
    grouped = corpus_of(["a", "b"] * 200, groups=groups)
    for sides in (hold_out(grouped, 0.3, 0), *even_folds(grouped, 5, 0)):
        assert sides.any() and (sides.reshape(40, 10) == sides[::10, None]).all()
    timed = corpus_of(["a", "b"] * 200, times=list(range(400, 0, -1)))
    assert np.flatnonzero(hold_out(timed, 0.1, 0)).tolist() == list(range(40))


@pytest.mark.parametrize("seed", range(10))
def test_a_few_groups_or_years_still_give_held_out_and_validation_rows(seed):
    grouped = corpus_of(["a", "b"] * 200, groups=[str(row // 50) for row in range(400)])
    yearly = corpus_of(["a", "b"] * 200, times=[row // 80 for row in range(400)])
    assert hold_out(grouped, 0.1, seed).sum() in (50, 100, 150, 200)
    assert np.flatnonzero(hold_out(yearly, 0.1, seed)).tolist() == list(range(320, 400))
    assert all(validation_folds(corpus, 0.125, seed)[0].sum() > 15 for corpus in (grouped, yearly))


@given(seed=st.integers(0, 999), multi=st.booleans(), rule=st.sampled_from(["best", "descend"]), backoff=st.booleans())
def test_decisions_are_deepest_paths_best_first(seed, multi, rule, backoff):
    tree, generator = LabelTree(PATHS, multi, "/"), np.random.default_rng(seed)
    scores = generator.random((20, 6)) ** 2 if multi else generator.dirichlet(np.ones(6), 20)
    for decision in decide(scores, tree, np.full(6, 0.5), DecisionOptions(rule=rule, backoff=backoff)):
        labels, values = zip(*decision, strict=True)
        assert labels == tree.deepest(labels) and list(values) == sorted(values, reverse=True)
        assert multi or len(labels) == 1
        assert backoff or set(labels) <= set(PATHS)


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({}, ["c"]),
        ({"rule": "descend"}, ["a/x/1"]),
        ({"rule": "descend", "backoff": True}, ["a/x"]),
        ({"top": 2}, ["c", "a/x/1"]),
        ({"min_score": 0.5}, []),
    ],
)
def test_each_rule_on_one_row(options, labels):
    scores = np.array([[0.0, 0.05, 0.3, 0.25, 0.0, 0.4]])
    (decision,) = decide(scores, LabelTree(PATHS, False, "/"), np.full(6, 0.5), DecisionOptions(**options))
    assert [label for label, _ in decision] == labels


@given(pairs=st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abce")), min_size=1))
def test_f1_equals_scikit_learns(pairs):
    truth, decided = zip(*pairs, strict=True)
    scores = metrics.score([(a,) for a in truth], [(b,) for b in decided], LabelTree(tuple("abce"), False, ""))
    assert scores.accuracy == pytest.approx(f1_score(truth, decided, average="micro")) == scores.micro_f1
    assert scores.macro_f1 == pytest.approx(f1_score(truth, decided, average="macro"))


def test_levels_are_scored_apart_and_parents_are_implied():
    scores = metrics.score([("a", "a/x/1"), ("c",)], [("a/x/2",), ("c",)], LabelTree(PATHS, False, "/"))
    assert (scores.micro_f1, [level.micro_f1 for level in scores.levels]) == (0.5, [1, 1, 0])
    assert metrics.wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
