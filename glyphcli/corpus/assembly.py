"""From a file's cells to a corpus: labels and times get their meaning, and unlabelled rows are set aside."""

from collections.abc import Callable, Collection
from dataclasses import replace

from glyphcli.console import counted, note
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.labels.cells import LabelColumn
from glyphcli.corpus.labels.spellings import with_one_spelling
from glyphcli.corpus.times import Clock
from glyphcli.errors import GlyphError, require


def assemble(empty: Corpus, cells: dict[str, list[str]], place: Callable[[int], str], known: Collection[str]) -> Corpus:
    """`empty` with the rows whose `cells` these are. `place` names a row, and `known` are a model's classes."""
    name = empty.name
    try:
        column = LabelColumn(cells["label"], place, empty.options, known)
        meanings = list(map(column.meanings.__getitem__, cells["label"]))
        kept = [row for row, labels in enumerate(meanings) if labels is not None]
        timed = cells.get("time")
        clock = Clock.of([timed[row] for row in kept], lambda nth: place(kept[nth])) if timed else Clock()
    except GlyphError as error:
        raise GlyphError(f"{name}, {error}") from None
    require(kept or not meanings, f"No row of {name} has a label. Name the column of labels with --label-column.")
    labels = [labels or () for labels in meanings]
    corpus = replace(empty, texts=cells["text"], labels=labels, ids=cells.get("id"), groups=cells.get("group"))
    corpus = replace(corpus, times=clock.times(timed) if timed else None, clock=clock)
    if count := len(corpus) - len(kept):
        said = f"{counted(count, 'unlabelled row')}, first at {place(meanings.index(None))}"
        blank = corpus.take(row for row, labels in enumerate(meanings) if labels is None)
        corpus = replace(corpus.take(kept), numbers=kept, set_aside=count, layout=corpus.layout | {"set aside": said})
        corpus = replace(corpus, unlabelled=corpus.unlabelled.plus(blank.texts, blank.groups, blank.times))
        column.remarks.append(f"set aside {said}")
    for remark in column.remarks:
        note(f"{name}: {remark}.")
    return with_one_spelling(corpus, known)
