"""Parquet, a few rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from glyphcli.corpus.files.grid import Grid, as_cell
from glyphcli.corpus.files.source import CHUNK_BYTES, Source, check_size
from glyphcli.errors import GlyphError

_BATCH_ROWS = 256


def read_parquet(source: Source) -> Grid:
    from pyarrow.parquet import ParquetFile

    with _explained(source.name):
        # pyarrow would otherwise read every row group ahead.
        file = ParquetFile(source.file, pre_buffer=False, buffer_size=CHUNK_BYTES)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = max((group.total_byte_size for group in groups), default=0)
        header = file.schema_arrow.names
    check_size(source.name, size, file.metadata.num_rows)
    return Grid(source.name, "Parquet", enumerate(_rows(source.name, file), 1), header, unit="row")


def _rows(name: str, file: Any) -> Iterator[list[str]]:
    with _explained(name):
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            columns = (map(as_cell, column.to_pylist()) for column in batch.columns)
            yield from map(list, zip(*columns, strict=True))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        raise GlyphError(f"{name} is a damaged Parquet file ({error}). Export it again.") from error
