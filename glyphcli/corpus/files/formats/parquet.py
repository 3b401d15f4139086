"""Parquet, a few rows at a time: one file, or the parts of a data set."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from glyphcli.corpus.files.grid import Grid, as_cell
from glyphcli.corpus.files.source import CHUNK_BYTES, check_size
from glyphcli.errors import GlyphError

PARQUET_START = b"PAR1\x15"
_BATCH_ROWS = 256
# Spark and Dask take a column out of the parts and into their folders' names.
_PARTITION = re.compile(r"([^/=]+)=(?:__HIVE_DEFAULT_PARTITION__|([^/]*))/")


def read_parquet(name: str, parts: list[Any]) -> Grid:
    """`parts` are paths or open files."""
    columns: dict[str, None] = {}
    for part in parts:
        with _opened(name, part) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_size(name, max((group.total_byte_size for group in groups), default=0), file.metadata.num_rows)
            columns |= dict.fromkeys([*file.schema_arrow.names, *_constants(name, part)])
    header = list(columns)

    def records(wanted: Collection[int] = ()) -> Iterator[tuple[int, list[str]]]:
        return enumerate((row for part in parts for row in _rows(name, part, header, {header[at] for at in wanted})), 1)

    return Grid(
        name,
        "Parquet" + f", {len(parts):,} parts" * (len(parts) > 1),
        records(),
        header,
        "row",
        reread=records,
        kind="parquet",
    )


def _rows(name: str, part: Any, header: list[str], wanted: set[str]) -> Iterator[list[str]]:
    """With none `wanted`, all columns that convert, to choose among."""
    constants = _constants(name, part)
    with _opened(name, part) as file:
        own = [column for column in file.schema_arrow.names if column in wanted or not wanted]
        for batch in file.iter_batches(_BATCH_ROWS, columns=own, use_threads=False):
            cells = {column: [constants.get(column, "")] * len(batch) for column in header}
            for column, values in zip(batch.schema.names, batch.columns, strict=True):
                with suppress(*() if wanted else (ValueError, OverflowError)):
                    # Python's times have no nanoseconds.
                    values = values.cast("string") if str(values.type).startswith("timestamp") else values
                    cells[column] = list(map(as_cell, values.to_pylist(maps_as_pydicts="lossy")))
            yield from map(list, zip(*cells.values(), strict=True))


def _constants(name: str, part: Any) -> dict[str, str]:
    path = part.relative_to(name).as_posix() if isinstance(part, Path) else ""
    return {unquote(column): unquote(value) for column, value in _PARTITION.findall(path)}


@contextmanager
def _opened(name: str, part: Any) -> Iterator[Any]:
    from pyarrow import ArrowException
    from pyarrow.parquet import ParquetFile

    try:
        # pyarrow would otherwise read every row group ahead.
        with ParquetFile(part, pre_buffer=False, buffer_size=CHUNK_BYTES) as file:
            yield file
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        if isinstance(error, GlyphError):
            raise
        raise GlyphError(
            f"{part if isinstance(part, Path) else name} is a damaged Parquet file ({error}). Export it again."
        ) from error
