"""Which of a corpus's unlabelled texts a model learns from."""

import math

import numpy as np

from glyphcli.console import counted, note, warn
from glyphcli.corpus.unlabelled import apart_from
from glyphcli.errors import require
from glyphcli.models.task import Task
from glyphcli.settings import HybridSettings
from glyphcli.text.ragged import sample_rows

# A sample of so many rows, characters, or rows × classes, which bounds time and memory.
_MOST_ROWS, _MOST_CHARACTERS, _MOST_SCORES = 20_000, 6_000_000, 3_000_000
# Fewer rows than these, or than this share of the labelled ones, gain too little for a second training.
_FEWEST_ROWS, _LEAST_SHARE = 50, 0.25
# With fewer rows than this for the usual label, the encoder gains several points.
_FEW_ROWS_A_LABEL = 100


def texts_to_learn(task: Task, settings: HybridSettings) -> list[str]:
    offered, distil = task.rows.unlabelled, settings.distil
    rows, fewest = len(offered), max(_FEWEST_ROWS, math.ceil(_LEAST_SHARE * len(task.rows)))
    require(rows or not distil, "--distil needs unlabelled rows: blank labels, or a file of them (--unlabelled).")
    if not rows:
        return []
    if settings.labelled_only:
        note("The unlabelled rows are not used, because of --labelled-only.")
        return []
    if task.is_list:
        cause = "most labels have a single row, so no rows are left to check the guesses on"
        require(not distil, f"--distil cannot be used here: {cause}. Leave it out.")
        note(f"The unlabelled rows are not used: {cause}.")
        return []
    characters, scores = sum(map(len, offered.texts)), rows * len(task.tree.classes)
    sample = sample_rows(rows, max(rows / _MOST_ROWS, characters / _MOST_CHARACTERS, scores / _MOST_SCORES))
    texts = apart_from(offered.take(sample), task.held_out, task.rows.texts).texts
    found = f"{len(texts):,} of {counted(rows, 'unlabelled row')}"
    if left_out := len(sample) - len(texts):
        found += f" ({left_out:,} left out as blank, as copies, or for a held-out group or time)"
    require(texts or not distil, f"--distil needs unlabelled rows, but can use {found}. Give it other text.")
    if len(texts) >= fewest:
        note(f"Learning also from {found}.")
    elif distil:
        warn(f"--distil keeps little of the encoder with only {found}. Give it some thousands.")
    else:
        note(f"Too few to learn from: {found}, where {fewest:,} are needed.")
        return []
    return texts


def note_few_labels(task: Task) -> None:
    if not task.is_list and np.median(task.targets.sum(axis=0)) < _FEW_ROWS_A_LABEL:
        more_text = "" if task.rows.unlabelled else "--unlabelled FILE to learn from more text, "
        note(
            f"With so few rows a label, try {more_text}--pretrained small to add a sentence encoder, "
            "and with it --distil to keep the model small and fast."
        )
