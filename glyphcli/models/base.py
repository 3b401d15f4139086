"""What every model is: an artifact that scores texts.

Training produces an `Artifact`, and a model is only ever built from one, so a model that has just
been trained and the same model loaded from disk cannot differ.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import cached_property, lru_cache
from itertools import accumulate, repeat
from pathlib import Path
from typing import Any

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.compiled import interpreting, is_small_job, may_interpret
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.corpus.options import Precedent
from glyphcli.errors import GlyphError, require
from glyphcli.models.decision import Decision, decide, warn_of_idle_options
from glyphcli.models.track_record import TrackRecord, confidences
from glyphcli.settings import DecisionOptions
from glyphcli.spelling.edits import Edit, with_edits
from glyphcli.text.batches import ROW_CHARACTERS, in_batches, work_of
from glyphcli.text.scripts import first_shown
from glyphcli.threads import predicting, thread_count, thread_map

# Texts are scored in chunks of about this many characters, and at most so many rows × classes, which bounds memory.
_CHUNK_CHARACTERS, _CHUNK_SCORES = 250_000, 2_000_000
# Less work than this is not worth a thread.
_THREAD_CHARACTERS = 20_000
# With several each, the threads end together although texts differ.
_CHUNKS_A_THREAD = 4
# The interpreter takes as long over so many of a row's scores as over one of its characters.
_CLASSES_A_CHARACTER = 10

# Checking options takes as long as scoring a title.
_USUAL_DECISION, _asking = DecisionOptions(), lru_cache(DecisionOptions)


class Model(ABC):
    # Whether `_score` may run in several threads, and gains by it.
    _threaded = True
    # Whether it has a speller.
    reads = False
    # Interpreting the kernels over this many characters takes as long as loading numba.
    _interpretable_characters = 200

    def __init__(self, artifact: Artifact) -> None:
        self.artifact = artifact
        self.settings: dict[str, Any] = artifact.meta["settings"]
        self.tree, self.thresholds = LabelTree.stored(artifact.meta["labels"]), artifact.arrays["thresholds"]
        self.precedent = Precedent.of(artifact.meta["origin"], self.tree.classes)
        self.classes_ = np.array(self.tree.classes, dtype=object)
        self._most_work = min(_CHUNK_CHARACTERS, ROW_CHARACTERS * _CHUNK_SCORES // len(self.classes_))
        self._unsplit_work = min(self._most_work, _THREAD_CHARACTERS)

    @abstractmethod
    def _score(self, texts: list[str]) -> np.ndarray:
        """Probabilities, texts × classes."""

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """A row for each text and a column for each of `classes_`. Rows sum to 1 unless multi-label."""
        return self._in_chunks(self._score, as_texts(texts))

    def evidence(self, texts: list[str]) -> np.ndarray:
        """`predict_proba` before any calibration, so that it moves only with what speaks for a label."""
        return self.predict_proba(texts)

    def _in_chunks(self, score_chunk: Callable[[list[str]], np.ndarray], texts: list[str]) -> np.ndarray:
        if 0 < (work := work_of(texts)) <= self._unsplit_work and not may_interpret():
            with predicting():
                return score_chunk(texts).astype(np.float32, copy=False)
        scores = np.empty((len(texts), len(self.classes_)), np.float32)
        self._fill(scores, score_chunk, texts, work)
        return scores

    def _fill(
        self, results: np.ndarray | list[Any], of_chunk: Callable[[list[str]], Any], texts: list[str], work: int
    ) -> None:
        """`results` has a place for each text."""
        threads = min(thread_count(), work // _THREAD_CHARACTERS + 1) if self._threaded else 1
        chunks = list(in_batches(texts, self._most_work, multiple=_CHUNKS_A_THREAD * threads if threads > 1 else 1))
        starts = [0, *accumulate(map(len, chunks))]

        def fill(nth: int) -> None:
            results[starts[nth] : starts[nth + 1]] = of_chunk(chunks[nth])

        scoring = len(texts) * len(self.classes_) / _CLASSES_A_CHARACTER
        interpreted = is_small_job((work + scoring) / self._interpretable_characters)
        with predicting(), interpreting() if interpreted else nullcontext():
            thread_map(fill, range(len(chunks)), most=1 if interpreted else threads)

    def decide(self, texts: Iterable[str], options: DecisionOptions | None = None) -> list[Decision]:
        """Each text's labels with their scores, best first. A blank text gets none."""
        texts = as_texts(texts)
        if options:
            self.announce(options)
        return self.decide_from(texts, self._in_chunks(self._score, texts), options)

    def announce(self, options: DecisionOptions) -> None:
        """Say what these options will not do, and what to expect of a precision."""
        warn_of_idle_options(self.tree, options)
        if options.precision:
            self._record.announce(options.precision, self._bars(options), self.tree.classes)

    def decide_from(
        self, texts: list[str], scores: np.ndarray, options: DecisionOptions | None = None
    ) -> list[Decision]:
        """`decide`, for a caller that already has `predict_proba(texts)`."""
        options = options or _USUAL_DECISION
        decisions = decide(scores, self.tree, self.thresholds, options)
        pairs = zip(decisions, self.sure_from(texts, scores, options).tolist(), strict=True)
        return [decision if is_sure else [] for decision, is_sure in pairs]

    def is_sure(self, texts: Iterable[str], precision: float, *, per_label: bool = False) -> np.ndarray:
        """True for the texts among which `predict` is right that often."""
        texts, options = as_texts(texts), _asking(precision=precision, per_label=per_label)
        self.announce(options)
        return self.sure_from(texts, self.predict_proba(texts), options)

    def confidences(self, scores: np.ndarray) -> np.ndarray:
        return confidences(scores, self.thresholds, self.tree)

    def sure_from(self, texts: list[str], scores: np.ndarray, options: DecisionOptions) -> np.ndarray:
        """Whether each text is not blank, and is sure enough for any precision that is asked."""
        is_sure = np.fromiter(map(bool, map(first_shown, texts)), bool, len(texts))
        if options.precision:
            is_sure &= self.confidences(scores) >= self._bars(options)[scores.argmax(axis=1)]
        return is_sure

    @cached_property
    def _record(self) -> TrackRecord:
        return TrackRecord.stored_in(self.artifact, "--precision")

    @cached_property
    def _bars(self) -> Callable[[DecisionOptions], np.ndarray]:
        record, classes = self._record, len(self.classes_)
        return lru_cache(lambda options: record.bars(options.precision, classes, per_label=options.per_label))

    def predict(
        self, texts: Iterable[str], precision: float | None = None, *, per_label: bool = False
    ) -> list[str] | list[list[str]]:
        """A label for each text or, from a multi-label model, a list of labels.

        A blank text gets `""` or `[]`, and so does one that cannot be answered with this `precision`.
        """
        texts = as_texts(texts)
        options = None if precision is None and not per_label else _asking(precision=precision, per_label=per_label)
        if self.tree.multi_label or options:
            decisions = self.decide(texts, options)
            labels = [[label for label, _ in decision] for decision in decisions]
            return labels if self.tree.multi_label else list(map("".join, labels))
        best = self.classes_[self._in_chunks(self._score, texts).argmax(axis=1)].tolist()
        return [label if first_shown(text) else "" for text, label in zip(texts, best, strict=True)]

    def read(self, texts: Iterable[str]) -> list[str]:
        """Each text as it was probably meant, in the training text's spelling. All else stays as it was typed."""
        texts = as_texts(texts)
        return list(map(with_edits, texts, self.edits(texts)))

    def edits(self, texts: Iterable[str]) -> list[list[Edit]]:
        """What `read` changes in each text."""
        require(
            self.reads,
            "This model cannot read disguised text. One from `glyph train` can, "
            "unless --no-lookalikes is given or spelling alone tells the labels apart.",
        )
        texts = as_texts(texts)
        edits: list[list[Edit]] = [[]] * len(texts)
        self._fill(edits, self._edits, texts, work_of(texts))
        return edits

    def _edits(self, texts: list[str]) -> list[list[Edit]]:
        raise NotImplementedError

    def save(self, path: str | Path) -> None:
        self.artifact.save(Path(path))

    def __reduce__(self) -> tuple[type, tuple[Artifact]]:
        return type(self), (self.artifact,)


def as_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, (str, bytes)):
        raise GlyphError("Pass a list of texts, not one string or a file's name: [text].")
    if getattr(texts, "ndim", 1) != 1:
        raise GlyphError("Pass one column of texts, not a table.")
    texts = list(texts)
    if not all(map(isinstance, texts, repeat(str))):
        row = next(row for row, text in enumerate(texts) if not isinstance(text, str))
        raise GlyphError(f"Text {row} is {texts[row]!r}, not a string. Replace missing values with ''.")
    return texts
