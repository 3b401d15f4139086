"""A Parquet file with its answers. Its own columns keep their types."""

import io
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile, ParquetWriter

from glyphcli.corpus.files.source import CHUNK_BYTES
from glyphcli.prediction.sheets.answers import Answer, Answered

_TYPES = (pa.string(), pa.float64(), pa.string(), pa.bool_())
_ROWS_AT_ONCE = 20_000


def with_columns(file: Any, names: list[str], answers: Iterable[Answered]) -> Iterator[bytes]:
    table, sink, pending = ParquetFile(file, pre_buffer=False, buffer_size=CHUNK_BYTES), io.BytesIO(), _each(answers)
    schema = pa.schema([*table.schema_arrow, *zip(names, _TYPES, strict=True)], table.schema_arrow.metadata)
    with ParquetWriter(sink, schema) as writer:
        for batch in table.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            added = map(pa.array, zip(*islice(pending, len(batch)), strict=True), _TYPES)
            writer.write_batch(pa.record_batch([*batch.columns, *added], schema))
            yield sink.getvalue()
            sink.truncate(sink.seek(0))
    next(pending)  # lets the answers finish, and say how many need review
    yield sink.getvalue()


def _each(answers: Iterable[Answered]) -> Iterator[Answer]:
    """One for every row, even for those that were passed over."""
    last = 0
    for number, _, answer in answers:
        yield from repeat(Answer(), number - last - 1)
        yield answer
        last = number
    yield from repeat(Answer())
