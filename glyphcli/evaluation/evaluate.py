"""Scoring saved models on data files, or on the rows that they held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from glyphcli.console import note
from glyphcli.corpus.copies import TEMPLATED
from glyphcli.corpus.corpus import Corpus, Labels
from glyphcli.corpus.files.loading import read_corpus
from glyphcli.corpus.labels.tree import MAX_CLASSES
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError, require
from glyphcli.evaluation import metrics
from glyphcli.models.base import Model
from glyphcli.models.decision import Decision, abstains
from glyphcli.models.loading import load
from glyphcli.models.neglect import Neglected, neglected, note_neglected
from glyphcli.models.overlap import trained_rows
from glyphcli.models.track_record import TrackRecord
from glyphcli.models.verdicts import Verdicts, verdicts_of
from glyphcli.settings import DecisionOptions, Measure


@dataclass(frozen=True)
class Evaluation:
    model_name: str
    data_name: str
    model: Model
    corpus: Corpus
    probabilities: np.ndarray
    options: DecisionOptions
    # What was done to the texts, if anything.
    disguise: str = ""
    # How many of the rows the model was trained on.
    trained_rows: int = 0

    @property
    def rows_name(self) -> str:
        return f"{self.data_name} + {self.disguise}" if self.disguise else self.data_name

    @property
    def abstains(self) -> bool:
        return abstains(self.model.tree, self.options)

    @cached_property
    def verdicts(self) -> Verdicts:
        return verdicts_of(self.model, self.corpus.texts, self.probabilities, self.options)

    @property
    def decisions(self) -> list[Decision]:
        return self.verdicts.decisions

    @cached_property
    def answers(self) -> metrics.Answers:
        return metrics.answers(self.corpus.labels, self.decided, self.verdicts.answered, self.model.tree)

    @cached_property
    def record(self) -> TrackRecord:
        """Of the model's usual answers, whatever the options."""
        tree, thresholds = self.model.tree, self.model.thresholds
        return TrackRecord.of(self.probabilities, tree.targets(self.corpus.labels), thresholds, tree)

    @cached_property
    def decided(self) -> list[Labels]:
        return [tuple(label for label, _ in decision) for decision in self.decisions]

    @cached_property
    def scores(self) -> metrics.Scores:
        return metrics.score(self.corpus.labels, self.decided, self.model.tree)

    def measured(self, measure: Measure | None = None) -> float:
        """By default accuracy, or micro-F1 where a row may have several labels."""
        scores, known = self.scores, self.model.tree.index
        recalls = (each.recall for each in scores.classes if each.support and each.label in known)
        return {
            "accuracy": scores.accuracy,
            "micro-f1": scores.micro_f1,
            "macro-f1": scores.macro_f1,
            "lowest-recall": min(recalls, default=0),
            "precision": self.answers.share_right or 0,
        }[measure or ("micro-f1" if self.model.tree.multi_label else "accuracy")]

    @cached_property
    def neglected(self) -> list[Neglected]:
        """An abstention is no neglect, so with any there is no telling."""
        if self.abstains:
            return []
        rows = {each.label: each.support for each in self.scores.classes}
        found = {each.label: round(each.recall * each.support) for each in self.scores.classes}
        labels = self.model.tree.classes
        return neglected(labels, *([counts.get(label, 0) for label in labels] for counts in (rows, found)))

    @cached_property
    def calibration(self) -> metrics.Calibration:
        return metrics.calibration(self.probabilities, self.corpus.labels, self.model.tree)


def evaluate(model: Model, corpus: Corpus, options: DecisionOptions, model_name: str, data_name: str) -> Evaluation:
    require(len(corpus), f"{corpus.name} has no rows to score.")
    if unknown := _unknown_labels(model, corpus):
        message = f"{model_name} never saw {len(unknown):,} of the labels in {data_name}, such as '{unknown[0]}'."
        require(len(unknown) <= MAX_CLASSES, f"{message} Check --label-column.")
        note(message)
    return Evaluation(model_name, data_name, model, corpus, model.predict_proba(corpus.texts), options)


def evaluate_files(
    models: Sequence[Path], data: Sequence[Path], read_options: ReadOptions, options: DecisionOptions
) -> list[Evaluation]:
    """Each model on each file of `data` or, given none, on its own held-out rows."""
    read_once = cache(read_corpus)
    results = []
    for path in models:
        model = load(path)
        model.announce(options)
        for file in data:
            corpus = read_once(file, read_options, model.precedent)
            result = evaluate(model, corpus, options, str(path), str(file))
            results.append(replace(result, trained_rows=trained_rows(model.artifact, corpus)))
        if data:
            continue
        origin, held_out = model.artifact.meta["origin"], model.artifact.arrays["held_out"]
        if not len(held_out):
            note(f"{path} held no rows out, so it can be scored only with --data.")
            continue
        if origin["path"] in ("", "-"):
            note(f"{path} was not trained from a file, so it can be scored only with --data.")
            continue
        source = recorded_corpus(path, origin["path"])
        held = _held_out_rows(model, path, read_once(source, _overruled(origin, read_options), model.precedent))
        results.append(evaluate(model, held, options, str(path), f"{_short(source)} (held out)"))
    require(
        results,
        "No model has held-out rows to be scored on. Give --data, or train with --holdout 0.1 on several rows a label.",
    )
    for result in results:
        balanced = result.model.settings["class_weight"] == "balanced"
        note_neglected(result.neglected, f"On {result.data_name}, {result.model_name}", balanced=balanced)
    return results


def _overruled(origin: dict[str, Any], given: ReadOptions) -> ReadOptions:
    return ReadOptions.from_mapping(ReadOptions(**origin["options"]).changed() | given.changed())


def _held_out_rows(model: Model, path: Path, corpus: Corpus) -> Corpus:
    origin, numbers = model.artifact.meta["origin"], model.artifact.arrays["held_out"]
    require(
        corpus.sha256 == origin["sha256"],
        f"{corpus.name} has changed since {path} was trained, and its held-out rows with it. Retrain, or give --data.",
    )
    held = corpus.take(np.flatnonzero(np.isin(corpus.file_rows, numbers)))
    rows = origin["training_rows"] + len(numbers) + origin["set_aside_rows"]
    require(
        len(held) and len(corpus) + corpus.set_aside == rows and not _unknown_labels(model, held),
        f"{corpus.name} is not read as it was when {path} was trained. Retrain, or give --data.",
    )
    if origin["is_templated"]:
        note(f"{corpus.name}: {TEMPLATED}")
    return held


def _unknown_labels(model: Model, corpus: Corpus) -> list[str]:
    return sorted(corpus.distinct_labels() - model.tree.columns_below.keys())


def recorded_corpus(model: Path, recorded: str) -> Path:
    """The corpus where it was or, if its folder has moved, under its name in the current one."""
    if recorded in ("", "-"):
        raise GlyphError(f"{model} was not trained from a file, so its rows are gone. Give --data.")
    found = next((path for path in (Path(recorded), Path(Path(recorded).name)) if path.exists()), None)
    if found is None:
        raise GlyphError(f"{model} was trained on {recorded}, which is gone. Put it back, or give --data.")
    return found


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
