"""What every trainer starts from: the training rows, their targets, and a record of where they came from."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from glyphcli.artifacts import Arrays, Artifact
from glyphcli.console import note
from glyphcli.corpus.copies import with_families
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.examples import Examples
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.corpus.split import hold_out, validation_folds, without_seen
from glyphcli.errors import require
from glyphcli.models.decision import choose, tune_thresholds
from glyphcli.models.neglect import neglected, note_neglected
from glyphcli.models.overlap import remembered
from glyphcli.settings import ClassifierSettings
from glyphcli.text.ragged import Ragged
from glyphcli.text.scripts import first_shown

# Fewer are more likely topics with one example each, which the nearest entry answers worse than n-grams do.
_FEWEST_ENTRIES = 100
# What macro-F1 counts beside micro-F1 in tuning thresholds, as a rule and if classes are to be balanced.
_MACRO_WEIGHT, _BALANCED_MACRO_WEIGHT = 0.2, 2.0


@dataclass(frozen=True)
class Task:
    settings: ClassifierSettings
    tree: LabelTree
    rows: Corpus
    # For learning curves only: nothing may be fitted, tuned or stopped on these.
    held_out: Corpus
    held_out_numbers: np.ndarray

    @classmethod
    def prepare(cls, corpus: Corpus, settings: ClassifierSettings, seen: np.ndarray | None = None) -> "Task":
        """`seen` are the fingerprints of texts that an input of this training was fitted on."""
        tree = LabelTree.infer(corpus)
        corpus = with_families(corpus)
        if tree.separator:
            deepest = {row: tree.deepest(row) for row in set(corpus.labels)}
            corpus = replace(corpus, labels=[deepest[row] for row in corpus.labels])
        held = hold_out(corpus, settings.holdout, settings.seed)
        if seen is not None:
            held = without_seen(corpus, held, seen)
        rows = corpus.take(np.flatnonzero(~held)) if held.any() else corpus
        require(any(map(first_shown, rows.texts)), f"Every text in {corpus.name} is blank. Check --text-column.")
        note(f"{corpus.name}: {tree.describe()}; training on {len(rows):,} rows, {held.sum():,} held out.")
        numbers = np.flatnonzero(held)
        return cls(settings, tree, rows, corpus.take(numbers), np.asarray(corpus.file_rows, np.int32)[numbers])

    @cached_property
    def targets(self) -> np.ndarray:
        return self.tree.targets(self.rows.labels)

    @cached_property
    def given_weights(self) -> np.ndarray | None:
        """None lets a fit skip the work of weighing."""
        return None if self.rows.weights is None else np.array(self.rows.weights, np.float32)

    @cached_property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.rows), np.float32) if self.given_weights is None else self.given_weights

    @property
    def is_list(self) -> bool:
        """Whether most labels have a single row, so that the task is to find the entry that a text is."""
        return (
            not self.tree.multi_label
            and len(self.tree.classes) >= _FEWEST_ENTRIES
            and len(self.rows) < 2 * len(self.tree.classes)
        )

    def examples(self, training: Ragged, held_out: Ragged) -> tuple[Examples, Examples]:
        """These tokens of the training and the held-out rows, each with their targets."""
        multi_label, held_out_targets = self.tree.multi_label, self.tree.targets(self.held_out.labels)
        examples = Examples(training, self.targets, multi_label, self.given_weights)
        return examples, Examples(held_out, held_out_targets, multi_label)

    def threshold_rows(self) -> np.ndarray:
        """The validation rows of a model that has only thresholds to tune; one label a row needs none."""
        if not self.tree.multi_label:
            return np.zeros(len(self.rows), bool)
        return validation_folds(self.rows, 0.15, self.settings.seed)[0]

    def artifact(self, kind: str, meta: dict[str, Any], arrays: Arrays) -> Artifact:
        """A trainer's results with what all models carry, but for their thresholds."""
        origin = self.rows.origin() | {"training_rows": len(self.rows), "held_out_rows": len(self.held_out)}
        header = {"settings": asdict(self.settings), "labels": asdict(self.tree), "origin": origin}
        shared = {"held_out": self.held_out_numbers, "trained": remembered(self.rows)}
        return Artifact(kind, header | meta, arrays | shared)

    def with_thresholds(
        self, model: Artifact, validation: np.ndarray, scores: np.ndarray, macro_weight: float = _MACRO_WEIGHT
    ) -> Artifact:
        """`scores` are its probabilities for the `validation` rows."""
        truth, thresholds = self.targets[validation], np.full(len(self.tree.classes), 0.5)
        if self.tree.multi_label:
            weight = _BALANCED_MACRO_WEIGHT if self.settings.balanced else macro_weight
            thresholds = tune_thresholds(scores, truth, self.tree, self.targets.sum(axis=0), weight)
        if len(scores):
            found = choose(scores, thresholds, self.tree) & truth
            neglect = neglected(self.tree.classes, truth.sum(axis=0).tolist(), found.sum(axis=0).tolist())
            note_neglected(neglect, "On validation rows, the model", balanced=self.settings.balanced)
        model.arrays["thresholds"] = thresholds
        return model
