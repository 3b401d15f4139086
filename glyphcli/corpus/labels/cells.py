"""What a column of label cells means. One cell may not say, so the column is judged as a whole."""

import re
from collections import Counter
from collections.abc import Callable, Collection

from glyphcli.corpus.corpus import Labels
from glyphcli.corpus.labels import structures
from glyphcli.corpus.labels.joined import MARKS, joined_by
from glyphcli.corpus.labels.paths import deepest
from glyphcli.corpus.labels.structures import MISSING, Named, Scored
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError

# These may be missing labels too, but are as often classes.
_MAYBE_MISSING = {"NA", "N/A", "None", "未分類", "未分类", "미분류"}
_BARE_LIST = re.compile(r"""[^"']*,[^"']*""")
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
        rows = self._unpacked()
        scores = {score for row in rows.values() if isinstance(row, dict) for score in row.values()}
        self._is_signed = set(map(structures.score_of, scores)) == {-1, 1}
        self.meanings = {cell: self._meaning(cell, row) for cell, row in rows.items()}
        if not options.exact_labels:
            self._split_joined([cell for cell, row in rows.items() if row == [cell]])
            self._remark_on_doubts()
            if not known:
                self._weigh_strays()

    def _unpacked(self) -> dict[str, Named | Scored]:
        # An object, or a list of them, is read even under --exact-labels, since that is how typed values arrive.
        starts = ('{"', "[{", "[[") if self._options.exact_labels else ""
        unknown = (cell for cell in self._counts if cell.strip() not in self._known and cell.startswith(starts))
        texts = {
            cell: text for cell in unknown if structures.BRACKETED.fullmatch(text := structures.without_call(cell))
        }
        rows: dict[str, Named | Scored] = {cell: [cell] for cell in self._counts}
        if any(map(structures.EVIDENT.fullmatch, texts.values())):
            for cell, text in texts.items():
                try:
                    rows[cell] = structures.unpacked(text, self._options.level_separator)
                except (ValueError, RecursionError):
                    raise self._refusal(cell, "is no list of labels, and no object of labels and scores") from None
        rows |= self._by_position({cell: row for cell, row in rows.items() if isinstance(row, list)})
        # Without quotes, it might be a range.
        if listed := next(
            (cell for cell in texts if _BARE_LIST.fullmatch(cell) and isinstance(rows[cell], list)), None
        ):
            self.remarks.append(f"read labels such as '{listed[:60]}' as lists. --exact-labels keeps them whole")
        return rows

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
        if structures.BITS.fullmatch(cell) and not self._options.exact_labels:
            return re.findall(r"(?<![.\d])[01]", cell)
        return self._separated("\n".join(row))

    def _meaning(self, cell: str, row: Named | Scored) -> Labels | None:
        if self._options.blank_is_none and not "".join(row).strip():
            return ()
        if isinstance(row, list):
            return self._tidied(self._separated("\n".join(row))) or None
        given = {label: score for label, score in row.items() if not MISSING.fullmatch(score)}
        try:
            return self._tidied(structures.chosen(given, signed=self._is_signed)) if given else None
        except ValueError:
            raise self._refusal(cell, "has a score that is not from 0 to 1") from None

    def _separated(self, text: str) -> Named:
        between, exact = self._options.label_separator, self._options.exact_labels
        labels = filter(None, map(str.strip, (text.replace(between, "\n") if between else text).split("\n")))
        return [label for label in labels if exact or label in self._known or not MISSING.fullmatch(label)]

    def _tidied(self, labels: Named) -> Labels:
        if between := self._options.level_separator:
            labels = [between.join(map(str.strip, label.split(between))) for label in labels]
        return tuple(dict.fromkeys(filter(None, map(str.strip, labels))))

    def _split_joined(self, cells: list[str]) -> None:
        if self._options.label_separator != ReadOptions.label_separator:
            return
        for mark in MARKS.replace(self._options.level_separator, ""):
            labels = dict.fromkeys(label for cell in cells for label in self.meanings[cell] or ())
            if not (joined := joined_by(mark, labels, self._known)):
                continue
            example = next(iter(joined.parts))
            if not joined.is_certain:
                self.remarks.append(f"'{example}' is read as one label; if it is not, give --label-separator '{mark}'")
                continue
            self.remarks.append(f"split labels such as '{example}' at '{mark}'. --exact-labels keeps them whole")
            for cell in cells:
                row = [part for label in self.meanings[cell] or () for part in joined.parts.get(label, [label])]
                self.meanings[cell] = self._tidied(row) or self.meanings[cell]

    def _remark_on_doubts(self) -> None:
        labels = {label for row in self.meanings.values() for label in row or ()}
        has_blanks = any(row is None and not MISSING.fullmatch(cell) for cell, row in self.meanings.items())
        if has_blanks and any(len(row or ()) > 1 for row in self.meanings.values()):
            self.remarks.append("if a blank label or an empty list means none of the labels, give --blank-is-none")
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
            f"{count:,} of {total:,} rows have several labels or none, first '{odd[0][:60]}' at {self._where(odd[0])}"
        )
        if count <= min(_MOST_STRAYS, _STRAY_SHARE * total) and all(between and between in cell for cell in odd):
            self.meanings |= dict.fromkeys(odd)
            self.remarks.append(f"{found}, and so few count as unlabelled (--exact-labels makes a multi-label model)")
        else:
            self.remarks.append(f"{found}, which makes the model multi-label")

    def _where(self, cell: str) -> str:
        return self._place(self._cells.index(cell))

    def _refusal(self, cell: str, cause: str) -> GlyphError:
        return GlyphError(
            f"{self._where(cell)}: the label '{cell[:60]}' {cause}. "
            "Mend it, or name the labels with --label-column. A class whose name only looks so needs --exact-labels."
        )
