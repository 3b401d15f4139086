"""Predictions as rows of text, streamed a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, repeat
from operator import itemgetter
from pathlib import Path

import numpy as np

from glyphcli.console import printable, printable_json
from glyphcli.corpus.files.loading import stream_texts
from glyphcli.corpus.options import ReadOptions
from glyphcli.models.base import Model
from glyphcli.models.decision import Decision
from glyphcli.settings import DecisionOptions
from glyphcli.tables import as_csv, as_spreadsheet

# Rows × classes scored at once.
_SCORES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Job:
    model: Model
    read_options: ReadOptions
    decision: DecisionOptions
    format: str

    def lines(self, path: Path, *, as_corpus: bool | None = None, header: bool = True) -> Iterator[str]:
        for batch in stream_texts(path, self.read_options, self.model.precedent, as_corpus):
            ids, done = batch.get("id"), 0
            if header and self.format == "csv":
                yield as_spreadsheet(["id"] * (ids is not None) + ["label", "score"])
                header = False
            for texts, scores in self.scored(batch["text"]):
                decisions = self.model.decide_from(texts, scores, self.decision)
                are_sure = self.model.sure_from(texts, scores, self.decision) if self.decision.precision else None
                yield self._formatted(decisions, ids and ids[done : done + len(texts)], are_sure)
                done += len(texts)

    def scored(self, texts: list[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        size = _SCORES_AT_ONCE // len(self.model.classes_)
        for first in range(0, len(texts), size):
            yield (some := texts[first : first + size]), self.model.predict_proba(some)

    @property
    def joined(self) -> Callable[[Iterable[str]], str]:
        return (self.model.precedent.options.label_separator or "|").join

    def _formatted(self, decisions: list[Decision], ids: list[str] | None, are_sure: np.ndarray | None) -> str:
        if self.format == "jsonl":
            starts = (f'{{"id": {printable_json(each)}, ' for each in ids) if ids else ["{"] * len(decisions)
            labels, scores = _cells(decisions, printable_json, "{:.6f}", ", ".join)
            # No labels may also be a sure "none of them".
            ends = repeat("") if are_sure is None else np.where(are_sure, ', "answered": true', ', "answered": false')
            return "".join(map('{}"labels": [{}], "scores": [{}]{}}}\n'.format, starts, labels, scores, ends))
        labels, scores = _cells(decisions, printable, "{:.4f}", self.joined)
        rows = zip(*([map(printable, ids)] if ids else []), labels, scores, strict=True)
        return as_csv(rows) if self.format == "csv" else "\n".join(map("\t".join, rows)) + "\n"


def _cells(
    decisions: list[Decision], written: Callable[[str], str], number: str, join: Callable[[Iterable[str]], str]
) -> list[Iterable[str]]:
    """The column of labels and that of scores. Most rows have one of each, which needs no joining."""
    pairs, counts = list(chain.from_iterable(decisions)), list(map(len, decisions))
    columns = map(cache(written), map(itemgetter(0), pairs)), map(number.format, map(itemgetter(1), pairs))
    if set(counts) == {1}:
        return list(columns)
    return [[join(islice(column, count)) for count in counts] for column in columns]
