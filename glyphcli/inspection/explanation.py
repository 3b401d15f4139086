"""Why a model chose a label, for any kind of model: take characters out, and see the score move."""

import json
from dataclasses import asdict, dataclass
from itertools import groupby

import numpy as np

from glyphcli.console import note
from glyphcli.errors import require, suggest
from glyphcli.models.base import Model
from glyphcli.spelling.edits import Edit
from glyphcli.text.scripts import first_shown

# Longer texts are weighed a passage at a time, so that the work grows only with the length.
_PASSAGE, _LONGEST = 200, 20_000
# Evidence is redundant, so one character's absence often changes nothing; a short run's does.
_WIDTHS = (1, 2, 3)
_PHRASES, _LONGEST_PHRASE = 5, 12


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    text: str
    weight: float


@dataclass(frozen=True)
class Explanation:
    """Offsets count the code points of `text`, which is as it was typed."""

    text: str
    label: str
    score: float
    # For each character, how far the label's log-odds fall without it.
    weights: list[float]
    phrases: list[Phrase]
    phrases_against: list[Phrase]
    edits: list[Edit]

    def as_json(self) -> str:
        swaps = [edit for edit in self.edits if edit.read and edit.kind != "join"]
        lookalikes = [{"offset": edit.start, "typed": edit.typed, "read": edit.read} for edit in swaps]
        return json.dumps(asdict(self) | {"lookalikes": lookalikes}, ensure_ascii=False) + "\n"

    def readings(self) -> dict[int, str]:
        """What to show under each character that was changed: its reading, a dash if that goes on, or a cross."""
        marks = {offset: "–" if edit.read else "×" for edit in self.edits for offset in range(edit.start, edit.end)}
        return marks | {edit.start: edit.read for edit in self.edits if edit.read}

    def shades(self) -> list[float]:
        """The weights scaled into [-1, 1]."""
        largest = max(map(abs, self.weights)) or 1
        return [weight / largest for weight in self.weights]


def explain(model: Model, text: str, label: str | None = None) -> Explanation:
    require(first_shown(text), "The text is blank, so it gets no label. Give some text.")
    scores = model.predict_proba([text])
    decision = model.decide_from([text], scores)[0]
    label = label or (decision[0][0] if decision else model.tree.classes[scores.argmax()])
    require(label in model.tree.index, f"The model has no label '{label}'. {suggest(label, model.tree.classes)}")
    column = model.tree.index[label]
    if len(text) > _LONGEST:
        note(f"Only the first {_LONGEST:,} characters are explained.")
        text = text[:_LONGEST]
    size = -(-len(text) // -(-len(text) // _PASSAGE))
    weights = np.concatenate([_weigh(model, text[start : start + size], column) for start in range(0, len(text), size)])
    phrases, against = _phrases(text, weights, 1), _phrases(text, weights, -1)
    score, edits = float(scores[0, column]), model.edits([text])[0] if model.reads else []
    return Explanation(text, label, score, weights.round(4).tolist(), phrases, against, edits)


def _weigh(model: Model, text: str, column: int) -> np.ndarray:
    spans = [(start, start + width) for width in _WIDTHS for start in range(len(text) - width + 1)]
    scores = model.evidence([text, *(text[:start] + text[end:] for start, end in spans)]).astype(np.float64)
    rest = 1 - scores[:, column] if model.tree.multi_label else np.delete(scores, column, axis=1).sum(axis=1)
    log_odds = np.log(scores[:, column] + 1e-12) - np.log(rest + 1e-12)
    totals, counts = np.zeros(len(text)), np.zeros(len(text))
    for (start, end), fall in zip(spans, log_odds[0] - log_odds[1:], strict=True):
        totals[start:end] += fall / (end - start)
        counts[start:end] += 1
    return totals / counts


def _phrases(text: str, weights: np.ndarray, sign: int) -> list[Phrase]:
    """The heaviest runs of characters that pull one way."""
    phrases, end = [], 0
    for strong, run in groupby(sign * weights > 0.25 * np.abs(weights).max()):
        start, end = end, end + len(list(run))
        for first in range(start, end, _LONGEST_PHRASE) if strong else ():
            last = min(first + _LONGEST_PHRASE, end)
            phrases.append(Phrase(first, last, text[first:last], round(float(weights[first:last].sum()), 4)))
    return sorted(phrases, key=lambda phrase: -abs(phrase.weight))[:_PHRASES]
