"""From logits to labels, on made-up rows whose true chances are known: blend, calibration, search and thresholds."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax

from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.models.decision import choose, f1_scores, tune_thresholds
from glyphcli.models.hybrid.blend import Blend
from glyphcli.models.hybrid.calibration import Blended, Calibration
from glyphcli.models.hybrid.fit_blend import fit_blend
from glyphcli.models.hybrid.fit_calibration import fit_calibration
from glyphcli.models.hybrid.member import Opinion, OutOfFold
from glyphcli.models.hybrid.newton import most_probable
from glyphcli.models.hybrid.ngrams.problem import Tuning
from glyphcli.models.hybrid.ngrams.search import search
from glyphcli.models.neglect import neglected

ROWS, CLASSES = 6_000, 5
EVERY_ROW = np.arange(ROWS)
FAMILIAR, UNFAMILIAR = np.tile([1, 0.8, 0.6, 0.6, 0.2], (ROWS, 1)), np.tile([1, 0.2, 0, 0.4, 0.2], (ROWS, 1))
SEVERAL = LabelTree((), multi_label=True, separator="")


@pytest.fixture
def generator():
    return np.random.default_rng(0)


def drawn(generator, chances, multi_label=False):
    if multi_label:
        return generator.random(chances.shape) < chances
    return np.eye(chances.shape[1], dtype=bool)[
        (chances.cumsum(axis=1) > generator.random((len(chances), 1))).argmax(1)
    ]


def evenly_fitted(members, targets, multi_label):
    return fit_blend(members, targets, multi_label, np.ones(len(targets), np.float32))


def members_of(logits, rows=EVERY_ROW):
    return [OutOfFold(rows, Opinion(each[rows]), usual_weight=1.0) for each in logits]


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("weights", [[1.6], [0.5, 1.5], [1.5, 0.1, 0.8]])
def test_the_blend_finds_the_true_chances_from_any_number_of_members(weights, multi_label, generator):
    logits = generator.normal(size=(len(weights), ROWS, CLASSES)).astype(np.float32)
    total = np.tensordot(weights, logits, 1)
    chances = expit(total - 1) if multi_label else softmax(total, axis=1)
    blend = Blend.stored(
        evenly_fitted(members_of(logits), drawn(generator, chances, multi_label), multi_label), multi_label
    )
    scores = blend(logits[0], lambda member, rows: logits[member, rows], unsure=True)
    assert np.abs(scores - chances).mean() < 0.012


def test_a_later_member_is_asked_only_about_rows_that_are_still_unsure(generator):
    logits = (3 * generator.normal(size=(3, ROWS, CLASSES))).astype(np.float32)
    targets = drawn(generator, softmax(logits.sum(axis=0), axis=1))
    # As with the network, the last has scored fewer rows.
    members = members_of(logits[:2]) + members_of(logits[2:], EVERY_ROW[::3])
    asked = {}

    def scores_of(count, unsure=False):
        blend = Blend.stored(evenly_fitted(members[:count], targets, False), False)
        return blend(logits[0], lambda member, rows: logits[member, asked.setdefault((count, member), rows)], unsure)

    first, second, third = scores_of(1), scores_of(2, EVERY_ROW < 9), scores_of(3, EVERY_ROW < 9)
    for member, before in ((1, first), (2, second)):
        unsure = np.flatnonzero((1 - before.max(axis=1) > 0.07) | (EVERY_ROW < 9))
        assert asked[3, member].tolist() == unsure.tolist()
    assert 0 < len(asked[3, 2]) < len(asked[3, 1])
    np.testing.assert_array_equal(np.delete(third, asked[3, 2], axis=0), np.delete(second, asked[3, 2], axis=0))
    assert targets[EVERY_ROW, third.argmax(axis=1)].mean() > targets[EVERY_ROW, second.argmax(axis=1)].mean() + 0.1


def test_the_curve_never_reorders_a_lone_member_even_one_that_misleads(generator):
    logits = generator.normal(size=(ROWS, CLASSES)).astype(np.float32)
    part = evenly_fitted(members_of([logits]), drawn(generator, softmax(-np.abs(logits), axis=1)), False)
    part.arrays["biases"][:] = 0
    blend = Blend.stored(part, False)
    assert (blend(logits, None).argmax(axis=1) == logits.argmax(axis=1)).all()


def test_the_blend_undoes_a_members_bias_against_a_rare_class(generator):
    logits = (2 * generator.normal(size=(ROWS, 2)) + [3, -3]).astype(np.float32)
    chances = softmax(logits + np.array([0, 1.5]), axis=1)
    scores = Blend.stored(evenly_fitted(members_of([logits]), drawn(generator, chances), False), False)(logits, None)
    assert scores.argmax(axis=1).sum() == pytest.approx(chances.argmax(axis=1).sum(), rel=0.25)


def test_without_rows_the_blend_keeps_the_usual_weights(generator):
    logits = generator.normal(size=(ROWS, CLASSES)).astype(np.float32)
    member = replace(members_of([logits], EVERY_ROW[:0])[0], usual_weight=3.0)
    blend = Blend.stored(evenly_fitted([member], np.zeros((0, CLASSES), bool), False), False)
    np.testing.assert_allclose(blend(logits, None), softmax(3 * logits, axis=1), atol=1e-5)


def calibration_of(scores, targets, multi_label=False, class_counts=None, real=FAMILIAR, gibberish_scores=None):
    """Unless told otherwise, gibberish scores as high as real rows do."""
    gibberish = Blended(scores if gibberish_scores is None else gibberish_scores, UNFAMILIAR)
    part = fit_calibration(Blended(scores, real), targets, gibberish, multi_label, class_counts, np.ones(len(targets)))
    return lambda scores, familiarity: Calibration.stored(part, multi_label)(Blended(scores.copy(), familiarity))


@pytest.mark.parametrize("sharpness", [0.75, 1.4])
def test_calibration_corrects_the_best_score_and_keeps_the_best_label(sharpness, generator):
    logits = 2 * generator.normal(size=(ROWS, CLASSES))
    chances, scores = softmax(logits, axis=1), softmax(sharpness * logits, axis=1).astype(np.float32)
    corrected = calibration_of(scores, drawn(generator, chances))(scores, FAMILIAR)
    before, after = (abs(np.mean(each.max(axis=1) - chances.max(axis=1))) for each in (scores, corrected))
    assert before > 0.07 and after < 0.025
    assert (corrected.argmax(axis=1) == scores.argmax(axis=1)).all()
    np.testing.assert_allclose(corrected.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("multi_label", [False, True])
def test_unfamiliar_rows_lose_their_certainty_but_not_their_order(multi_label, generator):
    scores = softmax(3 * generator.normal(size=(ROWS, CLASSES)), axis=1).astype(np.float32)
    calibration = calibration_of(scores, drawn(generator, scores, multi_label), multi_label)
    np.testing.assert_allclose(calibration(scores, FAMILIAR), scores, atol=0.05)
    for familiarity in (UNFAMILIAR, 0 * UNFAMILIAR):
        doubted = calibration(scores, familiarity)
        assert doubted.max() <= 0.75 and (doubted.argmax(axis=1) == scores.argmax(axis=1)).all()
        assert multi_label or np.allclose(doubted.sum(axis=1), 1, atol=1e-5)


def test_real_rows_that_look_like_gibberish_keep_their_scores(generator):
    scores = softmax(3 * generator.normal(size=(ROWS, CLASSES)), axis=1).astype(np.float32)
    calibration = calibration_of(scores, drawn(generator, scores), real=UNFAMILIAR)
    assert np.mean(scores.max(axis=1) - calibration(scores, UNFAMILIAR).max(axis=1)) < 0.02


def test_unfamiliar_rows_are_not_doubted_where_gibberish_scores_low_anyway(generator):
    scores = softmax(3 * generator.normal(size=(ROWS, CLASSES)), axis=1).astype(np.float32)
    calibration = calibration_of(scores, drawn(generator, scores), gibberish_scores=np.full_like(scores, 1 / CLASSES))
    np.testing.assert_allclose(calibration(scores, UNFAMILIAR), scores, atol=0.05)


def test_balanced_calibration_divides_by_the_classes_shares(generator):
    scores = np.tile(np.float32([0.9, 0.1]), (ROWS, 1))
    calibration = calibration_of(scores, drawn(generator, scores), class_counts=np.array([9_900, 100]))
    np.testing.assert_allclose(calibration(scores, FAMILIAR)[0], [1 / 12, 11 / 12], atol=0.015)


def searched(generator, noise_of):
    targets, noise = np.eye(CLASSES, dtype=bool)[EVERY_ROW % CLASSES], generator.normal(size=(ROWS, CLASSES))
    return search(lambda tuning: targets + noise_of(tuning, noise), targets, Tuning(), fixed=(), balanced=False)


def test_the_search_walks_each_setting_to_its_best(generator):
    def noise_of(tuning, noise):
        errors = abs(np.log(tuning.cost / 12)) + abs(tuning.rarity + 0.5) + abs(tuning.bayes - 0.3) + 1 - tuning.prior
        return noise * (0.5 + errors / 10)

    assert searched(generator, noise_of) == Tuning(cost=12, prior=1, rarity=-0.5, bayes=0.3)


def test_the_search_ignores_the_margins_scale_and_takes_sturdier_settings_that_are_level(generator):
    targets, noise = np.eye(CLASSES, dtype=bool)[EVERY_ROW % CLASSES], generator.normal(size=(ROWS, CLASSES))

    def margins_of(tuning):
        return (targets + noise) * 2 ** round(tuning.cost)

    assert search(margins_of, targets, Tuning(), fixed=(), balanced=False) == Tuning(prior=0, bayes=0.6)


@pytest.mark.parametrize("scale", [0.5, 1])
def test_tuned_thresholds_follow_the_scores_and_nearly_match_the_best(scale, generator):
    chances = expit(2 * generator.normal(size=(ROWS, CLASSES)) - 1)
    truth, scores = drawn(generator, chances, True), chances * scale + (1 - scale)
    thresholds = tune_thresholds(scores, truth, SEVERAL, truth.sum(axis=0), 0.2)
    best = max(f1_scores(truth, choose(scores, np.full(CLASSES, each), SEVERAL))[0] for each in np.arange(1, 100) / 100)
    assert f1_scores(truth, choose(scores, thresholds, SEVERAL))[0] > best - 0.005
    assert thresholds.mean() == pytest.approx(0.38 * scale + 1 - scale, abs=0.07)


def test_thresholds_fall_with_rarity_and_further_when_balanced(generator):
    chances = expit(1.5 * generator.normal(size=(ROWS, CLASSES)) - 1.5 * np.arange(CLASSES))
    truth = drawn(generator, chances, True)
    plain, balanced = (tune_thresholds(chances, truth, SEVERAL, truth.sum(axis=0), each) for each in (0.2, 2))
    assert (np.diff(balanced) < 0).all() and balanced[-1] < plain[-1]
    macro = [f1_scores(truth, choose(chances, each, SEVERAL))[1] for each in (np.full(CLASSES, 0.5), plain, balanced)]
    assert macro == sorted(macro)


def test_every_row_gets_a_label_and_all_that_pass():
    scores, thresholds = np.array([[0.1, 0.08, 0.0], [0.6, 0.3, 0.4]]), np.array([0.5, 0.2, 0.5])
    assert choose(scores, thresholds, SEVERAL).tolist() == [[False, True, False], [True, True, False]]
    assert choose(scores, thresholds, replace(SEVERAL, multi_label=False)).tolist() == [[True, False, False]] * 2
    assert choose(scores, thresholds, replace(SEVERAL, allows_none=True)).sum(axis=1).tolist() == [0, 2]


@pytest.mark.parametrize(
    ("rows", "found", "missed"),
    [
        ([99, 1], [99, 0], "b"),
        ([99, 0], [99, 0], ""),
        ([90, 10], [90, 5], ""),
        ([50, 10, 20, 2, 2, 2], [50, 2, 0, 0, 0, 0], "cb"),
    ],
)
def test_which_labels_count_as_almost_never_predicted(rows, found, missed):
    assert "".join(each.label for each in neglected("abcdef"[: len(rows)], rows, found)) == missed


@pytest.mark.parametrize("seed", range(20))
def test_newtons_method_finds_scipys_minimum_within_bounds(seed):
    generator = np.random.default_rng(seed)
    inputs = generator.normal(size=(200, 6)) @ generator.normal(size=(6, 6)) * 10.0 ** generator.integers(-1, 2)
    is_true = generator.random(200) < expit(inputs @ generator.normal(size=6))
    least = np.where(generator.random(6) < 0.6, -generator.random(6), -np.inf)

    def loss_of(numbers):
        chances = expit(log_odds := inputs @ numbers)
        loss = np.logaddexp(0, np.where(is_true, -log_odds, log_odds)).sum()
        return loss, (chances - is_true) @ inputs, (chances * (1 - chances) * inputs.T) @ inputs

    def with_prior(numbers):
        return loss_of(numbers)[0] + numbers @ numbers / 2

    found = most_probable(loss_of, least)
    assert (found >= least).all()
    assert with_prior(found) < minimize(with_prior, np.zeros(6), bounds=[(low, None) for low in least]).fun + 0.01
