"""More texts for a corpus, without labels; and keeping them apart from the rows that a model is tested on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from glyphcli.console import warn
from glyphcli.corpus.copies import fingerprints, has_copy
from glyphcli.corpus.corpus import Corpus, Unlabelled
from glyphcli.corpus.files.loading import read_texts
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError, require

_NO_OPTIONS = (
    "Here such options are the labelled corpus's alone, so save this file in UTF-8, "
    "with that corpus's names for its columns, or with nothing but the texts."
)


def with_unlabelled(corpus: Corpus, paths: Iterable[Path]) -> Corpus:
    """Each file is plain lines, or a corpus whose labels are ignored."""
    splitting = ReadOptions(group_column=corpus.options.group_column, time_column=corpus.options.time_column)
    for path in paths:
        require(str(path) != "-" or corpus.path != "-", "Standard input cannot be both the corpus and --unlabelled.")
        try:
            cells = read_texts(path, splitting, corpus.precedent())
        except GlyphError as error:
            raise GlyphError(f"{error} {_NO_OPTIONS}" if " --" in str(error) else str(error)) from None
        require(any(map(str.strip, cells["text"])), f"{path} holds no text. Check --unlabelled.")
        for role, column in ("group", splitting.group_column), ("time", splitting.time_column):
            if column and role not in cells:
                warn(f"{path} has no column '{column}', so it cannot be kept from the held-out rows by {role}.")
        times = corpus.clock.times(cells.get("time", []))
        corpus = replace(corpus, unlabelled=corpus.unlabelled.plus(cells["text"], cells.get("group"), times))
    return corpus


def apart_from(unlabelled: Unlabelled, tested: Corpus, trained: Sequence[str] = ()) -> Unlabelled:
    """One of each text that is not blank, in a group of the `tested` rows, as late as they, or a near copy of a row.

    A copy of a `trained` row would make that row familiar to the fold that must not know it.
    """
    if not len(unlabelled):
        return unlabelled
    groups, labelled = set(tested.groups or ()), [*tested.texts, *trained]
    start = min(tested.times or (), default=None)
    rows = enumerate(zip(unlabelled.texts, unlabelled.groups, unlabelled.times, strict=True))
    unlabelled = unlabelled.take(
        row
        for row, (text, group, time) in rows
        if text.strip() and group not in groups and (start is None or time < start)
    )
    prints, firsts = np.unique(fingerprints(unlabelled.texts), return_index=True)
    unlabelled = unlabelled.take(np.sort(firsts[~np.isin(prints, fingerprints(labelled))]))
    if tested.is_templated or not len(unlabelled):
        return unlabelled
    return unlabelled.take(np.flatnonzero(~has_copy(unlabelled.texts, labelled)))
