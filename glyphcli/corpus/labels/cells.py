"""What a column of label cells means. One cell may not say, so the column is judged as a whole."""

import re
from collections import Counter
from collections.abc import Callable, Collection

from glyphcli.corpus.corpus import Labels
from glyphcli.corpus.labels import structures
from glyphcli.corpus.labels.paths import deepest
from glyphcli.corpus.labels.structures import Named, Scored
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError

# What data frames, databases and spreadsheets write for nothing.
_MISSING = re.compile(r"NaN|nan|<NA>|NULL|null|\\N|#N/A|#[A-Z]+(/0)?[!?]")
# These may be missing labels too, but are as often classes.
_MAYBE_MISSING = {"NA", "N/A", "None"}
_BITS = re.compile(r"[01](?:[ ,;]+[01])+")
# Marks that join labels. The weak ones are also common within a name.
_MARKS, _WEAK_MARKS = ",、，;；#｜", " \u3000・&+"
# So few rows with a `|` are slips. Up to the wider share, the user is told what they lead to.
_MOST_STRAYS, _STRAY_SHARE, _SURPRISING_SHARE = 3, 0.02, 0.1


class LabelColumn:
    """`meanings` has each cell's labels, or None if its rows are unlabelled. `remarks` are for the user."""

    def __init__(
        self, cells: list[str], place: Callable[[int], str], options: ReadOptions, known: Collection[str] = ()
    ) -> None:
        """`place` names a row, and `known` are a model's classes."""
        self._cells, self._place, self._options, self._known = cells, place, options, set(known)
        self._counts = Counter(cells)
        self.remarks: list[str] = []
        self.meanings: dict[str, Labels | None] = {}
        rows = self._unpacked()
        signed = {
            score for row in rows.values() if isinstance(row, dict) for score in map(structures.score_of, row.values())
        } == {-1, 1}
        for cell, row in rows.items():
            if isinstance(row, list):
                self.meanings[cell] = self._tidied(self._separated("\n".join(row))) or None
                continue
            try:
                self.meanings[cell] = self._tidied(structures.chosen(row, signed=signed)) if row else None
            except ValueError:
                raise self._refusal(cell, "has a score that is not from 0 to 1") from None
        if not options.exact_labels:
            self._split_joined([cell for cell, row in rows.items() if row == [cell]])
            self._remark_on_doubts()
            if not known:
                self._weigh_strays()

    def _unpacked(self) -> dict[str, Named | Scored]:
        unknown = [cell for cell in self._counts if cell.strip() not in self._known]
        # A typed object or list has become JSON, so that is always read.
        starts = ('{"', "[{", "[[") if self._options.exact_labels else ""
        bracketed = [
            cell for cell in unknown if cell.startswith(starts) and structures.BRACKETED.fullmatch(cell.strip())
        ]
        rows: dict[str, Named | Scored] = {cell: [cell] for cell in self._counts}
        if any(structures.EVIDENT.fullmatch(cell.strip()) for cell in bracketed):
            for cell in bracketed:
                try:
                    rows[cell] = structures.unpacked(cell.strip(), self._options.level_separator)
                except (ValueError, RecursionError):
                    raise self._refusal(cell, "is no list of labels, and no object of labels and scores") from None
        return rows | self._by_position({cell: row for cell, row in rows.items() if isinstance(row, list)})

    def _by_position(self, rows: dict[str, Named]) -> dict[str, Scored]:
        lists = {cell: self._items(cell, row) for cell, row in rows.items()}
        lists = {cell: items for cell, items in lists.items() if items}
        if not structures.scored_by_position(list(lists.values())):
            return {}
        length = Counter(map(len, lists.values())).most_common(1)[0][0]
        if odd := next((cell for cell, items in lists.items() if len(items) != length), None):
            raise self._refusal(odd, f"is not as long as the other lists of 0 and 1, which have {length} places")
        self.remarks.append(f"the labels are named by their places in the lists, 0 to {length - 1}")
        return {cell: {str(place): item for place, item in enumerate(items)} for cell, items in lists.items()}

    def _items(self, cell: str, row: Named) -> Named:
        if _BITS.fullmatch(cell) and not self._options.exact_labels:
            return re.findall("[01]", cell)
        return self._separated("\n".join(row))

    def _separated(self, text: str) -> Named:
        between, exact = self._options.label_separator, self._options.exact_labels
        labels = filter(None, map(str.strip, (text.replace(between, "\n") if between else text).split("\n")))
        return [label for label in labels if exact or label in self._known or not _MISSING.fullmatch(label)]

    def _tidied(self, labels: Named) -> Labels:
        if between := self._options.level_separator:
            labels = [between.join(map(str.strip, label.split(between))) for label in labels]
        return tuple(dict.fromkeys(filter(None, map(str.strip, labels))))

    def _split_joined(self, cells: list[str]) -> None:
        """A mark joins labels if most of what it stands between is a label elsewhere."""
        if self._options.label_separator != ReadOptions.label_separator:
            return
        for mark in (_MARKS + _WEAK_MARKS).replace(self._options.level_separator, ""):
            labels = dict.fromkeys(label for cell in cells for label in self.meanings[cell] or ())
            parts = {label: self._tidied(label.split(mark)) for label in labels if label not in self._known}
            joined = {label: own for label, own in parts.items() if len(own) > 1}
            uses = Counter(part for own in joined.values() for part in own)
            alone = {*labels, *self._known}
            elsewhere = sum(count for part, count in uses.items() if part in alone or (count > 1 and mark in _MARKS))
            if 2 * elsewhere > uses.total() and (mark in _MARKS or elsewhere == uses.total()):
                for cell in cells:
                    row = [part for label in self.meanings[cell] or () for part in joined.get(label, [label])]
                    self.meanings[cell] = self._tidied(row) or None
                self.remarks.append(
                    f"split labels such as '{next(iter(joined))}' at '{mark}' (--exact-labels overrules that)"
                )
            elif elsewhere and mark in _MARKS:
                self.remarks.append(f"'{next(iter(joined))}' is one label; if not, give --label-separator '{mark}'")

    def _remark_on_doubts(self) -> None:
        labels = {label for row in self.meanings.values() for label in row or ()}
        for label in sorted(labels & _MAYBE_MISSING - self._known):
            self.remarks.append(f"'{label}' is read as a class; if it means unlabelled, leave those cells blank")

    def _weigh_strays(self) -> None:
        """A few rows with several labels would make the whole model multi-label."""
        levels, between = self._options.level_separator, self._options.label_separator
        labelled = {cell: row for cell, row in self.meanings.items() if row is not None}
        odd = [cell for cell, row in labelled.items() if len(deepest(row, levels)) != 1]
        count, total = (sum(map(self._counts.__getitem__, cells)) for cells in (odd, labelled))
        if not 0 < count <= _SURPRISING_SHARE * total:
            return
        found = (
            f"only {count:,} of {total:,} rows do not have one label, first '{odd[0][:60]}' at {self._where(odd[0])}"
        )
        if count <= min(_MOST_STRAYS, _STRAY_SHARE * total) and all(between and between in cell for cell in odd):
            self.meanings |= dict.fromkeys(odd)
            self.remarks.append(f"{found}, so they count as unlabelled (--exact-labels makes a multi-label model)")
        else:
            self.remarks.append(f"{found}, which makes the model multi-label")

    def _where(self, cell: str) -> str:
        return self._place(self._cells.index(cell))

    def _refusal(self, cell: str, cause: str) -> GlyphError:
        return GlyphError(
            f"{self._where(cell)}: the label '{cell[:60]}' {cause}. "
            "Mend it, name the labels with --label-column, or give --exact-labels if it is the name of a class."
        )
