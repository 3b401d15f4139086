"""The n-gram member again, fitted on the labelled rows and on the lessons."""

from dataclasses import replace

import numpy as np

from glyphcli.artifacts import Artifact, Part
from glyphcli.console import note
from glyphcli.corpus.examples import Examples, class_weights
from glyphcli.models.hybrid.member import Opinion, OutOfFold
from glyphcli.models.hybrid.ngrams.fold import Fold
from glyphcli.models.hybrid.ngrams.problem import Problem, Shape, Tuning
from glyphcli.models.hybrid.ngrams.search import is_gain, merits_of
from glyphcli.models.hybrid.ngrams.solving import familiarity_of, margins_out_of_fold, solved
from glyphcli.models.hybrid.teaching.guessed import Guessed, keys_of
from glyphcli.models.hybrid.texts import Texts
from glyphcli.models.task import Task
from glyphcli.text.ragged import Ragged

# As chosen on validation rows of five corpora: what a guessed row weighs beside a labelled one, and how many times
# its usual weight naive Bayes gets, which averages the guesses' errors away.
_GUESS_WEIGHT, _MORE_BAYES = 0.3, 2
# In standard errors. Text of the same kind gains several, and text of another kind about none.
_LEAST_GAIN = 0.5
_UNLABELLED_FOLDS = 5


def fit_pupil(
    model: Artifact, task: Task, texts: Texts, lessons: list[np.ndarray], masks: list[np.ndarray], untaught: OutOfFold
) -> OutOfFold:
    """Replace the `untaught` n-grams in `model`, unless they do better on the folds, as after text of another kind."""
    unlabelled = texts.unlabelled_meant
    both = texts.folded.followed_by(unlabelled)
    weights = np.full(len(both), _GUESS_WEIGHT, np.float32)
    weights[: len(task.rows)] = task.weights
    targets = [np.concatenate([task.targets, lesson]) for lesson in lessons]
    examples = Examples(both, targets[-1], task.tree.multi_label, weights)
    problem = Problem(examples, Shape.of(both, len(task.tree.classes)), task.settings.seed)
    folds = [Fold(problem, np.pad(mask, (0, len(unlabelled))), own) for mask, own in zip(masks, targets, strict=False)]
    tuning = replace(problem.usual_tuning, bayes=_MORE_BAYES * problem.usual_tuning.bayes)
    whole = Fold(problem, np.zeros(len(both), bool))
    part, taught = solved(problem, folds, whole, tuning, untaught.usual_weight, unlabelled.take(np.arange(0)))
    if not _has_gained(taught, untaught, task):
        note("The guessed labels did not help on validation rows, so the n-grams keep to the labelled ones.")
        return untaught
    model.add("ngrams", part)
    model.add("guessed", _unseen_opinions(problem, tuning, unlabelled))
    return taught


def _unseen_opinions(problem: Problem, tuning: Tuning, unlabelled: Ragged) -> Part:
    """The `unlabelled` rows are the problem's last."""
    keys, labelled = keys_of(unlabelled), len(problem.examples.tokens) - len(unlabelled)
    numbers = np.pad(np.unique(keys, return_inverse=True)[1] % _UNLABELLED_FOLDS, (labelled, 0), constant_values=-1)
    folds = [Fold(problem, numbers == number) for number in range(numbers.max() + 1)]
    rows, margins = margins_out_of_fold(problem, folds, tuning)
    return Guessed.part(keys, Opinion(margins, familiarity_of(rows, folds)))


def _has_gained(taught: OutOfFold, untaught: OutOfFold, task: Task) -> bool:
    """With no rows to tell by, the gain is taken on trust."""
    truth = task.targets[taught.rows]
    if not len(truth):
        return True
    gains = merits_of(taught.opinion.logits, truth) - merits_of(untaught.opinion.logits, truth)
    gains *= class_weights(truth) if task.settings.balanced else 1
    gains *= task.weights[taught.rows]
    return is_gain(gains, _LEAST_GAIN)
