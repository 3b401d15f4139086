"""Lists and objects in a label cell, as labelling tools and data frames write them.

A structure is either understood or refused, so that it never becomes the name of a class.
"""

import ast
import json
import math
import re
import warnings
from contextlib import suppress
from typing import Any

# A row's labels by name, or a score for every label.
Named = list[str]
Scored = dict[str, str]

# What data frames, databases and spreadsheets write for nothing.
MISSING = re.compile(r"NaN|nan|<NA>|NULL|null|\\N|#(N/A|NAME\?|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!)")
BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(.*\)", re.DOTALL)
# Brackets alone prove nothing: `[PR]` may be a class.
_LONE_VALUE = r"[-\d.\s]*|[Tt]rue|[Ff]alse|null|None"
EVIDENT = re.compile(rf"""[\[{{].*['",].*[\]}}]|\[(?:{_LONE_VALUE})\]|\{{\}}|\[[\[{{].*|\((['"]|\d+,).*\)""", re.DOTALL)
BITS = re.compile(r"[01](?:\.0*)?(?:[ ,;]+[01](?:\.0*)?)+")
# Label Studio keeps the chosen labels under these keys.
_WRAPPERS = ("result", "value", "choices")
_CALL = re.compile(
    r"""character\(0\)|(?:c|list|set|frozenset|array|tensor)\((?P<inside>(?:[\[{"']|\d+,).*?)?(?:,\s*dtype=.*)?\)""",
    re.DOTALL,
)
_NUMPY_SCALAR = re.compile(r"np\.\w+(?=\()")
_NUMPY_GAP = re.compile(r"""(?<=['"])\s+(?=['"])""")
_WORDS = dict.fromkeys(("true", "yes", "y", "○", "〇", "◯", "●", "✓", "✔"), 1.0)
_WORDS |= dict.fromkeys(("false", "no", "n", "×"), 0.0)


def without_call(cell: str) -> str:
    """`array([1, 0])`, `set()` and R's `c("a", "b")` as the lists that they are."""
    if not (call := _CALL.fullmatch(cell := cell.strip())):
        return cell
    inside = call["inside"] or ""
    return inside if inside.startswith(("[", "{")) else f"[{inside}]"


def score_of(cell: str) -> float:
    """NaN for a cell that is no number and no word for yes or no."""
    try:
        return float(cell)
    except ValueError:
        return _WORDS.get(cell.strip().casefold(), math.nan)


def unpacked(cell: str, level_separator: str) -> Named | Scored:
    """What a `BRACKETED` cell holds. A ValueError says that it holds something else."""
    value = _parsed(cell)
    if isinstance(value, dict) and not any(isinstance(value.get(key), list | dict) for key in (*_WRAPPERS, "taxonomy")):
        return {str(label): str(score) for label, score in value.items() if score is not None}
    return _names(value, level_separator)


def scored_by_position(rows: list[Named]) -> bool:
    """Whether these are lists of one length, of yes and no, and not lists of labels that are numbers."""
    if not rows or not all(-1 <= score_of(item) <= 1 for item in {item for row in rows for item in row}):
        return False
    return any(len(set(row)) < len(row) for row in rows) or {len(row) for row in rows} == {max(len(rows[0]), 2)}


def chosen(row: Scored, *, signed: bool) -> Named:
    """The labels that score a half or more; of shares that add up to 1, at least the largest."""
    scores = {label: score_of(cell) for label, cell in row.items()}
    if not all(abs(score) == 1 if signed else 0 <= score <= 1 for score in scores.values()):
        raise ValueError
    least = min(0.5, max(scores.values())) if math.isclose(sum(scores.values()), 1, abs_tol=0.02) else 0.5
    return [label for label, score in scores.items() if score >= least]


def _parsed(cell: str) -> Any:
    with suppress(ValueError):
        return json.loads(cell, parse_int=str, parse_float=str)
    inside = cell[1:-1]
    if not re.search(r"""['"()\[\]{}:]""", inside):
        return inside.split(",") if "," in inside or math.isnan(sum(map(score_of, inside.split()))) else inside.split()
    with suppress(SyntaxError, TypeError, MemoryError), warnings.catch_warnings(action="ignore"):
        # NumPy prints no commas, and Python would join its strings into one.
        return ast.literal_eval(_NUMPY_GAP.sub(",", _NUMPY_SCALAR.sub("", cell)))
    raise ValueError


def _names(value: Any, level_separator: str) -> Named:
    if isinstance(value, dict):
        if isinstance(paths := value.get("taxonomy"), list) and all(isinstance(path, list) for path in paths):
            return [(level_separator or "/").join(map(str, path)) for path in paths]
        if "value" in value and value.get("type", "choices") not in ("choices", "taxonomy"):
            return []  # a note or a span beside the choices
        if key := next((key for key in _WRAPPERS if isinstance(value.get(key), list | dict)), None):
            return _names(value[key], level_separator)
        raise ValueError
    if not isinstance(value, list | tuple | set):
        return [] if value is None else [str(value)]
    if any(isinstance(item, list | tuple) for item in value):  # spans, or a list for each annotator
        raise ValueError
    items = sorted(value, key=str) if isinstance(value, set) else value
    return [name for item in items for name in _names(item, level_separator)]
