"""The texts of any file, for the steps that need no labels."""

from collections.abc import Iterator
from pathlib import Path

from glyphcli.corpus.files.loading import is_table, read_lines, stream_corpus
from glyphcli.corpus.options import ReadOptions


def stream_texts(path: str | Path, options: ReadOptions) -> Iterator[list[str]]:
    """Batches of a corpus's texts, or of a plain file's lines."""
    if is_table(path):
        return (batch.texts for batch in stream_corpus(path, options))
    return read_lines(path, options.encoding)
