"""Training the network, with wildcards and with some characters swapped for look-alikes."""

from collections.abc import Callable

import numpy as np
import torch

from glyphcli.artifacts import Arrays, Artifact
from glyphcli.glyphs.codes import CodeTable
from glyphcli.models.hybrid.member import Opinion, OutOfFold
from glyphcli.models.task import Task
from glyphcli.nn.character_data import CharacterData
from glyphcli.nn.fitting import FEWER_EPOCHS, Recipe, batch_and_steps, fit, size_of, window_for
from glyphcli.nn.layers import WideNetwork
from glyphcli.nn.training.plan import Plan
from glyphcli.nn.training.tensors import pick_device, seeded
from glyphcli.settings import HybridSettings, RunOptions
from glyphcli.spelling.likeness import Likeness, LikenessRule
from glyphcli.text.ragged import Ragged

# As chosen on validation rows. Only what it adds to the n-grams counts, so it is half as wide as `train-clcnn`'s.
_FILTERS, _DROPOUT, _EPOCHS, _RATE, _WEIGHT_DECAY = 512, 0.1, 16, 1.5e-3, 0.2
_WILDCARD, _SWAPPED, _SMOOTHING = 0.15, 0.08, 0.3
# A character's vector learns only in the batches that have it.
_TABLE_RATE_FACTOR = 20.0
# Past this size the network gets no more steps, down to a single pass: the n-grams leave it little to add.
_LARGEST_SIZE = 1.5
_USUAL_WEIGHT = 0.45


def fit_network(
    model: Artifact,
    task: Task,
    settings: HybridSettings,
    run: RunOptions,
    points: Ragged,
    held_out: Ragged,
    glyphs: Arrays,
    validation: np.ndarray,
) -> OutOfFold:
    """Add the network to `model`. It is too slow to cross-validate, so only the `validation` rows are scored."""
    data = CharacterData.build(*task.examples(points, held_out), CodeTable.from_arrays(glyphs))
    window = window_for(points)
    usual_epochs = _EPOCHS * min(_LARGEST_SIZE / size_of(points, window), 1) ** (1 - FEWER_EPOCHS)
    batch, steps = batch_and_steps(points, window, usual_epochs, settings.epochs)
    plan = Plan("Network", steps, settings.learning_rate or _RATE, _WEIGHT_DECAY, {"table.vectors": _TABLE_RATE_FACTOR})
    swap = _swapper(glyphs, data.vectors.alphabet, pick_device(run.device))
    recipe = Recipe(plan, window, batch, _WILDCARD, smoothing=_SMOOTHING, augment=swap)
    with seeded(settings.seed, run.device):
        network = WideNetwork(data.table(trainable=True), _FILTERS, [len(task.tree.classes)], _DROPOUT)
        logits, curve = fit(network, data.examples, recipe, run, validation, data.watched)
    shape, arrays = data.export(network, window)
    model.meta |= {"network": shape, "curve": curve}
    model.arrays |= arrays
    return OutOfFold(np.flatnonzero(validation), Opinion(logits), _USUAL_WEIGHT)


def _swapper(glyphs: Arrays, alphabet: np.ndarray, device: torch.device) -> Callable[[torch.Tensor], torch.Tensor]:
    """Replaces some characters by ones that look like them, as OCR does."""
    likeness, count = Likeness(glyphs, alphabet, LikenessRule()), min(5, len(alphabet))
    batches = np.array_split(alphabet, len(alphabet) // 256 + 1)
    nearest = np.concatenate([np.argpartition(-likeness(batch), count - 1, axis=1)[:, :count] for batch in batches])
    neighbours = torch.tensor(np.pad(nearest + 1, ((1, 0), (0, 0))), device=device)

    def swap(ids: torch.Tensor) -> torch.Tensor:
        places = torch.randint(max(len(ids), 1), (int(_SWAPPED * len(ids)),), device=device)
        return ids.index_put((places,), neighbours[ids[places], places % count])

    return swap
