"""A table's records as batches of a corpus. Whatever is passed over or mended is counted."""

from collections.abc import Iterator

from glyphcli.corpus.corpus import Corpus, Labels
from glyphcli.corpus.files.columns import Columns
from glyphcli.corpus.files.grid import ABSENT, Grid
from glyphcli.corpus.files.source import check_document
from glyphcli.corpus.files.times import parse_time
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError
from glyphcli.text.batches import BATCH_CHARACTERS, ROW_CHARACTERS

_MAX_REMEMBERED_LABELS = 20_000


class Rows:
    def __init__(self, grid: Grid, columns: Columns, options: ReadOptions, *, labelled: bool) -> None:
        self.grid, self.columns, self.options, self.labelled = grid, columns, options, labelled
        # For each kind of repair, how many rows had it and the first of them.
        self.mended: dict[str, tuple[int, int]] = {}
        self._labels: dict[str, Labels] = {}
        self._time_kind = ""

    def batches(self) -> Iterator[Corpus]:
        """At least one batch; the last may be empty."""
        columns, remembered = self.columns, self._labels
        width, start, label_column = len(columns.names), columns.start, columns.label
        text_column, joined = columns.texts[0], len(columns.texts) > 1
        text_name = columns.names[text_column] if columns.header_number and width > 1 else None
        batch, size = self._empty_batch(), 0
        for number, cells in self.grid.records:
            if number < start:
                if number != columns.header_number:
                    self.grid.passed_over["title line" if _any_filled(cells) else "empty row"] += 1
                continue
            if len(cells) != width:
                if not _any_filled(cells) and self._passes_over_empty(cells):
                    continue
                if cells == ["```"]:
                    self.grid.passed_over["Markdown fence"] += 1
                    continue
                cells = self._fitted(number, cells)
            text = cells[text_column]
            if text_name and text_name in text and [cell.strip() for cell in cells] == columns.names:
                self.grid.passed_over["repeated header"] += 1
                continue
            label = "" if label_column is None else cells[label_column]
            if joined:
                text = "\n".join(filter(None, (cells[column] for column in columns.texts)))
            elif text is ABSENT:
                text = self._absent_text(number, cells, label)
            labels = remembered.get(label) or self._split_labels(label)
            if not labels and self.labelled:
                if _any_filled(cells):
                    raise GlyphError(
                        f"{self.grid.place(number)} has no label. Give it one or delete the row; "
                        "if the labels are in another column, name it with --label-column."
                    )
                self.grid.passed_over["empty row"] += 1
                continue
            batch.texts.append(text)
            batch.labels.append(labels)
            if batch.ids is not None:
                batch.ids.append(cells[columns.id or 0].strip())
            if batch.groups is not None:
                batch.groups.append(cells[columns.group or 0].strip())
            if batch.times is not None:
                batch.times.append(self._time(number, cells[columns.time or 0]))
            if (size := size + len(text) + ROW_CHARACTERS) >= BATCH_CHARACTERS:
                check_document(self.grid.place(number), len(text))
                yield batch
                batch, size = self._empty_batch(), 0
        yield batch

    def _empty_batch(self) -> Corpus:
        return Corpus(
            texts=[],
            labels=[],
            ids=None if self.columns.id is None else [],
            groups=None if self.columns.group is None else [],
            times=None if self.columns.time is None else [],
        )

    def _passes_over_empty(self, cells: list[str]) -> bool:
        """Predictions stay aligned with a sheet's empty rows, but a blank line amid columns is no row."""
        is_blank_line = not cells and (len(self.columns.names) > 1 or not self.grid.delimiter)
        if passed := self.labelled or is_blank_line:
            self.grid.passed_over["empty row"] += 1
        return passed

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        """`cells`, as many as there are columns."""
        width, delimiter = len(self.columns.names), self.grid.delimiter
        if len(cells) < width or not delimiter:
            if _any_filled(cells[width:]):
                self.grid.passed_over["unheaded cell"] += sum(map(bool, cells[width:]))
            return [*cells[:width], *[ABSENT if delimiter else ""] * (width - len(cells))]
        if not _any_filled(cells[width:]):
            return cells[:width]
        text = self.columns.texts[-1]
        if text != width - 1 and width > 2:
            raise GlyphError(
                f"{self.grid.place(number)} has {len(cells)} cells where {width} are expected. "
                f"Remove the stray {delimiter!r}, or put the cell that holds it in double quotes."
            )
        self._count_mended(f"a stray {delimiter!r} kept in the text", number)
        end = text + len(cells) - width + 1
        return [*cells[:text], delimiter.join(cells[text:end]), *cells[end:]]

    def _absent_text(self, number: int, cells: list[str], label: str) -> str:
        """Editors trim the tab before an empty text, but an unknown label is the rest of a broken line."""
        if _any_filled(cells):
            if self.grid.delimiter and not (label and label in self._labels):
                raise GlyphError(
                    f"{self.grid.place(number)} has too few cells. If it continues the line above, join the "
                    f"two or put that text in double quotes; if not, add a {self.grid.delimiter!r}."
                )
            self._count_mended("a missing text read as empty", number)
        return ""

    def _count_mended(self, repair: str, number: int) -> None:
        count, first = self.mended.get(repair, (0, number))
        self.mended[repair] = count + 1, first

    def _split_labels(self, cell: str) -> Labels:
        between_labels, between_levels = self.options.label_separator, self.options.level_separator
        labels = (cell.replace(between_labels, "\n") if between_labels else cell).split("\n")
        if between_levels:
            labels = [between_levels.join(map(str.strip, label.split(between_levels))) for label in labels]
        found = tuple(dict.fromkeys(filter(None, map(str.strip, labels))))
        if len(self._labels) < _MAX_REMEMBERED_LABELS:
            self._labels[cell] = found
        return found

    def _time(self, number: int, cell: str) -> float:
        try:
            kind, time = parse_time(cell)
            self._time_kind = self._time_kind or kind
            if kind != self._time_kind:
                raise ValueError(f"is a {kind} among {self._time_kind}s")
        except ValueError as error:
            raise GlyphError(
                f"{self.grid.place(number)}: the time '{cell[:40]}' {error}. Write dates as 2024-01-31."
            ) from None
        return time


def _any_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))
