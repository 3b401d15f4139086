"""A table's records as batches of the cells that are wanted. Whatever is passed over or mended is counted."""

from collections.abc import Iterator
from functools import cache, partial

from glyphcli.corpus.files.columns import Columns
from glyphcli.corpus.files.grid import ABSENT, Grid, Record, as_cell
from glyphcli.corpus.files.source import check_document
from glyphcli.errors import GlyphError
from glyphcli.text.batches import BATCH_CHARACTERS, ROW_CHARACTERS

# Each role's cells. Several columns of labels become one JSON object.
Cells = dict[str, list[str]]
_MAX_REMEMBERED_LABELS = 20_000


class Rows:
    def __init__(self, grid: Grid, columns: Columns, *, labelled: bool) -> None:
        self.grid, self.columns, self._labelled = grid, columns, labelled
        # For each kind of repair, how many rows had it and the first of them.
        self.mended: dict[str, tuple[int, int]] = {}
        # Each labelled row's line, for messages.
        self.lines: list[int] = []
        self._labels: set[str] = set()
        self.reads_all_columns = False
        self._kept: list[Record] | None = None

    def whole_batches(self) -> Iterator[tuple[list[Record], list[str]]]:
        """Each batch's rows as they stand in the file, and their texts."""
        self._kept = []
        for batch in self.batches():
            records, self._kept = self._kept, []
            yield records, batch["text"]

    def batches(self) -> Iterator[Cells]:
        """At least one batch; the last may be empty."""
        roles, grid = self.columns.roles, self.grid
        texts, labels = roles["text"], roles.get("label", [])
        keys = {role: columns[0] for role, columns in roles.items() if role not in ("text", "label")}
        marks = cache(partial(_as_object, self.columns.named(labels)))
        batch: Cells = {role: [] for role in roles}
        size = 0
        for number, cells in self._records():
            text = cells[texts[0]] if len(texts) == 1 else "\n".join(filter(None, (cells[at] for at in texts)))
            label = cells[labels[0]] if labels else ""
            if text is ABSENT or (label is ABSENT and self._labelled and grid.delimiter):
                self._check_short(number, cells, label)
            batch["text"].append(text or "")
            if self._kept is not None:
                self._kept.append((number, cells))
            if len(self._labels) < _MAX_REMEMBERED_LABELS:
                self._labels.add(label)
            if self._labelled:
                batch["label"].append(label if len(labels) == 1 else marks(*(cells[at] for at in labels)))
                self.lines.append(number)
            for role, at in keys.items():
                batch[role].append(cells[at].strip())
            size += len(text) + ROW_CHARACTERS
            if size >= BATCH_CHARACTERS or (grid.pipe and number >= grid.pipe.arrived):
                check_document(grid.place(number), len(text))
                yield batch
                batch, size = {role: [] for role in roles}, 0
        yield batch

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """The rows of data, each with a cell for every column."""
        (header, start, names), grid = self.columns.header, self.grid
        width, passed_over, text = len(names), grid.passed_over, self.columns.roles["text"][0]
        text_name = names[text] if header and width > 1 else "\0"
        # Predictions stay aligned with a sheet's empty rows, but a blank line amid columns is no row.
        keeps_blank_lines = not self._labelled and width == 1 and grid.delimiter
        wanted = [range(width)] if self.reads_all_columns else self.columns.roles.values()
        for number, cells in grid.only({at for columns in wanted for at in columns}):
            is_empty = not (cells and cells[0].strip()) and not _any_filled(cells)
            if is_empty and (number < start or self._labelled or not (cells or keeps_blank_lines)):
                passed_over["empty row"] += 1
            elif number < start:
                passed_over["title line"] += number != header
            elif len(cells) != width and cells == ["```"]:
                passed_over["Markdown fence"] += 1
            else:
                cells = cells if len(cells) == width else self._fitted(number, cells)
                if text_name in cells[text] and [cell.strip() for cell in cells] == names:
                    passed_over["repeated header"] += 1
                else:
                    yield number, cells

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        width, delimiter, text = len(self.columns.names), self.grid.delimiter, self.columns.roles["text"][-1]
        if not (delimiter and _any_filled(cells[width:])):
            self.grid.passed_over["unheaded cell"] += sum(bool(cell.strip()) for cell in cells[width:])
            return [*cells[:width], *[ABSENT if delimiter else ""] * (width - len(cells))]
        if text != width - 1 and width > 2:
            raise GlyphError(
                f"{self.grid.place(number)} has {len(cells)} cells where {width} are expected. "
                f"Remove the stray {delimiter!r}, or put the cell that holds it in double quotes."
            )
        self._count_mended(f"a stray {delimiter!r} kept in the text", number)
        end = text + len(cells) - width + 1
        return [*cells[:text], delimiter.join(cells[text:end]), *cells[end:]]

    def _check_short(self, number: int, cells: list[str], label: str) -> None:
        """Editors trim the tab before an empty text, but an unknown label is the rest of a broken line."""
        if _any_filled(cells):
            if self.grid.delimiter and not (label and label in self._labels):
                raise GlyphError(
                    f"{self.grid.place(number)} has too few cells. If it belongs with the line beside it, join the "
                    f"two or put that text in double quotes; if not, add a {self.grid.delimiter!r}."
                )
            self._count_mended("a missing text read as empty", number)

    def _count_mended(self, repair: str, number: int) -> None:
        count, first = self.mended.get(repair, (0, number))
        self.mended[repair] = count + 1, first


def _as_object(names: list[str], *cells: str) -> str:
    return as_cell({name: cell for name, cell in zip(names, cells, strict=True) if cell.strip()})


def _any_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))
