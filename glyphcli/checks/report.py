"""The findings about a corpus, as tables. Rows are numbered from 1, not counting the header."""

from collections import Counter, defaultdict
from difflib import get_close_matches
from itertools import islice

import numpy as np

from glyphcli.checks.boilerplate import find_boilerplate
from glyphcli.checks.mislabelled import find_mislabelled
from glyphcli.corpus.copies import families_of, fingerprints, has_copy
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.errors import GlyphError
from glyphcli.glyphs.codes import load_codes
from glyphcli.tables import Table, percent
from glyphcli.text.batches import in_batches
from glyphcli.text.normalising import CODE_POINTS, code_points

_SHOWN, _CLASSES_SHOWN, _EXCERPT = 10, 100, 40
_FEW_ROWS = 5


def check_corpus(corpus: Corpus, test: Corpus | None) -> list[Table]:
    prints = fingerprints(corpus.texts)
    try:
        tree = LabelTree.infer(corpus)
        task = tree.describe()
    except GlyphError as error:
        tree, task = None, f"cannot be trained on: {error}"
    tables = [_layout(corpus, {"task": task}), _classes(corpus), _duplicates(corpus, prints)]
    if test is not None:
        tables += [_layout(test, {}), _shared(corpus, prints, test)]
    tables.append(_without_glyph(corpus.texts + (test.texts if test else [])))
    return tables + ([_boilerplate(corpus), _mislabelled(corpus)] if tree else [])


def _layout(corpus: Corpus, more: dict[str, str]) -> Table:
    facts = corpus.layout | {"rows": f"{len(corpus):,}"} | more
    if len(corpus):
        lengths = np.quantile([len(text) for text in corpus.texts], [0, 0.5, 0.95, 1])
        facts["lengths"] = "shortest {:,.0f}, median {:,.0f}, 95% under {:,.0f}, longest {:,.0f}".format(*lengths)
        facts["blank texts"] = f"{sum(not text.strip() for text in corpus.texts):,}"
    return Table(f"How {corpus.name} was read", ["", ""], [list(fact) for fact in facts.items()], 2)


def _classes(corpus: Corpus) -> Table:
    counts = Counter(label for row in corpus.labels for label in row)
    rows = [
        [label[:100], f"{count:,}", percent(count / len(corpus))] for label, count in counts.most_common(_CLASSES_SHOWN)
    ]
    notes = [f"{len(counts) - len(rows):,} more are not shown."] * (len(counts) > len(rows))
    if rare := sum(count < _FEW_ROWS for count in counts.values()):
        notes.append(f"Labels with fewer than {_FEW_ROWS} rows, too few to learn well: {rare:,}.")
    common = [label for label, count in counts.most_common(_CLASSES_SHOWN) if count >= _FEW_ROWS]
    slips = ((label, get_close_matches(label, common, 1, 0.7)) for label, count in counts.items() if count < _FEW_ROWS)
    notes += [f"Is '{label}' meant to be '{close[0]}'?" for label, close in islice(slips, _CLASSES_SHOWN) if close][
        :_SHOWN
    ]
    for mark, flag in (("、", "label"), (",", "label"), (";", "label"), ("＞", "level"), (">", "level")):
        if sum(mark in label for label in counts) > 1:
            notes.append(f"Labels contain '{mark}'; if it separates them, give --{flag}-separator '{mark}'.")
    return Table("Classes", ["label", "rows", "%"], rows, footnote=" ".join(notes))


def _duplicates(corpus: Corpus, prints: np.ndarray) -> Table:
    _, which, counts = np.unique(prints, return_inverse=True, return_counts=True)
    copies = defaultdict(list)
    for row in np.flatnonzero(counts[which] > 1).tolist():
        copies[which[row]].append(row)
    conflicts = [rows for rows in copies.values() if len({frozenset(corpus.labels[row]) for row in rows}) > 1]
    shown = [
        [
            ", ".join(_number(corpus, row) for row in rows[:4]),
            ", ".join(list(dict.fromkeys("|".join(corpus.labels[row]) for row in rows))[:4]),
            _excerpt(corpus.texts[rows[0]]),
        ]
        for rows in conflicts[:_SHOWN]
    ]
    near = len(counts) - len(np.unique(families_of(corpus.texts, prints)))
    summary = f"Duplicate rows: {len(corpus) - len(counts):,}. Texts with conflicting labels: {len(conflicts):,}. "
    summary += f"Near copies: {near:,}."
    return Table("Duplicates", ["rows", "labels", "text"], shown, 3, summary)


def _shared(corpus: Corpus, prints: np.ndarray, test: Corpus) -> Table:
    shared = np.flatnonzero(np.isin(fingerprints(test.texts), prints)).tolist()
    share = percent(len(shared) / max(len(test), 1))
    summary = f"Rows of {test.name} that are also in {corpus.name}: {len(shared):,} ({share}%)."
    summary += f" With a near copy there: {has_copy(test.texts, corpus.texts).sum() - len(shared):,} more."
    if unknown := sorted(test.distinct_labels() - corpus.distinct_labels()):
        summary += f" Labels that only {test.name} has: {', '.join(unknown[:_SHOWN])}."
    rows = [[_number(test, row), _excerpt(test.texts[row])] for row in shared[:_SHOWN]]
    return Table("Shared between the files", ["test row", "text"], rows, 2, summary)


def _without_glyph(texts: list[str]) -> Table:
    counts = sum(
        (np.bincount(code_points(batch, "nfkc").values, minlength=CODE_POINTS) for batch in in_batches(texts)),
        np.zeros(CODE_POINTS, int),
    )
    missing = sorted(load_codes().missing(np.flatnonzero(counts)), key=lambda character: -counts[ord(character)])
    rows = [[character, f"U+{ord(character):04X}", f"{counts[ord(character)]:,}"] for character in missing[:_SHOWN]]
    summary = f"Characters with no glyph in the built-in codes: {len(missing):,}."
    return Table("No glyph", ["character", "code point", "times"], rows, 2, summary)


def _boilerplate(corpus: Corpus) -> Table:
    rows = [[_excerpt(text), label, percent(share)] for text, label, share in find_boilerplate(corpus)[:_SHOWN]]
    summary = "A model will lean on these instead of the content." if rows else "None found."
    return Table("Boilerplate that gives a label away", ["text", "label", "% of its rows"], rows, 2, summary)


def _mislabelled(corpus: Corpus) -> Table:
    rows = [
        [_number(corpus, row), "|".join(corpus.labels[row]), label, _excerpt(corpus.texts[row])]
        for row, label in find_mislabelled(corpus, _SHOWN)
    ]
    summary = "Judged by n-gram models that did not see these rows." if rows else "None found."
    return Table("Most likely mislabelled", ["row", "labelled", "looks like", "text"], rows, 4, summary)


def _number(corpus: Corpus, row: int) -> str:
    return str(corpus.file_rows[row] + 1)


def _excerpt(text: str) -> str:
    return text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}…"
