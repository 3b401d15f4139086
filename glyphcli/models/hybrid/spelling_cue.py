"""Whether the labels are about spelling itself, as "simplified" and "traditional" are. Folding would erase those."""

import numpy as np

from glyphcli.models.hybrid.member import OutOfFold
from glyphcli.models.hybrid.ngrams.search import is_gain
from glyphcli.models.task import Task
from glyphcli.spelling.forms import Forms
from glyphcli.text.ragged import Ragged

# There are only so many ways to spell, and a sample shows them.
_MOST_CLASSES, _MOST_ROWS, _CHARACTERS = 8, 1_000, 100
# On fewer, n-grams know so little that a topic full of loanwords would pass for a spelling.
_FEWEST_ROWS = 100
# Spelling is what the labels mean only if it alone is far better than the n-grams: in the share of rows, in standard
# errors, and in its errors beside theirs. Where it merely goes with a label, as old kanji with an author, it is folded.
_LEAST_GAIN, _STANDARD_ERRORS, _MOST_ERRORS = 0.15, 3, 1 / 3


def is_told_by_spelling(task: Task, surface: Ragged, forms: Forms, ngrams: OutOfFold) -> bool:
    if len(task.tree.classes) > _MOST_CLASSES:
        return False
    # One of each family, or a row would be known by its near copies, which the n-grams never saw.
    families = np.array(task.rows.take(ngrams.rows).families, np.int64)
    rows = np.sort(ngrams.rows[np.unique(families, return_index=True)[1][:_MOST_ROWS]])
    if len(rows) < _FEWEST_ROWS:
        return False
    truth, texts = task.targets[rows], surface.take(rows).heads(_CHARACTERS)
    by_spelling, by_ngrams = (
        truth[np.arange(len(rows)), logits.argmax(axis=1)].astype(float)
        for logits in (_spelling_logits(texts, forms, truth), ngrams.logits_of(rows))
    )
    gains, is_nearly_right = by_spelling - by_ngrams, (1 - by_spelling).sum() <= _MOST_ERRORS * (1 - by_ngrams).sum()
    return is_nearly_right and gains.mean() > _LEAST_GAIN and is_gain(gains, _STANDARD_ERRORS)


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
