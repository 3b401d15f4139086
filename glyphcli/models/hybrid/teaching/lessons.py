"""From the members' guesses to targets for the unlabelled rows.

Each fold gets its own, from teachers that never saw its labels. Otherwise those labels would reach the pupil by way
of the unlabelled rows, and the blend and the calibration would trust it far too much.
"""

import numpy as np

from glyphcli.models.hybrid.blend import Blend
from glyphcli.models.hybrid.fit_blend import fit_blend
from glyphcli.models.hybrid.member import OutOfFold
from glyphcli.models.task import Task

# The teachers' probabilities are raised to this power, and then scaled in so many rounds until each class has the
# rows that they gave it. Without that, common classes swallow the rare ones.
_SHARPENING, _ROUNDS = 2, 20
# A smaller chance counts as none, so that the row can stop pulling at that class.
_LEAST_CHANCE = 0.02


def lessons_of(teachers: list[OutOfFold], task: Task, masks: list[np.ndarray]) -> list[np.ndarray]:
    """Unlabelled rows × classes, from 0 to 1: one for each fold, and last one for the model itself."""
    multi_label, lessons = task.tree.multi_label, []
    for nth, mask in enumerate([*masks, np.zeros(len(task.rows), bool)]):
        blend = Blend.stored(fit_blend(teachers, task.targets, multi_label, task.weights * ~mask), multi_label)
        lessons.append(sharpened(blend.of_all([teacher.guesses[nth] for teacher in teachers]), multi_label))
    return lessons


def sharpened(chances: np.ndarray, multi_label: bool) -> np.ndarray:
    chances = chances.astype(np.float64).clip(1e-9, 1 - 1e-9)
    totals, odds = chances.sum(axis=0), (chances / (1 - chances) if multi_label else chances) ** _SHARPENING
    for _ in range(_ROUNDS):
        shares = odds / (odds + 1 if multi_label else odds.sum(axis=1, keepdims=True))
        odds *= totals / shares.sum(axis=0)
    return np.where(shares < _LEAST_CHANCE, 0, shares).astype(np.float32)
