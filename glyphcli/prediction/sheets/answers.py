"""The columns that are added, and their values for each row."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from glyphcli.console import note
from glyphcli.corpus.files.rows import Rows
from glyphcli.models.decision import abstains
from glyphcli.models.verdicts import verdicts_of
from glyphcli.prediction.rows import Job
from glyphcli.text.scripts import first_shown

# None is a customary name for labels or texts, so a sheet that was handed back is read as it was before.
NAMES = ("predicted_label", "predicted_score", "runner_up", "needs_review")
# Where no option says which rows to leave to a person.
_USUAL_BAR = 0.9


class Answer(NamedTuple):
    label: str | None = None
    score: float | None = None
    runner_up: str | None = None
    needs_review: bool | None = None


# A row's number in its file, its cells, and what to add to them.
Answered = tuple[int, list[str], Answer]


def unused_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Each of `names`, numbered if it is taken, so that no column is ever overwritten."""
    used, found = {name.casefold() for name in taken}, []
    for name in names:
        candidates = (f"{name}_{number}" if number > 1 else name for number in range(1, len(used) + 2))
        found.append(next(each for each in candidates if each.casefold() not in used))
        used.add(found[-1].casefold())
    return found


def answered_rows(job: Job, rows: Rows) -> Iterator[Answered]:
    """An empty row gets an empty answer."""
    # By whether the row has a label already, and whether it needs review.
    counts, labels = Counter[tuple[bool, bool | None]](), rows.columns.roles.get("label", [])
    for records, texts in rows.whole_batches():
        answers = (answer for some, scores in job.scored(texts) for answer in _answers(job, some, scores))
        for (number, cells), answer in zip(records, answers, strict=True):
            is_empty = answer.label is None and not any(map(str.strip, cells))
            counts[any(cells[at].strip() for at in labels), answer.needs_review] += not is_empty
            yield number, cells, Answer() if is_empty else answer
    said = f"{counts[True, True] + counts[False, True]:,} of {counts.total():,} rows need review"
    if 0 < (blank := counts[False, True] + counts[False, False]) < counts.total():
        said += f" ({counts[False, True]:,} of the {blank:,} without a label)"
    why = f", for a score under {_USUAL_BAR}. --precision 0.95 goes by how often answers are right"
    note(f"{said}{why * (not abstains(job.model.tree, job.decision))}.")


def _answers(job: Job, texts: list[str], scores: np.ndarray) -> Iterator[Answer]:
    model, joined, may_abstain = job.model, job.joined, abstains(job.model.tree, job.decision)
    verdicts, sureness = verdicts_of(model, texts, scores, job.decision), model.confidences(scores).tolist()
    others = scores.copy()
    for row, suggestion in enumerate(verdicts.suggestions):
        others[row, [model.tree.index[label] for label, _ in suggestion if label in model.tree.index]] = -1
    runners_up = model.classes_[others.argmax(axis=1)]
    runners_up[others.max(axis=1) < 0] = None
    for row, (text, suggestion) in enumerate(zip(texts, verdicts.suggestions, strict=True)):
        if not first_shown(text):
            yield Answer(needs_review=True)
            continue
        score = sureness[row] if model.tree.multi_label or not suggestion else suggestion[0][1]
        is_sure = verdicts.answered[row] if may_abstain else score >= _USUAL_BAR
        yield Answer(joined([label for label, _ in suggestion]), round(score, 4), runners_up[row], not is_sure)
