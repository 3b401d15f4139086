"""Rows whose label a model that never saw them firmly contradicts."""

from dataclasses import replace

import numpy as np

from glyphcli.console import silenced
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.split import even_folds
from glyphcli.models.hybrid.ngrams.train import cross_validated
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
    if not any(map(str.strip, corpus.texts)):
        return []
    with silenced():
        task = Task.prepare(replace(corpus, groups=None), ClassifierSettings(holdout=0))
    if len(set(task.rows.families or ())) < _FEWEST_TEXTS:
        return []
    folds = even_folds(task.rows, 2 if work_of(corpus.texts) > _LARGE_CORPUS else 3, seed=0)
    targets = task.targets
    _, margins = cross_validated(task, code_points(corpus.texts, "nfkc", lower=True), folds)
    own = margins.max(axis=1, where=targets, initial=-np.inf)
    margins[targets] = -np.inf
    leads, rivals = margins.max(axis=1) - own, margins.argmax(axis=1)
    # No model can have learnt the label of a row that alone has it.
    leads[~targets[:, targets.sum(axis=0) > 1].any(axis=1)] = 0
    rows = np.argsort(-leads, kind="stable")[:count].tolist()
    return [(row, task.tree.classes[rivals[row]]) for row in rows if leads[row] > _LEAST_LEAD]
