"""Whether new text is still like what a model learnt from. It needs no labels."""

import numpy as np
from scipy.stats import fisher_exact

from glyphcli.checks.unknown_phrases import unknown_phrases
from glyphcli.corpus.copies import fingerprints
from glyphcli.errors import require
from glyphcli.models.base import Model
from glyphcli.models.track_record import TrackRecord
from glyphcli.spelling.edits import with_edits
from glyphcli.tables import Table, percent
from glyphcli.text.ragged import sample_rows

_MOST_ROWS, _MOST_CHARACTERS, _MOST_SCORES = 20_000, 2_000_000, 10_000_000
_FEWEST_ROWS, _SHOWN = 20, 10
# A difference counts if it is so large a share, and so many standard errors.
_LEAST_SHARE, _ERRORS = 0.03, 3.5
# A label's must be larger, since a rare label is given less often by a fold's model; and chance must show one as
# large, for any of the labels, no more often than this.
_LEAST_MOVE, _CHANCE = 0.05, 0.002
# The reader changes up to this share of clean rows, for every so many characters that they have.
_CLEAN_SHARE, _CLEAN_LENGTH = 0.01, 256


def check_drift(model: Model, texts: list[str], name: str) -> list[Table]:
    record = TrackRecord.stored_in(model.artifact, "--model")
    require(
        len(record) >= _FEWEST_ROWS,
        f"The model has only {len(record)} validation rows to compare with. Label more rows for each label.",
    )
    texts, left_out = _fresh_sample(model, texts)
    require(len(texts) >= _FEWEST_ROWS, f"{name} has only {len(texts)} new texts, too few to tell drift from chance.")
    scores = model.predict_proba(texts)
    confidences, best = model.confidences(scores), scores.argmax(axis=1)
    edits = model.edits(texts) if model.reads else [[] for _ in texts]
    disguised = np.array(list(map(bool, edits)))
    phrases = unknown_phrases(model, list(map(with_edits, texts, edits)), _SHOWN)
    mix, moved = _label_mix(model, record.labels, best)

    clean_share = np.mean([1 - (1 - _CLEAN_SHARE) ** max(len(text) / _CLEAN_LENGTH, 1) for text in texts])
    excess, chance = disguised.mean() - clean_share, _ERRORS * np.sqrt(clean_share / len(texts))
    signs = {
        "the model is less sure": _has_fallen(record.confidences, confidences),
        "the mix of labels has moved": moved,
        "some rows are disguised or spelt another way": excess > max(_LEAST_SHARE, chance),
        "it has frequent phrases that the model does not know": bool(phrases),
    }
    found = [sign for sign, shows in signs.items() if shows]
    verdict = f"It has drifted: {'; '.join(found)}." if found else "No drift shows."
    advice = " Label some of its rows and train again; until then --precision may not hold." * bool(found)
    sides = record.confidences, confidences
    rows = [
        ["rows", *(f"{len(side):,}" for side in sides)],
        ["mean confidence, %", *(percent(side.mean()) for side in sides)],
        ["under 50% sure, %", *(percent((side < 0.5).mean()) for side in sides)],
        *[["disguised, %", "", percent(disguised.mean())]] * model.reads,
    ]
    shown = [[phrase, f"{count:,}", percent(count / len(texts))] for phrase, count in phrases]
    return [
        Table(
            f"{name}, beside the model's validation rows", ["", "training", "new"], rows, 1, verdict + advice + left_out
        ),
        mix,
        Table(
            "Frequent phrases that the model does not know",
            ["phrase", "rows", "%"],
            shown,
            1,
            "" if shown else "None found.",
        ),
    ]


def _fresh_sample(model: Model, texts: list[str]) -> tuple[list[str], str]:
    """Rows that the model was trained on would hide any drift. Also a sentence on what was left out."""
    texts = list(filter(str.strip, texts))
    excess = (
        len(texts) / _MOST_ROWS,
        sum(map(len, texts)) / _MOST_CHARACTERS,
        len(texts) * len(model.classes_) / _MOST_SCORES,
    )
    sample = [texts[row] for row in sample_rows(len(texts), min(max(excess), len(texts) / (2 * _FEWEST_ROWS)))]
    is_known = np.isin(fingerprints(sample), model.artifact.arrays["trained"])
    said = f" These are a sample of {len(texts):,} rows." * (len(sample) < len(texts))
    said += f" Left out, because the model was trained on them: {is_known.sum():,}." * bool(is_known.any())
    return [text for text, known in zip(sample, is_known, strict=True) if not known], said


def _label_mix(model: Model, before: np.ndarray, now: np.ndarray) -> tuple[Table, bool]:
    """Both sides count the model's best label, so its own leanings cancel."""
    old, new = (np.bincount(side, minlength=len(model.classes_)) / len(side) for side in (before, now))
    labels = np.argsort(-np.abs(new - old), kind="stable")[:_SHOWN].tolist()
    moved = [
        abs(new[label] - old[label]) > _LEAST_MOVE and _chance(before == label, now == label) * len(old) < _CHANCE
        for label in labels
    ]
    rows = [
        [model.classes_[label], percent(old[label]), percent(new[label]), "moved" if has_moved else ""]
        for label, has_moved in zip(labels, moved, strict=True)
    ]
    return Table("Best labels, in percent, by how far they moved", ["label", "training", "new", ""], rows), any(moved)


def _chance(before: np.ndarray, now: np.ndarray) -> float:
    """Fisher's test, since one or two rows of a rare label would fool a normal one."""
    return fisher_exact([[side.sum(), (~side).sum()] for side in (before, now)]).pvalue


def _has_fallen(before: np.ndarray, now: np.ndarray) -> bool:
    error = np.concatenate([before, now]).std() * np.sqrt(1 / len(before) + 1 / len(now))
    return bool(before.mean() - now.mean() > max(_LEAST_SHARE, _ERRORS * error))
