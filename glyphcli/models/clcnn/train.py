"""Training a character CNN. Window, batch and steps follow from the corpus's size."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import nn

from glyphcli.artifacts import Artifact
from glyphcli.console import note
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.files.formats import is_embedded
from glyphcli.errors import require
from glyphcli.glyphs.codes import CodeTable, load_codes
from glyphcli.glyphs.embedded import embedded_codes
from glyphcli.glyphs.images import load_glyphs
from glyphcli.glyphs.pca import Pca
from glyphcli.models.decision import probabilities
from glyphcli.models.task import Task
from glyphcli.nn.character_data import CharacterData
from glyphcli.nn.characters import UNICODE_BITS
from glyphcli.nn.deep import DeepNetwork, DeepShape, positions_left
from glyphcli.nn.fitting import Recipe, batch_and_steps, fit, window_for
from glyphcli.nn.layers import WideNetwork
from glyphcli.nn.training.plan import Plan
from glyphcli.nn.training.tensors import seeded
from glyphcli.settings import ClcnnSettings, RunOptions
from glyphcli.text.normalising import code_points
from glyphcli.text.ragged import Ragged, distinct

# Codes are all of one length, or a maximum would favour the characters that look most unusual.
_SPREAD = 0.625
# The rest were chosen on validation rows of long and of short texts. Learned vectors take a multiple of the rate,
# since each learns only in the batches that have it.
_FILTERS, _EPOCHS, _RATE, _WEIGHT_DECAY, _SMOOTHING, _TABLE_RATE = 1024, 20, 1e-3, 0.2, 0.3, 10.0
# The deep network has as many epochs as fit in ten minutes of two cores without bfloat16.
_DEEP_FILTERS, _DEEP_HIDDEN, _DEEP_EPOCHS, _DEEP_RATE, _DEEP_WEIGHT_DECAY = 512, 1024, 8, 3e-3, 0.05
_DEEP_SMOOTHING, _DEEP_TABLE_RATE, _DEEP_WINDOW_BOUNDS = 0.2, 5.0, (9, 128)
# The later convolutions have eight times the inputs, so a step moves their outputs that much further.
_LATER_LAYERS_RATE = 0.1


def train_clcnn(
    corpus: Corpus, settings: ClcnnSettings, run: RunOptions, cae: Path | None = None, glyphs: Path | None = None
) -> Artifact:
    own_codes = None
    if is_embedded(corpus.path):
        own_codes, normalize = embedded_codes(Path(corpus.path))
        settings = settings.normalised_like(normalize, Path(corpus.path))
    table = _table_for(settings, cae, glyphs, own_codes)
    task = Task.prepare(corpus, settings)
    points, held_out = (code_points(rows.texts, settings.normalize) for rows in (task.rows, task.held_out))
    learned = settings.embedding == "lookup"
    if table is not None and not learned:
        _note_missing(table, points)
    data = CharacterData.build(*task.examples(points, held_out), table, _SPREAD)
    if learned:
        start = np.random.default_rng(settings.seed).normal(size=data.vectors.learned.shape)
        data.vectors = replace(data.vectors, learned=start.astype(np.float16))

    classes, validation = len(task.tree.classes), task.threshold_rows()
    network: nn.Module
    deep_shape = {}
    with seeded(settings.seed, run.device):
        if settings.arch == "wide":
            recipe = _wide_recipe(points, settings)
            network = WideNetwork(data.table(trainable=learned), _FILTERS, [classes], dropout=0.0)
        else:
            recipe = _deep_recipe(points, settings)
            # All positions at once, or the dense layer would have to learn each phrase anew in each place.
            deep = DeepShape(recipe.window, positions_left(recipe.window), _DEEP_FILTERS, _DEEP_HIDDEN)
            network, deep_shape = DeepNetwork(data.table(trainable=learned), deep, classes), deep._asdict()
        recipe = replace(recipe, balanced=settings.balanced)
        logits, curve = fit(network, data.examples, recipe, run, validation, data.watched)
    shape, arrays = data.export(network, recipe.window)
    scores = probabilities(logits, task.tree.multi_label)
    model = task.artifact("clcnn", {"network": shape | deep_shape, "curve": curve}, arrays)
    return task.with_thresholds(model, validation, scores)


def _table_for(
    settings: ClcnnSettings, cae: Path | None, glyphs: Path | None, own_codes: CodeTable | None
) -> CodeTable | None:
    """The fixed codes that `settings.embedding` asks for. Inputs that are None are the corpus's own, or built in."""
    embedding, dim = settings.embedding, settings.dim
    require(not cae or embedding == "cae", "--cae is for --embedding cae. Leave one of them out.")
    require(not glyphs or embedding == "pca", "--glyphs is for --embedding pca. Leave one of them out.")
    if embedding == "lookup":
        return CodeTable.empty(dim)
    if embedding == "pca":
        images = load_glyphs(glyphs, "all")
        return CodeTable.standardised(images.codepoints, Pca(images.images, dim).encode(images.images))
    table = None if embedding == "unicode" else own_codes if own_codes and not cae else load_codes(cae)
    fits = dim in (ClcnnSettings.dim, table.codes.shape[1] if table else UNICODE_BITS)
    require(fits, f"--dim is for pca and lookup. For such codes, first run: glyph train-cae --dim {dim}")
    return table


def _wide_recipe(points: Ragged, settings: ClcnnSettings) -> Recipe:
    window = settings.window or window_for(points)
    batch, steps = batch_and_steps(points, window, _EPOCHS, settings.epochs)
    plan = Plan("CLCNN", steps, settings.learning_rate or _RATE, _WEIGHT_DECAY, {"table.vectors": _TABLE_RATE})
    return Recipe(plan, window, batch, settings.wildcard, smoothing=_SMOOTHING)


def _deep_recipe(points: Ragged, settings: ClcnnSettings) -> Recipe:
    """Short texts are padded to the window, so it is no wider than nearly all of them."""
    window = settings.window or int(np.clip(np.quantile(points.lengths, 0.99), *_DEEP_WINDOW_BOUNDS))
    batch, steps = batch_and_steps(points, window, _DEEP_EPOCHS, settings.epochs)
    factors = {f"convolutions.{nth}.weight": _LATER_LAYERS_RATE for nth in range(3)}
    factors["table.vectors"] = _DEEP_TABLE_RATE
    plan = Plan("Deep CLCNN", steps, settings.learning_rate or _DEEP_RATE, _DEEP_WEIGHT_DECAY, factors)
    return Recipe(plan, window, batch, settings.wildcard, smoothing=_DEEP_SMOOTHING)


def _note_missing(table: CodeTable, points: Ragged) -> None:
    missing = table.missing(distinct(points.values))
    if missing:
        note(f"{len(missing):,} characters have no glyph code and are read as wildcards: {''.join(missing[:20])}")
