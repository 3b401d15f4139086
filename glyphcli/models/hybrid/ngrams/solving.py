"""Solving a problem on all its rows and on each fold, a block of classes at a time."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import count, product
from typing import TypeVar

import numpy as np

from glyphcli.artifacts import Arrays, Part
from glyphcli.console import progress, silenced
from glyphcli.models.hybrid.member import Opinion, OutOfFold
from glyphcli.models.hybrid.ngrams import svm, weights
from glyphcli.models.hybrid.ngrams.fold import Fold
from glyphcli.models.hybrid.ngrams.problem import Problem, Tuning
from glyphcli.text.familiarity import MEASURES
from glyphcli.text.ragged import Ragged, row_means
from glyphcli.threads import thread_map

T = TypeVar("T")

# Scoring reads this many training windows at once, which is more accurate than averaging them.
_SCORING_WINDOWS = 4
# What a respelled text keeps of its opinion as typed. The speller can make even foreign text look familiar.
_TYPED_SHARE_OF_MARGINS, _TYPED_SHARE_OF_FAMILIARITY = 0.15, 0.7


def solved(
    problem: Problem, folds: list[Fold], whole: Fold, tuning: Tuning, usual_weight: float, unlabelled: Ragged
) -> tuple[Part, OutOfFold]:
    """The member as the `whole` gives it, and what the blend needs of it."""
    classes, all_folds = problem.examples.targets.shape[1], [*folds, whole]
    packer, bias = weights.Packer(problem.frequencies, classes), np.zeros(classes, np.float32)
    rows, margins = _empty_margins(problem, folds)
    windows, owners = unlabelled.windows(_SCORING_WINDOWS * problem.shape.window)
    unknown = problem.tf_idf.features(windows)
    guesses = {fold: np.empty((len(unlabelled), classes), np.float32) for fold in all_folds}

    def solve(fold: Fold, block: slice) -> tuple[np.ndarray, ...]:
        found, width = fold.weights(block, tuning), _width(block)
        guesses[fold][:, block] = row_means(svm.margins(unknown, found), owners)[:, :width]
        margins[np.searchsorted(rows, fold.scored_rows), block] = fold.margins(found)[:, :width]
        if fold is not whole:
            return ()
        bias[block], found[0] = found[0, :width], 0  # rounded, it would leave unknown text tied between classes
        return packer.shrink(found, width)

    # Side by side, since a corpus of few classes has only one block to solve.
    packed = packer.join(problem.blocks, _for_each(solve, [whole, *folds], problem)[: len(problem.blocks)])
    out_of_fold = OutOfFold(rows, Opinion(margins, familiarity_of(rows, folds)), usual_weight, list(guesses.values()))
    return _part(problem, tuning, packed | {"bias": bias}), out_of_fold


def margins_out_of_fold(problem: Problem, folds: list[Fold], tuning: Tuning) -> tuple[np.ndarray, np.ndarray]:
    """The rows that the `folds` score, ascending, and their margins."""
    rows, margins = _empty_margins(problem, folds)

    def solve(fold: Fold, block: slice) -> None:
        found = fold.margins(fold.weights(block, tuning))
        margins[np.searchsorted(rows, fold.scored_rows), block] = found[:, : _width(block)]

    with silenced():
        _for_each(solve, folds, problem)
    return rows, margins


def familiarity_of(rows: np.ndarray, folds: list[Fold]) -> np.ndarray:
    """`rows` are those that the `folds` score, ascending."""
    familiarity = np.zeros((len(rows), MEASURES), np.float32)
    for fold in folds:
        familiarity[np.searchsorted(rows, fold.scored_rows)] = fold.familiarity()
    return familiarity


def _empty_margins(problem: Problem, folds: list[Fold]) -> tuple[np.ndarray, np.ndarray]:
    rows = np.sort(np.concatenate([np.zeros(0, int), *(fold.scored_rows for fold in folds)]))
    return rows, np.empty((len(rows), problem.examples.targets.shape[1]), np.float32)


def _width(block: slice) -> int:
    """Weights are padded past it."""
    return block.stop - block.start


def _for_each(solve: Callable[[Fold, slice], T], folds: list[Fold], problem: Problem) -> list[T]:
    jobs, done = list(product(folds, problem.blocks)), count(1)
    with progress("Solving", len(jobs)) as report:

        def run(job: tuple[Fold, slice]) -> T:
            result = solve(*job)
            report(next(done), f"{len(problem.frequencies):,} n-grams")
            return result

        return thread_map(run, jobs, most=problem.most_solvers)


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
    return Part(numbers, {"key_steps": problem.trie.packed()} | idf | packed)
