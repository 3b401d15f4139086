"""Reading corpora and plain text as people really save them. docs/corpus-formats.md has the rules."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from glyphcli.console import note
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.files.columns import choose_columns
from glyphcli.corpus.files.formats import read_grid
from glyphcli.corpus.files.formats.folder import Folder
from glyphcli.corpus.files.rows import Rows
from glyphcli.corpus.files.source import Source, check_size, open_source
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError

_TABLE_SUFFIXES = (".tsv", ".tab", ".csv", ".jsonl", ".ndjson", ".json", ".parquet", ".pq")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_DEFAULTS = ReadOptions()


def read_corpus(path: str | Path, options: ReadOptions = _DEFAULTS, *, labelled: bool = True) -> Corpus:
    """The corpus in a file, a folder or `-`. Unless `labelled`, rows need no label."""
    batches = _read_batches(path, options, labelled=labelled, whole=True)
    corpus = batch = next(batches)
    size = 0
    for batch in batches:
        for column in "texts", "labels", "ids", "groups", "times":
            if (values := getattr(corpus, column)) is not None:
                values.extend(getattr(batch, column))
        # Workbooks and Parquet store a repeated text once, so their size on disk proves nothing.
        check_size(corpus.name, size := size + sum(map(len, batch.texts)), len(corpus))
    return replace(corpus, layout=batch.layout).with_one_spelling()


def stream_corpus(path: str | Path, options: ReadOptions = _DEFAULTS) -> Iterator[Corpus]:
    """The rows of `read_corpus(..., labelled=False)` in batches, none empty. Text files and Parquet stream."""
    return filter(len, _read_batches(path, options, labelled=False, whole=False))


def read_lines(path: str | Path, encoding: str | None = None) -> Iterator[list[str]]:
    """Plain text in batches of documents, one for each line. A pipe's lines come as they arrive."""
    with open_source(path, encoding, live=True) as source:
        for lines in source.line_batches():
            if encoding is None and (encoding := source.encoding):
                _note_encoding(source.name, encoding)
            yield lines


def is_table(path: str | Path) -> bool:
    """Whether the name alone says that `path` is a corpus rather than plain text."""
    name = str(path).lower().removesuffix(".gz")
    return name.endswith(_TABLE_SUFFIXES + _WORKBOOK_SUFFIXES) or is_embedded(path) or _is_folder(path)


def is_embedded(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".npz"


def _is_folder(path: str | Path) -> bool:
    return str(path) != "-" and Path(path).is_dir()


def _read_batches(path: str | Path, options: ReadOptions, *, labelled: bool, whole: bool) -> Iterator[Corpus]:
    if is_embedded(path):
        from glyphcli.corpus.files.formats.embedded import read_embedded

        yield read_embedded(Path(path), options)
        return
    source: Source | Folder
    with ExitStack() as stack:
        if _is_folder(path):
            source = Folder(Path(path), options)
        else:
            source = stack.enter_context(open_source(path, options.encoding))
        sha256 = source.sha256() if whole else ""
        try:
            grid = source.grid(labelled=labelled) if isinstance(source, Folder) else read_grid(source, options)
            rows = Rows(grid, choose_columns(grid, options, labelled=labelled), options, labelled=labelled)
            for batch in rows.batches():
                layout = _layout(rows, source.encoding)
                yield replace(batch, path=str(path), sha256=sha256, options=options, layout=layout)
        except RecursionError:
            raise GlyphError(f"{path} has values nested too deeply. Keep only labels and texts in it.") from None
    if options.encoding is None:
        _note_encoding(grid.name, source.encoding)
    _note_guesses(rows, layout)


def _layout(rows: Rows, encoding: str | None) -> dict[str, str]:
    grid, columns = rows.grid, rows.columns
    layout = {"format": grid.format}
    if grid.unit != "row":
        layout["encoding"] = encoding or "utf-8"
    if grid.header is None:
        layout["header"] = f"{grid.unit} {columns.header_number}" if columns.header_number else "none"
    layout |= columns.describe()
    if passed_over := +grid.passed_over:
        layout["passed over"] = ", ".join(_counted(count, thing) for thing, count in passed_over.items())
    if rows.mended:
        layout["mended"] = "; ".join(
            f"{repair} in {_counted(count, 'row')}, first at {grid.unit} {first}"
            for repair, (count, first) in rows.mended.items()
        )
    return layout


def _note_guesses(rows: Rows, layout: dict[str, str]) -> None:
    name = rows.grid.name
    if rows.columns.guessed:
        header = {"none": "no header; ", None: ""}.get(layout.get("header"), f"header at {layout.get('header')}; ")
        chosen = " and ".join(
            f"column {layout[f'{role} column']} as the {role}"
            for role in ("label", "text")
            if f"{role} column" in layout
        )
        note(f"{name}: {header}took {chosen}. --label-column and --text-column overrule that.")
    elif len(rows.columns.texts) > 1 and not rows.options.text_columns:
        note(f"{name}: the text is {layout['text column']}. --text-column overrules that.")
    if "passed over" in layout:
        read = f" (read {layout['format']})" if rows.grid.passed_over["other sheet"] else ""
        note(f"{name}: passed over {layout['passed over']}{read}.")
    if "mended" in layout:
        note(f"{name}: {layout['mended']}.")


def _note_encoding(name: str, encoding: str | None) -> None:
    if encoding not in (None, "utf-8", "utf-8-sig"):
        note(f"{name}: read as {encoding}. --encoding overrules that.")


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
