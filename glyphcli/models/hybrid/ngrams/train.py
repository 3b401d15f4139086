"""Fitting the n-gram member: choose its tuning, then solve it on all rows and on each fold."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from itertools import count, product
from typing import Any

import numpy as np

from glyphcli.artifacts import Arrays, Artifact, Part
from glyphcli.console import progress, silenced
from glyphcli.corpus.examples import Examples
from glyphcli.models.hybrid.folds import fold_masks
from glyphcli.models.hybrid.member import Opinion, OutOfFold
from glyphcli.models.hybrid.ngrams import weights
from glyphcli.models.hybrid.ngrams.fold import Fold
from glyphcli.models.hybrid.ngrams.problem import Problem, Shape, Tuning
from glyphcli.models.hybrid.ngrams.search import search
from glyphcli.models.task import Task
from glyphcli.simd import LANES
from glyphcli.text.ragged import Ragged, sample_rows
from glyphcli.text.tf_idf import FAMILIARITY_MEASURES
from glyphcli.threads import thread_map

# Margins that are only compared or calibrated need less precision than those that are kept.
_TOLERANCE, _FOLD_TOLERANCE = 0.03, 0.1
# Scoring reads this many training windows at once, which is more accurate than averaging them.
_SCORING_WINDOWS = 4
# What a respelled text keeps of its opinion as typed. The speller can make even foreign text look familiar.
_TYPED_SHARE_OF_MARGINS, _TYPED_SHARE_OF_FAMILIARITY = 0.15, 0.7
# Margins lie closer together the more classes there are: the blend's usual weight is this times their logarithm.
_WEIGHT_A_NAT, _LEAST_WEIGHT = 1.7, 5.0
# An SVM leans on the few n-grams that set a list's entry apart, which OCR may have lost. Naive Bayes counts them
# all, and its margins lie further apart.
_LIST_TUNING, _LIST_WEIGHT = Tuning(bayes=1.0), 2.5
# The search sees a sample of at most so many classes and characters × blocks, so its time is bounded.
_SEARCHED_CLASSES, _SEARCHED_CHARACTERS = 256, 1_000_000
_FEWEST_SEARCHED_ROWS = 30
# Where one class has more than this share of the rows, the search would tune the others away.
_LOPSIDED = 0.9


def fit_ngrams(model: Artifact, task: Task, texts: Ragged, masks: list[np.ndarray], *, fast: bool) -> OutOfFold:
    """Add the member to `model`. Each of `masks` marks the rows of one fold."""
    problem = _problem(task, texts)
    if task.is_list and problem.shape.short_texts:
        tuning, usual_weight = _LIST_TUNING, _LIST_WEIGHT
    else:
        tuning = problem.usual_tuning if fast else _searched(task, texts, problem.shape)
        usual_weight = max(_WEIGHT_A_NAT * math.log(len(task.tree.classes)), _LEAST_WEIGHT)
    whole, scored = Fold(problem, np.zeros(len(texts), bool)), _folds(problem, masks)
    packer = weights.Packer(problem.frequencies, len(task.tree.classes))

    def solve(block: slice) -> tuple[np.ndarray, ...]:
        return packer.shrink(whole.weights(block, tuning, _TOLERANCE)[:, : block.stop - block.start])

    # Side by side, since a corpus of few classes has only one block to solve.
    jobs = [partial(solve, block) for block in problem.blocks] + _margin_jobs(problem, scored, tuning)
    results = _run(jobs, problem, "Solving")
    model.add("ngrams", _part(problem, tuning, packer.join(problem.blocks, results[: len(problem.blocks)])))

    rows, margins = _in_row_order(problem, scored, results[len(problem.blocks) :])
    familiarity = np.zeros((len(texts), FAMILIARITY_MEASURES), np.float32)
    for fold in scored:
        familiarity[fold.scored_rows] = fold.familiarity()
    return OutOfFold(rows, Opinion(margins, familiarity[rows]), usual_weight)


def cross_validated(task: Task, texts: Ragged, masks: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `masks`, ascending, and their margins from SVMs that did not see them."""
    problem = _problem(task, texts)
    return _out_of_fold(problem, _folds(problem, masks), Tuning())


def _problem(task: Task, texts: Ragged) -> Problem:
    shape = Shape.of(texts, len(task.tree.classes))
    return Problem(Examples(texts, task.targets, task.tree.multi_label, task.weights), shape, task.settings.seed)


def _part(problem: Problem, tuning: Tuning, packed: Arrays) -> Part:
    tf_idf = problem.tf_idf
    numbers = {
        "reach": tf_idf.reach,
        "window": _SCORING_WINDOWS * problem.shape.window,
        "unit": weights.UNIT,
        "typed_share_of_margins": _TYPED_SHARE_OF_MARGINS,
        "typed_share_of_familiarity": _TYPED_SHARE_OF_FAMILIARITY,
        "tuning": asdict(tuning),
    }
    idf = {"idf": tf_idf.weights.astype(np.float16), "unknown_idf": tf_idf.unknown_weights}
    return Part(numbers, {"key_steps": tf_idf.trie.packed()} | idf | packed)


def _searched(task: Task, texts: Ragged, shape: Shape) -> Tuning:
    """On plain trigrams, which take a third of the time."""
    rows, classes = _sample(task.targets, texts)
    examples = Examples(texts, task.targets[:, classes], task.tree.multi_label, task.weights).take(rows)
    problem = Problem(examples, replace(shape, order=3, reach=0), task.settings.seed)
    folds = _folds(problem, fold_masks(task.rows.take(rows), len(classes), problem.seed))
    is_lopsided = examples.targets.mean(axis=0).max() > _LOPSIDED and not task.settings.balanced
    if is_lopsided or sum(len(fold.scored_rows) for fold in folds) < _FEWEST_SEARCHED_ROWS:
        return problem.usual_tuning
    targets = examples.targets[np.sort(np.concatenate([fold.scored_rows for fold in folds]))]
    return search(
        lambda tuning: _out_of_fold(problem, folds, tuning)[1],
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


def _out_of_fold(problem: Problem, folds: list[Fold], tuning: Tuning) -> tuple[np.ndarray, np.ndarray]:
    with silenced():
        return _in_row_order(problem, folds, _run(_margin_jobs(problem, folds, tuning), problem, "Folds"))


def _margin_jobs(problem: Problem, folds: list[Fold], tuning: Tuning) -> list[Callable[[], Any]]:
    return [partial(fold.margins, block, tuning, _FOLD_TOLERANCE) for fold, block in product(folds, problem.blocks)]


def _in_row_order(problem: Problem, folds: list[Fold], results: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The results of `_margin_jobs` as the rows, ascending, and their margins."""
    rows = np.sort(np.concatenate([np.zeros(0, int), *(fold.scored_rows for fold in folds)]))
    margins = np.empty((len(rows), problem.examples.targets.shape[1]), np.float32)
    for (fold, block), result in zip(product(folds, problem.blocks), results, strict=True):
        margins[np.searchsorted(rows, fold.scored_rows), block] = result
    return rows, margins


def _run(jobs: list[Callable[[], Any]], problem: Problem, title: str) -> list[Any]:
    done = count(1)
    with progress(title, len(jobs)) as report:

        def run(job: Callable[[], Any]) -> Any:
            result = job()
            report(next(done), f"{len(problem.frequencies):,} n-grams")
            return result

        return thread_map(run, jobs, most=problem.most_solvers)
