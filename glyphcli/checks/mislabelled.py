"""Rows whose label a model that never saw them firmly contradicts."""

import numpy as np

from glyphcli.console import silenced
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.split import fingerprints, fold_numbers
from glyphcli.models.hybrid.train_linear import LinearTrainer
from glyphcli.models.task import Task
from glyphcli.settings import ClassifierSettings
from glyphcli.text.batches import work_of
from glyphcli.text.normalising import code_points

# Half of a corpus this large is judge enough, and takes a third of the work of three folds.
_LARGE_CORPUS = 5_000_000
_FEWEST_TEXTS = 9
# In SVM margins, by which another class must beat the row's own.
_LEAST_LEAD = 0.5


def find_mislabelled(corpus: Corpus, count: int) -> list[tuple[int, str]]:
    """Row numbers, the most doubtful first, each with the label that it looks like."""
    if len(np.unique(fingerprints(corpus.groups or corpus.texts))) < _FEWEST_TEXTS:
        return []
    with silenced():
        task = Task.prepare(corpus, ClassifierSettings(holdout=0))
    numbers = fold_numbers(corpus, 2 if work_of(corpus.texts) > _LARGE_CORPUS else 3, seed=0)
    folds = [numbers == fold for fold in range(numbers.max() + 1)]
    trainer = LinearTrainer(task, code_points(corpus.texts, "nfkc", lower=True))
    leads, rivals = np.zeros(len(corpus), np.float32), np.zeros(len(corpus), int)
    for fold, margins in zip(folds, trainer.cross_validate(folds), strict=True):
        targets = task.targets[fold]
        own = margins.max(axis=1, where=targets, initial=-np.inf)
        margins[targets] = -np.inf
        leads[fold], rivals[fold] = margins.max(axis=1) - own, margins.argmax(axis=1)
    rows = np.argsort(-leads, kind="stable")[:count].tolist()
    return [(row, task.tree.classes[rivals[row]]) for row in rows if leads[row] > _LEAST_LEAD]
