"""Training a baseline, with the same split and the same tuned thresholds as every other model."""

import numpy as np

from glyphcli.artifacts import Arrays, Artifact
from glyphcli.corpus.corpus import Corpus
from glyphcli.models.baselines.model import library_of
from glyphcli.models.decision import probabilities
from glyphcli.models.task import Task
from glyphcli.settings import BaselineSettings, RunOptions
from glyphcli.text.normalising import code_points

# Documents that are typically longer than this are few, and train better as many windows.
_LONG_DOCUMENT = 3_000
_METHODS_OF = {"topics": ("lsi", "lda"), "epochs": ("fasttext", "lda"), "tokens": ("fasttext",)}


def train_baseline(corpus: Corpus, settings: BaselineSettings, run: RunOptions | None = None) -> Artifact:
    """Baselines have no device and no checkpoints, so `run` does not matter."""
    idle = [name for name, methods in _METHODS_OF.items() if settings.method not in methods]
    settings.warn_of_idle(idle + ["top", "c"] * (settings.method == "fasttext"), f"the method is {settings.method}")
    task, library = Task.prepare(corpus, settings), library_of(settings)

    def fit(rows: np.ndarray) -> Arrays:
        texts = task.rows.take(rows).texts
        if np.median([len(text) for text in texts]) > _LONG_DOCUMENT:
            windows, owners = code_points(texts).windows(library.WINDOW)
            texts, rows = windows.strings(), rows[owners]
        return library.fit(texts, task.targets[rows], task.tree.multi_label, settings)

    validation = task.threshold_rows()
    scores = np.zeros((0, len(task.tree.classes)))
    if validation.any():
        logits = library.scorer(fit(np.flatnonzero(~validation)), settings)
        scores = probabilities(logits(task.rows.take(np.flatnonzero(validation)).texts), multi_label=True)
    return task.with_thresholds(task.artifact("baseline", {}, fit(np.arange(len(task.rows)))), validation, scores)
