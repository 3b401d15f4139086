"""Fitting the n-gram member: choose its tuning, then solve it on all rows and on each fold."""

import math
from dataclasses import replace

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.corpus.examples import Examples
from glyphcli.models.hybrid.folds import fold_masks
from glyphcli.models.hybrid.member import OutOfFold, margin_weight
from glyphcli.models.hybrid.ngrams.fold import Fold
from glyphcli.models.hybrid.ngrams.problem import Problem, Shape, Tuning
from glyphcli.models.hybrid.ngrams.search import search
from glyphcli.models.hybrid.ngrams.solving import margins_out_of_fold, solved
from glyphcli.models.task import Task
from glyphcli.simd import LANES
from glyphcli.text.ragged import Ragged, sample_rows

# An SVM leans on the few n-grams that set a list's entry apart, which OCR may have lost. Naive Bayes counts them
# all, and its margins lie further apart.
_LIST_TUNING, _LIST_WEIGHT = Tuning(bayes=1.0), 2.5
# The search sees a sample of at most so many classes and characters × blocks, so its time is bounded.
_SEARCHED_CLASSES, _SEARCHED_CHARACTERS = 256, 1_000_000
_FEWEST_SEARCHED_ROWS = 30
# On more characters × blocks of short texts, the search would take most of the time. These did best on validation
# rows, clean and disguised: for texts of a few words, and for sentences, which have n-grams to spare.
_MOST_SEARCHED_SHORT_TEXT, _SENTENCE_LENGTH = 400_000, 18
_PHRASE_TUNING, _SENTENCE_TUNING = Tuning(prior=0.5, bayes=0.3), Tuning(cost=0.5, rarity=0.45, bayes=0.5)
# Where one class has more than this share of the rows, the search would tune the others away.
_LOPSIDED = 0.9


def fit_ngrams(
    model: Artifact, task: Task, texts: Ragged, unlabelled: Ragged, masks: list[np.ndarray], *, fast: bool
) -> OutOfFold:
    """Add the member to `model`. Each of `masks` marks the rows of one fold. `unlabelled` rows are only guessed."""
    problem = _problem(task, texts)
    if task.is_list and problem.shape.short_texts:
        tuning, usual_weight = _LIST_TUNING, _LIST_WEIGHT
    else:
        tuning, usual_weight = _tuning(task, texts, problem, fast=fast), margin_weight(len(task.tree.classes))
    whole = Fold(problem, np.zeros(len(texts), bool))
    part, out_of_fold = solved(problem, _folds(problem, masks), whole, tuning, usual_weight, unlabelled)
    model.add("ngrams", part)
    return out_of_fold


def cross_validated(task: Task, texts: Ragged, masks: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `masks`, ascending, and their margins from SVMs that did not see them."""
    problem = _problem(task, texts)
    return margins_out_of_fold(problem, _folds(problem, masks), Tuning())


def _problem(task: Task, texts: Ragged) -> Problem:
    shape = Shape.of(texts, len(task.tree.classes))
    return Problem(Examples(texts, task.targets, task.tree.multi_label, task.given_weights), shape, task.settings.seed)


def _tuning(task: Task, texts: Ragged, problem: Problem, *, fast: bool) -> Tuning:
    usual, characters = problem.usual_tuning, len(texts.values)
    if not problem.shape.short_texts or characters * len(problem.blocks) <= _MOST_SEARCHED_SHORT_TEXT:
        return usual if fast else _searched(task, texts, problem.shape)
    if not usual.bayes:  # several labels a row, or many classes
        return usual
    return _PHRASE_TUNING if characters < _SENTENCE_LENGTH * len(texts) else _SENTENCE_TUNING


def _searched(task: Task, texts: Ragged, shape: Shape) -> Tuning:
    """On plain trigrams, which take a third of the time."""
    rows, classes = _sample(task.targets, texts)
    examples = Examples(texts, task.targets[:, classes], task.tree.multi_label, task.given_weights).take(rows)
    problem = Problem(examples, replace(shape, order=3, reach=0), task.settings.seed)
    folds = _folds(problem, fold_masks(task.rows.take(rows), len(classes), problem.seed))
    is_lopsided = examples.targets.mean(axis=0).max() > _LOPSIDED and not task.settings.balanced
    if is_lopsided or sum(len(fold.scored_rows) for fold in folds) < _FEWEST_SEARCHED_ROWS:
        return problem.usual_tuning
    targets = examples.targets[np.sort(np.concatenate([fold.scored_rows for fold in folds]))]
    return search(
        lambda tuning: margins_out_of_fold(problem, folds, tuning)[1],
        targets,
        problem.usual_tuning,
        fixed=() if problem.allows_bayes else ("bayes",),
        balanced=task.settings.balanced,
    )


def _sample(targets: np.ndarray, texts: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """The commonest classes, and some of their rows. Classes go first, because each may have only a few rows."""
    classes = np.sort(np.argsort(-targets.sum(axis=0), kind="stable")[:_SEARCHED_CLASSES])
    rows = np.flatnonzero(targets[:, classes].any(axis=1) | ~targets.any(axis=1))
    work = texts.lengths[rows].sum() * math.ceil(len(classes) / LANES)
    return rows[sample_rows(len(rows), work / _SEARCHED_CHARACTERS)], classes


def _folds(problem: Problem, masks: list[np.ndarray]) -> list[Fold]:
    return [Fold(problem, mask) for mask in masks if mask.any()]
