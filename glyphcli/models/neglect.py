"""Labels that a model almost never predicts where they are true, which a high accuracy hides when they are rare."""

from collections.abc import Sequence
from typing import NamedTuple

from glyphcli.console import first_few, note

# Found in at most this share of its rows.
_ALMOST_NEVER = 0.2
# Among many labels, some miss a few rows by chance. Among a few, any that is missed matters.
_TELLING_ROWS = 5
_NAMED = 3


class Neglected(NamedTuple):
    label: str
    rows: int
    found: int
    # Whether it has far fewer rows than the usual label, so that balancing the classes would help.
    is_rare: bool


def neglected(labels: Sequence[str], rows: Sequence[int], found: Sequence[int]) -> list[Neglected]:
    """From how many rows have each label, and in how many of those it was predicted. The commonest comes first."""
    least, rare = min(_TELLING_ROWS, len(labels) - 1), sum(rows) / len(labels) / 2
    counted = (Neglected(*each, is_rare=each[1] < rare) for each in zip(labels, rows, found, strict=True))
    missed = (each for each in counted if each.rows >= least and each.found <= _ALMOST_NEVER * each.rows)
    return sorted(missed, key=lambda each: -each.rows)


def note_neglected(missed: list[Neglected], model: str, *, balanced: bool) -> None:
    if not missed:
        return
    phrases = [f"'{each.label}' (found in {each.found:,} of its {each.rows:,} rows)" for each in missed]
    can_balance = not balanced and any(each.is_rare for each in missed)
    remedy = "Label more such rows" + ", or accept more false alarms with --class-weight balanced" * can_balance
    note(
        f"{model} almost never predicts {first_few(phrases, _NAMED)}. {remedy}. "
        "Accuracy can hide this; `glyph eval --fail-under` can check --measure macro-f1 or lowest-recall."
    )
