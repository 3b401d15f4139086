"""Training the recommended model. Each part adds itself to the artifact; the last two fit on out-of-fold rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from glyphcli.artifacts import Artifact, Part
from glyphcli.console import note, warn
from glyphcli.corpus.corpus import Corpus
from glyphcli.glyphs.codes import glyph_arrays
from glyphcli.models.hybrid.calibration import Blended, Calibration
from glyphcli.models.hybrid.fit_blend import fit_blend, shared_rows
from glyphcli.models.hybrid.fit_calibration import fit_calibration
from glyphcli.models.hybrid.folds import fold_masks
from glyphcli.models.hybrid.member import OutOfFold
from glyphcli.models.hybrid.model import Panel
from glyphcli.models.hybrid.nearest.train import fit_nearest, suits_nearest
from glyphcli.models.hybrid.ngrams.train import fit_ngrams
from glyphcli.models.task import Task
from glyphcli.settings import HybridSettings, RunOptions
from glyphcli.spelling.fit import fit_speller
from glyphcli.spelling.form_tables import form_tables
from glyphcli.spelling.forms import Forms
from glyphcli.text.gibberish import gibberish_like
from glyphcli.text.normalising import code_points
from glyphcli.text.ragged import Ragged

# With fewer, the blend and the calibration stay near their usual values.
_FEWEST_CALIBRATING_ROWS = 30


def train_hybrid(corpus: Corpus, settings: HybridSettings, run: RunOptions, cae: Path | None = None) -> Artifact:
    if not settings.has_network:
        cause = "this model has no network; --network adds one"
        run.warn_of_idle(["resume", "checkpoint_seconds", "checkpoints", *["device"] * (run.device == "cuda")], cause)
        if cae and not settings.lookalikes:
            warn(f"--cae does nothing here, because --no-lookalikes is given and {cause}.")
    glyphs = glyph_arrays(cae)
    task = Task.prepare(corpus, replace(settings, network=settings.has_network))
    texts, held_out = (code_points(rows.texts, settings.normalize, lower=True) for rows in (task.rows, task.held_out))
    masks = fold_masks(task.rows, len(task.tree.classes), settings.seed)
    model = Artifact("hybrid", task.header(), {})
    if settings.lookalikes:
        forms = Forms(form_tables())
        texts, held_out = forms.visible(texts), forms.fold(forms.visible(held_out))
        model.add("characters", Part({}, glyphs))
        model.add("speller", fit_speller(texts, glyphs, settings.normalize, settings.seed))
        surface, texts = texts, forms.fold(texts)

    members = {"ngrams": fit_ngrams(model, task, texts, masks, fast=settings.fast)}
    if settings.lookalikes and task.is_list and suits_nearest(surface):
        members["nearest"] = fit_nearest(model, surface, task.targets, masks)
    if settings.has_network:
        from glyphcli.models.hybrid.network.train import fit_network

        members["network"] = fit_network(model, task, settings, run, texts, held_out, glyphs, masks[0])
    model.meta["members"] = list(members)

    rows, scores = _blend_and_calibrate(model, task, texts, list(members.values()))
    if len(rows) < _FEWEST_CALIBRATING_ROWS:
        note(f"Only {len(rows)} rows could be spared for validation, so the scores are not calibrated.")
    return task.artifact("hybrid", model.meta, model.arrays, rows, scores)


def _blend_and_calibrate(
    model: Artifact, task: Task, texts: Ragged, members: list[OutOfFold]
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows that every member scored, and the model's probabilities for them."""
    multi_label, rows, first = task.tree.multi_label, shared_rows(members), members[0]
    model.add("blend", fit_blend(members, task.targets, multi_label, task.weights))
    panel = Panel(model)
    scores = panel.blend(first.logits_of(rows), lambda member, unsure: members[member].logits_of(rows[unsure]))
    assert first.opinion.familiarity is not None
    real = Blended(scores, first.opinion.familiarity[np.searchsorted(first.rows, rows)])
    gibberish = panel(gibberish_like(texts, task.settings.seed))
    class_counts = task.targets.sum(axis=0) if task.settings.balanced and not multi_label else None
    weights = None if task.weights is None else task.weights[rows]
    model.add("calibration", fit_calibration(real, task.targets[rows], gibberish, multi_label, class_counts, weights))
    return rows, Calibration(model.part("calibration"), multi_label)(real)
