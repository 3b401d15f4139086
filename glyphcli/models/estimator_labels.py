"""The forms that scikit-learn's `y` comes in, as a corpus's labels and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from glyphcli.corpus.files.grid import as_cell
from glyphcli.corpus.labels.cells import LabelColumn
from glyphcli.corpus.labels.structures import BITS, EVIDENT, score_of, scored_by_position, without_call
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError, require

_SEVERAL = list | tuple | set | frozenset | np.ndarray
_NO_LABELS = "No text has a label: every one is blank or NaN."


@dataclass(frozen=True)
class Answers:
    """Each text's labels as they were given. In a matrix, they are the numbers of its columns."""

    form: Literal["single", "lists", "matrix"]
    rows: list[list[Any]]
    width: int = 0
    # What a matrix has where a label is absent.
    no: int = 0
    # The numbers of the texts that are unlabelled. Their rows are empty.
    blank: tuple[int, ...] = ()

    @property
    def is_labelled(self) -> np.ndarray:
        return ~np.isin(np.arange(len(self.rows)), self.blank)


def answers_in(y: Any, fitted: str | None = None) -> Answers:
    """`fitted` is the form of the training labels, since a few lists of 0 and 1 could be either."""
    require(y is not None, "GlyphClassifier requires y to be passed, but the target y is None.")
    y = y.toarray() if hasattr(y, "toarray") else np.asarray(y) if hasattr(y, "__array__") else list(y)
    if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
        y = column_or_1d(y, warn=True)
    is_blank = [_is_unlabelled(row) for row in y]
    if not any(is_blank):
        return _answers(y, fitted, range(len(y)))
    numbers = np.flatnonzero(np.logical_not(is_blank)).tolist()
    require(numbers, _NO_LABELS)
    known = _answers(y[numbers] if isinstance(y, np.ndarray) else [y[nth] for nth in numbers], fitted, numbers)
    rows = dict(zip(numbers, known.rows, strict=True))
    blank = (*np.flatnonzero(is_blank), *known.blank)
    return replace(known, rows=[rows.get(nth, []) for nth in range(len(y))], blank=blank)


def _is_unlabelled(row: Any) -> bool:
    """An empty list is none of the labels, and a matrix's row of NaN is no answer."""
    if isinstance(row, _SEVERAL):
        return len(row) > 0 and all(not isinstance(each, _SEVERAL) and _is_missing(each) for each in row)
    return _is_missing(row)


def _answers(y: Any, fitted: str | None, numbers: Sequence[int]) -> Answers:
    """`numbers` are the texts' own, for messages."""
    if any(isinstance(row, dict) for row in y) or any(map(_is_written, {row for row in y if isinstance(row, str)})):
        return _written(y, numbers)
    several = any(isinstance(row, _SEVERAL) for row in y)
    rows = [list(row) if isinstance(row, _SEVERAL) else _separated(row) for row in y]
    for nth, row in zip(numbers, rows, strict=True):
        if any(isinstance(each, _SEVERAL | dict) for each in row):
            raise GlyphError(f"Text {nth} has a structure for a label. Give a label, or a flat list of them.")
        if any(map(_is_missing, row)):
            raise GlyphError(f"Text {nth} has a blank or NaN among its labels. Remove it, or leave all of them blank.")
    values = {label for row in rows for label in row}
    if several and fitted != "lists" and (fitted == "matrix" or _is_matrix(y, rows)):
        return _matrix([[score_of(str(each)) for each in row] for row in rows])
    if values and all(isinstance(value, float | np.floating) for value in values):
        check_classification_targets(np.array(list(values)))
    return Answers("lists" if several else "single", rows)


def _is_matrix(y: Any, rows: list[list[Any]]) -> bool:
    is_numeric = getattr(y, "ndim", 1) == 2 and y.dtype.kind in "biuf"
    return is_numeric or scored_by_position([list(map(str, row)) for row in rows])


def _is_written(row: str) -> bool:
    return bool(EVIDENT.fullmatch(without_call(row)) or BITS.fullmatch(row))


def _matrix(rows: list[list[float]]) -> Answers:
    values = {value for row in rows for value in row}
    require(values <= {0, 1} or values <= {-1, 1}, "A matrix of labels must hold 0 and 1, or -1 and 1.")
    require(len(set(map(len, rows))) == 1, "The lists of 0 and 1 are not all of one length.")
    return Answers(
        "matrix", [[at for at, value in enumerate(row) if value == 1] for row in rows], len(rows[0]), -(-1 in values)
    )


def _written(y: Any, numbers: Sequence[int]) -> Answers:
    """Objects of scores, or lists as text, mean what they do in a file."""
    cells = [as_cell(row) if isinstance(row, str | dict | list) else "" for row in y]
    meanings = LabelColumn(cells, lambda nth: f"Text {numbers[nth]}", ReadOptions()).meanings
    blank = tuple(nth for nth, cell in zip(numbers, cells, strict=True) if meanings[cell] is None)
    require(len(blank) < len(cells), _NO_LABELS)
    return Answers("lists", [list(meanings[cell] or ()) for cell in cells], blank=blank)


def _separated(label: Any) -> list[Any]:
    if isinstance(label, str) and ReadOptions.label_separator in label:
        return [part.strip() for part in label.split(ReadOptions.label_separator)]
    return [label]


def _is_missing(label: Any) -> bool:
    """Among strings, NumPy spells NaN out."""
    try:
        return label.strip() in ("", "nan") if isinstance(label, str) else label is None or bool(label != label)
    except TypeError:  # pandas' NA is neither equal nor unequal to itself
        return True
