"""How a model answered rows that it had not seen, and from that, how sure it must be to be right so often."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from glyphcli.artifacts import Artifact, Part
from glyphcli.console import first_few, note, warn
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.errors import require
from glyphcli.models.decision import choose, row_maxima

# A precision is promised only on enough rows for so many mistakes to have shown: 60 rows at 95%.
_MISTAKES = 3
# A label has few rows, and some label's will look good by luck, so it must be so many standard errors clear.
_LABEL_MARGIN = 1.0
# A precision that may fall short by more than this gets a warning.
_ROUGH = 0.03
_NEVER, _NAMED = 2.0, 5


def confidences(scores: np.ndarray, thresholds: np.ndarray, tree: LabelTree) -> np.ndarray:
    """For each row, the chance that all of the usual answer is right."""
    if not tree.multi_label:
        return row_maxima(scores)[:, 0]
    return np.where(choose(scores, thresholds, tree), scores, 1 - scores).prod(axis=1)


@dataclass(frozen=True)
class TrackRecord:
    """An entry for each row, the most confident first."""

    confidences: np.ndarray
    # The best class, and whether the whole answer was right.
    labels: np.ndarray
    right: np.ndarray
    # What the row counts for in an estimate of the share right.
    credits: np.ndarray

    @classmethod
    def of(
        cls, scores: np.ndarray, truth: np.ndarray, thresholds: np.ndarray, tree: LabelTree, *, calibrated: bool = False
    ) -> Self:
        """`calibrated` confidences count as much as the outcomes, which steadies the estimate from few rows."""
        own, right = confidences(scores, thresholds, tree), (choose(scores, thresholds, tree) == truth).all(axis=1)
        order = np.argsort(-own, kind="stable")
        credits = ((own + right) / 2 if calibrated else right).astype(np.float32)
        return cls(
            own[order].astype(np.float32), scores.argmax(axis=1)[order].astype(np.int16), right[order], credits[order]
        )

    @classmethod
    def stored_in(cls, model: Artifact, needed_by: str) -> Self:
        arrays = model.part("record").arrays
        require(
            arrays,
            f"{needed_by} needs the scores of validation rows, which this model does not hold. "
            "Train one with today's `glyph train`.",
        )
        return cls(**arrays)

    def part(self) -> Part:
        return Part({}, dict(vars(self)))

    def __len__(self) -> int:
        return len(self.right)

    def shares_right(self) -> np.ndarray:
        """Among the first row, the first two, and so on."""
        return np.cumsum(self.credits, dtype=float) / np.arange(1, len(self) + 1)

    def bars(self, precision: float, classes: int, *, per_label: bool) -> np.ndarray:
        """For each class, the confidence that an answer needs if that class is its best."""
        bars = np.full(classes, self._bar(precision))
        for label in range(classes) if per_label else ():
            own = TrackRecord(*(column[self.labels == label] for column in vars(self).values()))
            bars[label] = max(bars[label], own._label_bar(precision))
        return bars

    def announce(self, precision: float, bars: np.ndarray, classes: tuple[str, ...]) -> None:
        """Say what to expect of these `bars`, and what they cannot promise."""
        asked, fewest = f"{100 * precision:g}%", _fewest_rows(precision)
        if self._bar(precision) == _NEVER:
            if len(self) < fewest:
                cause = f"that takes at least {fewest:,} validation rows, and the model has {len(self):,}"
            else:
                share = self.shares_right()[fewest - 1]
                cause = f"even the surest {fewest:,} of {len(self):,} validation rows come to only {share:.1%}"
            fix = "Label more rows for each label, or ask for less"
            warn(f"Too few sure rows to promise {asked}, so none is answered: {cause}. {fix}.")
            return
        if len(right := self.credits[self.confidences >= bars[self.labels]]):
            share, least = len(right) / len(self), wilson_interval(round(right.sum()), len(right))[0]
            note(f"By {len(self):,} validation rows, this answers {share:.0%}, and {right.mean():.1%} of them rightly.")
            if least < precision - _ROUGH:
                warn(
                    f"Those {len(right):,} answers are too few to be sure of {asked}: it may be as low as {least:.0%}."
                )
        if len(never := np.flatnonzero(bars == _NEVER)):
            commonest = never[np.argsort(-np.bincount(self.labels, minlength=len(bars))[never], kind="stable")]
            named = first_few([f"'{classes[label]}'" for label in commonest], _NAMED)
            warn(f"Too few sure rows to promise {asked} for {named}, so no answer has such a label.")

    def _bar(self, precision: float) -> float:
        is_enough = np.arange(1, len(self) + 1) >= _fewest_rows(precision)
        return self._lowest(is_enough & (self.shares_right() >= precision))

    def _label_bar(self, precision: float) -> float:
        counts = enumerate(np.cumsum(self.right).tolist(), 1)
        return self._lowest(
            np.array([wilson_interval(right, rows, _LABEL_MARGIN)[0] for rows, right in counts]) >= precision
        )

    def _lowest(self, is_good_cut: np.ndarray) -> float:
        """Rows of equal confidence are answered together or not at all."""
        cuts = np.flatnonzero(is_good_cut & (np.diff(self.confidences, append=-1) < 0))
        return float(self.confidences[cuts[-1]]) if len(cuts) else _NEVER


def wilson_interval(right: int, rows: int, z: float = 1.96) -> tuple[float, float]:
    """SciPy has this too, but importing its statistics would double the time of `glyph eval`."""
    centre = (right + z**2 / 2) / (rows + z**2)
    half = z * math.sqrt(right * (rows - right) / rows + z**2 / 4) / (rows + z**2)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def _fewest_rows(precision: float) -> int:
    return math.ceil(round(_MISTAKES / (1 - precision), 6))
