"""Training the recommended model. Each part adds itself to the artifact; the last two fit on out-of-fold rows."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.console import note, warn
from glyphcli.corpus.corpus import Corpus
from glyphcli.glyphs.codes import glyph_arrays
from glyphcli.models.hybrid.calibration import Blended, Calibration
from glyphcli.models.hybrid.encoder.member import EncoderMember
from glyphcli.models.hybrid.encoder.train import fit_encoder, open_encoder
from glyphcli.models.hybrid.fit_blend import fit_blend, shared_rows
from glyphcli.models.hybrid.fit_calibration import fit_calibration
from glyphcli.models.hybrid.folds import fold_masks
from glyphcli.models.hybrid.member import Member, OutOfFold
from glyphcli.models.hybrid.model import Panel
from glyphcli.models.hybrid.nearest.train import fit_nearest, suits_nearest
from glyphcli.models.hybrid.ngrams.train import fit_ngrams
from glyphcli.models.hybrid.spelling_cue import is_told_by_spelling
from glyphcli.models.hybrid.teaching.choice import note_few_labels, texts_to_learn
from glyphcli.models.hybrid.teaching.lessons import lessons_of
from glyphcli.models.hybrid.teaching.pupil import fit_pupil
from glyphcli.models.hybrid.texts import prepared_texts
from glyphcli.models.task import Task
from glyphcli.models.track_record import TrackRecord
from glyphcli.settings import HybridSettings, RunOptions
from glyphcli.spelling.speller import Speller
from glyphcli.text.gibberish import gibberish_like
from glyphcli.text.ragged import Ragged

# With fewer, the blend and the calibration stay near their usual values.
_FEWEST_CALIBRATING_ROWS = 30


def train_hybrid(corpus: Corpus, settings: HybridSettings, run: RunOptions, cae: Path | None = None) -> Artifact:
    _warn_of_idle_options(settings, run, cae)
    glyphs = glyph_arrays(cae)
    task = Task.prepare(corpus, replace(settings, network=settings.has_network))
    more = texts_to_learn(task, settings)
    if not settings.pretrained:
        note_few_labels(task)
    model = task.artifact("hybrid", {}, {})
    model.meta["origin"]["unlabelled_rows"] = len(more)
    encode = open_encoder(model, settings.pretrained, run, kept=not settings.distil) if settings.pretrained else None
    with prepared_texts(model, task, more, glyphs if settings.lookalikes else None) as texts:
        all_masks = fold_masks(task.rows, len(task.tree.classes), settings.seed)
        masks = [mask for mask in all_masks if mask.any()]
        members = {"ngrams": fit_ngrams(model, task, texts.folded, texts.unlabelled_meant, masks, fast=settings.fast)}
        speller = texts.speller()
    if texts.forms and is_told_by_spelling(task, texts.surface, texts.forms, members["ngrams"]):
        warn("Spelling alone tells these labels apart, so text is taken as it is typed, as with --no-lookalikes.")
        return train_hybrid(corpus, replace(settings, lookalikes=False), run, cae)
    if settings.lookalikes and task.is_list and suits_nearest(texts.surface):
        members["nearest"] = fit_nearest(model, texts.surface, task.targets, masks)
    if settings.has_network:
        from glyphcli.models.hybrid.network.train import fit_network

        members["network"] = fit_network(model, task, settings, run, texts.folded, texts.held_out, glyphs, all_masks[0])
    if encode:
        members["encoder"] = fit_encoder(model, task, encode, speller, texts.surface, texts.unlabelled, masks)
    if more:
        lessons = lessons_of([member for member in members.values() if member.guesses], task, masks)
        members["ngrams"] = fit_pupil(model, task, texts, lessons, masks, members["ngrams"])
    if settings.distil:
        del members["encoder"]
        model.remove("encoder")
    model.meta["members"] = list(members)

    ready = {"encoder": EncoderMember(model, encode)} if "encoder" in members else {}
    rows, scores = _blend_and_calibrate(model, task, texts.folded, list(members.values()), speller, ready)
    if len(rows) < _FEWEST_CALIBRATING_ROWS:
        note(f"Only {len(rows)} rows could be spared for validation, so the scores are not calibrated.")
    task.with_thresholds(model, rows, scores)
    calibrated = not (task.tree.multi_label or settings.balanced)
    record = TrackRecord.of(scores, task.targets[rows], model.arrays["thresholds"], task.tree, calibrated=calibrated)
    model.add("record", record.part())
    return model


def _warn_of_idle_options(settings: HybridSettings, run: RunOptions, cae: Path | None) -> None:
    if not settings.has_network:
        cause = "this model has no network; --network adds one"
        is_gpu_idle = run.device == "cuda" and not settings.pretrained
        run.warn_of_idle(["resume", "checkpoint_seconds", "checkpoints", *["device"] * is_gpu_idle], cause)
        if cae and not settings.lookalikes:
            warn(f"--cae does nothing here, because --no-lookalikes is given and {cause}.")


def _blend_and_calibrate(
    model: Artifact,
    task: Task,
    texts: Ragged,
    members: list[OutOfFold],
    speller: Speller | None,
    ready: Mapping[str, Member],
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows that every member scored, and the model's probabilities for them."""
    multi_label, rows, first = task.tree.multi_label, shared_rows(members), members[0]
    model.add("blend", fit_blend(members, task.targets, multi_label, task.weights))
    panel = Panel(model, speller, **ready)
    scores = panel.blend(first.logits_of(rows), lambda member, unsure: members[member].logits_of(rows[unsure]))
    assert first.opinion.familiarity is not None
    real = Blended(scores, first.opinion.familiarity[np.searchsorted(first.rows, rows)])
    if ready:
        note("Calibrating against random strings.")
    gibberish = panel(gibberish_like(texts, task.settings.seed))
    class_counts = task.targets.sum(axis=0) if task.settings.balanced and not multi_label else None
    weights = task.weights[rows]
    model.add("calibration", fit_calibration(real, task.targets[rows], gibberish, multi_label, class_counts, weights))
    return rows, Calibration.stored(model.part("calibration"), multi_label)(real)
