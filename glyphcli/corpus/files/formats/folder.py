"""A folder: the Parquet parts of a data set, or a subfolder of text files for each label, with deeper levels below."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from glyphcli.corpus.files.formats.parquet import PARQUET_START, read_parquet
from glyphcli.corpus.files.grid import Grid, Record
from glyphcli.corpus.files.source import check_document, detect, open_source
from glyphcli.corpus.options import ReadOptions
from glyphcli.digests import file_digest
from glyphcli.errors import GlyphError, UnclearEncodingError, require

_TEXT_SUFFIXES = {"", ".txt", ".text", ".md", ".eml", ".html", ".htm"}
_SPLIT = re.compile(r"(?:^|/)(train|test|valid)(?:ation)?[-./]")
_NOTICES = {"README", "LICENSE"}


class Folder:
    def __init__(self, root: Path, options: ReadOptions) -> None:
        self.root, self.options = root, options
        self.encodings: set[str] = set()
        files = sorted(_visible_files(root, frozenset()))
        # Spark and Dask keep their own bookkeeping under names that begin with `_`.
        data = {file for file in files if "/_" not in f"/{file.relative_to(root).as_posix()}"}
        parts = set(filter(is_parquet, data))
        texts = [file for file in files if file not in parts and _is_text(file)]
        documents = [file for file in texts if file.stem not in _NOTICES]
        self.is_parquet = len(parts) >= max(len(data.intersection(documents)), 1)
        if self.is_parquet:  # part.2 comes before part.10
            self.files = sorted(parts, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))
            self.passed_over = Counter({"other file": len(data) - len(parts)})
        else:  # Beside label folders, a loose file is about the corpus rather than in it.
            self.files = [file for file in documents if file.parent != root] or documents
            self.passed_over = Counter(
                {"README or loose file": len(texts) - len(self.files), "non-text file": len(files) - len(texts)}
            )
        fix = "Name a corpus file, or give each label a subfolder of .txt files."
        require(self.files, f"{root} is a folder with no text files and no Parquet files. {fix}")

    @property
    def encoding(self) -> str:
        return ", ".join(sorted(self.encodings))

    def grid(self, *, labelled: bool) -> Grid:
        if self.is_parquet:
            splits = {name for file in self.files for name in _SPLIT.findall(file.relative_to(self.root).as_posix())}
            is_mixed = labelled and {"train"} < splits
            require(
                not is_mixed, f"{self.root} holds the splits {', '.join(sorted(splits))}. Name a file or folder of one."
            )
            grid = read_parquet(str(self.root), self.files)
        else:
            require(
                not labelled or self.files[0].parent != self.root,
                f"{self.root} has no subfolders of text files. Put each label's files in a subfolder named after it.",
            )
            grid = Grid(str(self.root), "folder", self._records(), ["id", "label", "text"], "file")
        grid.passed_over = self.passed_over
        return grid

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for file in self.files:
            with open_source(file, None) as source:
                own = file_digest(file) if self.is_parquet else source.sha256()
                digest.update(os.fsencode(f"{file.relative_to(self.root).as_posix()}\0{own}"))
        return digest.hexdigest()

    def _records(self) -> Iterator[Record]:
        for number, file in enumerate(self.files, 1):
            # Unzipping a Windows archive can leave names that are not UTF-8.
            parts = [os.fsencode(part).decode(errors="backslashreplace") for part in file.relative_to(self.root).parts]
            label = (self.options.level_separator or "/").join(parts[:-1])
            try:
                text = self._text(file, self.options.encoding)
            except UnclearEncodingError:
                text = self._text(file, self._usual_encoding)
            yield number, ["/".join(parts), label, text]

    def _text(self, file: Path, encoding: str | None) -> str:
        pieces, length = [], 0
        with open_source(file, encoding) as source:
            for lines in source.line_batches():
                pieces.append("\n".join(lines))
                check_document(str(file), length := length + len(pieces[-1]))
            self.encodings.add(source.encoding or "utf-8")
        return "\n".join(pieces)

    @cached_property
    def _usual_encoding(self) -> str | None:
        """Of the files that are not UTF-8, judged together, for those too short to judge."""
        starts = filter(lambda start: "\ufffd" in start.decode(errors="replace")[:-1], map(_start, self.files))
        return detect(b"\n".join(start.rpartition(b"\n")[0] or start for start in starts))[0]


def _visible_files(folder: Path, parents: frozenset[Path]) -> Iterator[Path]:
    try:
        if (real := folder.resolve()) in parents:
            return
        for entry in folder.iterdir():
            if not entry.name.startswith((".", "__MACOSX")):
                yield from _visible_files(entry, parents | {real}) if entry.is_dir() else [entry]
    except OSError as error:
        raise GlyphError(f"Cannot read {folder}: {error.strerror}. Check its permissions.") from error


def _start(file: Path) -> bytes:
    with open_source(file, None) as source:
        return source.start()


def is_parquet(file: Path) -> bool:
    if (suffix := file.suffix.lower()) not in (".txt", ".parquet", ".pq") and file.is_file():
        with suppress(OSError), file.open("rb") as opened:
            return opened.read(len(PARQUET_START)) == PARQUET_START
    return suffix in (".parquet", ".pq")


def _is_text(file: Path) -> bool:
    return Path(file.name.lower().removesuffix(".gz")).suffix in _TEXT_SUFFIXES and file.is_file()
