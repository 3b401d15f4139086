"""Reading corpora and plain text as people really save them. docs/corpus-formats.md has the rules."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from glyphcli.console import counted, note
from glyphcli.corpus.assembly import assemble
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.files.columns import Columns
from glyphcli.corpus.files.formats import is_embedded, is_said_to_be_table, looks_like_table, read_grid
from glyphcli.corpus.files.formats.folder import Folder
from glyphcli.corpus.files.grid import Grid
from glyphcli.corpus.files.rows import Cells, Rows
from glyphcli.corpus.files.source import Source, check_size, open_source
from glyphcli.corpus.labels.spellings import with_one_spelling
from glyphcli.corpus.options import NO_PRECEDENT, Precedent, ReadOptions
from glyphcli.errors import require

_DEFAULTS = ReadOptions()


def read_corpus(path: str | Path, options: ReadOptions = _DEFAULTS, precedent: Precedent = NO_PRECEDENT) -> Corpus:
    """The labelled rows of a file, a folder or `-`."""
    with open_input(path, options, precedent) as opened:
        return opened.corpus()


def read_lines(path: str | Path) -> Iterator[list[str]]:
    """Plain text in batches of documents, one for each line. A pipe's lines come as they arrive."""
    with open_source(path, None) as source:
        yield from _line_batches(source)


def stream_texts(
    path: str | Path, options: ReadOptions, precedent: Precedent = NO_PRECEDENT, as_corpus: bool | None = None
) -> Iterator[Cells]:
    """A corpus's texts with any ids, or a plain file's lines, in batches that are not empty."""
    with open_input(path, options, precedent) as opened:
        yield from opened.texts(as_corpus)


def read_texts(path: str | Path, options: ReadOptions, precedent: Precedent, as_corpus: bool | None = None) -> Cells:
    """`stream_texts` as one batch, within the limits for a corpus."""
    return _joined(stream_texts(path, options, precedent, as_corpus), str(path))


@contextmanager
def open_input(path: str | Path, options: ReadOptions, precedent: Precedent = NO_PRECEDENT) -> Iterator["Input"]:
    is_folder = str(path) != "-" and Path(path).is_dir()
    with nullcontext(Folder(Path(path), options)) if is_folder else open_source(path, options.encoding) as source:
        yield Input(str(path), source, options, precedent)


class Input:
    def __init__(self, path: str, source: Source | Folder, options: ReadOptions, precedent: Precedent) -> None:
        self._path, self._source, self._given, self._precedent = path, source, options, precedent
        self._options = precedent.completing(options)

    def is_corpus(self) -> bool:
        if isinstance(self._source, Folder) or is_embedded(self._path) or is_said_to_be_table(self._path, self._given):
            return True
        if found := looks_like_table(self._source, self._given, self._precedent):
            note(f"{self._source.name}: read as a corpus, not as plain lines. --no-corpus overrules that.")
        return found

    def texts(self, as_corpus: bool | None = None) -> Iterator[Cells]:
        if isinstance(self._source, Source) and not (self.is_corpus() if as_corpus is None else as_corpus):
            yield from ({"text": lines} for lines in _line_batches(self._source))
        elif is_embedded(self._path):
            yield {"text": self.corpus().texts}
        else:
            rows = self._rows(labelled=False)
            yield from (batch for batch in rows.batches() if batch["text"])
            self.layout(rows)

    @property
    def source(self) -> Source | None:
        return self._source if isinstance(self._source, Source) else None

    def whole_rows(self, as_corpus: bool | None) -> Rows:
        """With all their columns, from a `source` that can be read again. Plain lines are one column."""
        require(not is_embedded(self._path), f"{self._path} has no columns to keep. Give the corpus itself.")
        if self.source:
            self.source.keep()
        if self.source and not (self.is_corpus() if as_corpus is None else as_corpus):
            lines = enumerate(([line] for batch in _line_batches(self.source) for line in batch), 1)
            grid = Grid(self.source.name, "plain text", lines, ["text"], kind="lines")
            return Rows(grid, Columns(grid, _DEFAULTS, NO_PRECEDENT, labelled=False), labelled=False)
        rows = self._rows(labelled=False)
        rows.reads_all_columns = True
        return rows

    def corpus(self) -> Corpus:
        if is_embedded(self._path):
            from glyphcli.corpus.files.formats.embedded import read_embedded

            return with_one_spelling(read_embedded(Path(self._path), self._given), self._precedent.classes)
        sha256, rows = self._source.sha256(), self._rows(labelled=True)
        cells = _joined(rows.batches(), rows.grid.name)
        empty = Corpus([], [], path=self._path, sha256=sha256, options=self._options, layout=self.layout(rows))
        if rows.columns.has_names:
            for option, role in ("label_column", "label"), ("text_columns", "text"):
                empty.columns[option] = rows.columns.named(rows.columns.roles[role])
        return assemble(empty, cells, lambda row: f"{rows.grid.unit} {rows.lines[row]}", self._precedent.classes)

    def _rows(self, *, labelled: bool) -> Rows:
        source, options, precedent = self._source, self._options, self._precedent
        grid = source.grid(labelled=labelled) if isinstance(source, Folder) else read_grid(source, options, precedent)
        is_idle = {"delimiter": not grid.delimiter, "header": grid.header is not None, "encoding": not grid.is_text}
        options.warn_of_idle([name for name in is_idle if is_idle[name]], f"{grid.name} is {grid.format}")
        columns = Columns(grid, options, precedent, labelled=labelled)
        for remark in columns.remarks:
            note(f"{grid.name}: {remark}.")
        return Rows(grid, columns, labelled=labelled)

    def layout(self, rows: Rows) -> dict[str, str]:
        """How the file was read. What was passed over or mended is also said."""
        grid, columns, layout = rows.grid, rows.columns, {"format": rows.grid.format}
        if grid.is_text and grid.kind != "lines":
            layout["encoding"] = self._source.encoding or "utf-8"
            _note_encoding(grid.name, self._given.encoding, self._source.encoding)
        if grid.header is None:
            layout["header"] = f"{grid.unit} {columns.header.number}" if columns.has_names else "none"
        layout |= {f"{role} column": " + ".join(columns.named(own)) for role, own in columns.roles.items()}
        passed_over = ", ".join(counted(count, thing) for thing, count in (+grid.passed_over).items())
        mended = (
            f"{how} in {counted(count, 'row')}, first at {grid.unit} {at}" for how, (count, at) in rows.mended.items()
        )
        for key, said in ("passed over", passed_over), ("mended", "; ".join(mended)):
            if said:
                layout[key] = said
                names_sheet = key == "passed over" and grid.passed_over["other sheet"] > 0
                note(f"{grid.name}: {key} {said}{f' (read {grid.format})' * names_sheet}.")
        return layout


def _joined(batches: Iterator[Cells], name: str) -> Cells:
    cells: Cells = {"text": []}
    size = 0
    for batch in batches:
        for role, column in batch.items():
            cells.setdefault(role, []).extend(column)
        # Workbooks and Parquet store a repeated text once, so their size on disk proves nothing.
        check_size(name, size := size + sum(map(len, batch["text"])), len(cells["text"]))
    return cells


def _line_batches(source: Source) -> Iterator[list[str]]:
    before = source.encoding
    for lines in source.line_batches():
        _note_encoding(source.name, before, before := source.encoding)
        yield lines


def _note_encoding(name: str, known: str | None, found: str | None) -> None:
    if not known and found not in (None, "utf-8", "utf-8-sig"):
        note(f"{name}: read as {found}. --encoding overrules that.")
