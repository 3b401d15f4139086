"""Whether the labels are about spelling itself, as "simplified" and "traditional" are. Folding would erase those."""

import numpy as np

from glyphcli.models.hybrid.member import OutOfFold
from glyphcli.models.task import Task
from glyphcli.spelling.forms import Forms
from glyphcli.text.ragged import Ragged, sample_rows

# There are only so many ways to spell, and a sample shows them.
_MOST_CLASSES, _MOST_ROWS, _CHARACTERS = 8, 1_000, 100
# On fewer, n-grams know so little that a topic full of loanwords would pass for a spelling.
_FEWEST_ROWS = 50
# Spelling is what the labels mean only if it alone is far better than the n-grams: in the share of rows, in standard
# errors, and in its errors beside theirs. Where it merely goes with a label, as old kanji with an author, it is folded.
_LEAST_GAIN, _STANDARD_ERRORS, _MOST_ERRORS = 0.15, 3, 1 / 3


def is_told_by_spelling(task: Task, surface: Ragged, forms: Forms, ngrams: OutOfFold) -> bool:
    if len(task.tree.classes) > _MOST_CLASSES:
        return False
    # One of each family, or a row would be known by its near copies, which the n-grams never saw.
    rows, scored = (_one_a_family(task, some) for some in (np.arange(len(task.rows)), ngrams.rows))
    if len(rows) < _FEWEST_ROWS or not len(scored):
        return False
    logits = _spelling_logits(surface.take(rows).heads(_CHARACTERS), forms, task.targets[rows])
    own, theirs = (
        1 - task.targets[some, each.argmax(axis=1)].mean()
        for some, each in ((rows, logits), (scored, ngrams.logits_of(scored)))
    )
    least_gain = max(_LEAST_GAIN, _STANDARD_ERRORS * np.sqrt(theirs * (1 - theirs) / len(scored)))
    return own <= _MOST_ERRORS * theirs and theirs - own > least_gain


def _one_a_family(task: Task, rows: np.ndarray) -> np.ndarray:
    rows = rows[sample_rows(len(rows), len(rows) / _MOST_ROWS)]
    return np.sort(rows[np.unique(np.array(task.rows.take(rows).families, np.int64), return_index=True)[1]])


def _spelling_logits(texts: Ragged, forms: Forms, truth: np.ndarray) -> np.ndarray:
    """Naive Bayes over which of its equal forms each character has. A row is scored by all the others."""
    alphabet, letters = np.unique(texts.values, return_inverse=True)
    families = np.unique(forms.of(alphabet), return_inverse=True)[1]
    owners = np.repeat(np.arange(len(texts)), texts.lengths)
    owners, letters = np.divmod(np.unique(owners * len(alphabet) + letters), len(alphabet))  # once a row
    logits = np.zeros(truth.shape)
    for label, has_label in enumerate(truth.T):
        is_own = has_label[owners]
        counts = np.bincount(letters[is_own], minlength=len(alphabet)) + 0.5
        shares = (counts[letters] - is_own) / (np.bincount(families, counts)[families[letters]] - is_own)
        logits[:, label] = np.bincount(owners, np.log(shares), len(texts))
    return logits
