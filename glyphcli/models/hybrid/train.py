"""Training the recommended model: fit each part, then blend and calibrate them on validation rows."""

from pathlib import Path

import numpy as np

from glyphcli.artifacts import Artifact, nested
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.split import validation_folds
from glyphcli.glyphs.codes import glyph_arrays
from glyphcli.models.hybrid.blend import cascade, fit_blend
from glyphcli.models.hybrid.calibration import fit_correction
from glyphcli.models.hybrid.reading import Reader
from glyphcli.models.hybrid.train_linear import LinearTrainer
from glyphcli.models.task import Task
from glyphcli.settings import HybridSettings, RunOptions
from glyphcli.text.normalising import code_points

_VALIDATION_SHARE = 1 / 8
# The linear part is cheap enough to be cross-validated until it has scored this many rows.
_CALIBRATION_ROWS, _CALIBRATION_CHARACTERS = 6_000, 12_000_000


def train_hybrid(corpus: Corpus, settings: HybridSettings, run: RunOptions, cae: Path | None = None) -> Artifact:
    glyphs = glyph_arrays(cae)
    task = Task.prepare(corpus, settings)
    multi_label = task.tree.multi_label
    points = code_points(task.rows.texts, settings.normalize, lower=True)
    wanted = min(_CALIBRATION_ROWS / (_VALIDATION_SHARE * len(points)), _CALIBRATION_CHARACTERS / len(points.values))
    folds = validation_folds(task.rows, _VALIDATION_SHARE, settings.seed, int(np.clip(wanted, 1, 8)))
    linear, counts, fold_margins = LinearTrainer(task, points).fit(folds)

    unit = float(np.abs(linear.weights).max()) / 2**12 + 1e-12
    shares = np.log(task.targets.sum(axis=0) + 1)
    log_shares = (shares - shares.mean()).astype(np.float32)
    meta = {"window": linear.window, "weight_unit": unit}
    arrays = {
        "key_steps": np.diff(linear.index.keys, prepend=0),
        "counts": counts.astype(np.uint32),
        "idf": linear.idf.astype(np.float16),
        "weights": (linear.weights / unit).round().astype(np.int16),
        "log_shares": log_shares,
    }
    if settings.lookalikes:
        arrays |= nested("characters", glyphs) | nested("reader", Reader(linear.index, counts, glyphs).known_rivals())

    rows = np.concatenate([np.flatnonzero(fold) for fold in folds])
    margins, network = np.concatenate(fold_margins), None
    arrays["linear_blend"] = fit_blend(margins, log_shares, None, task.targets[rows], multi_label)
    if not settings.fast:
        from glyphcli.models.hybrid.train_network import fit_network

        header, network_arrays, network = fit_network(task, settings, run, points, glyphs, folds[0])
        meta, arrays = meta | header, arrays | network_arrays
        rows, margins = np.flatnonzero(folds[0]), fold_margins[0]
        arrays["full_blend"] = fit_blend(margins, log_shares, network, task.targets[rows], multi_label)
    scores = cascade(arrays, margins, multi_label, None if network is None else network.__getitem__)
    if not multi_label:
        arrays["correction"] = fit_correction(scores, task.targets[rows])
    return task.artifact("hybrid", meta, arrays, rows, scores)
