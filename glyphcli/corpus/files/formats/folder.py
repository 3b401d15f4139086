"""A folder with a subfolder of text files for each label. Deeper subfolders are deeper levels."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from glyphcli.corpus.files.grid import Grid, Record
from glyphcli.corpus.files.source import check_document, open_source
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError, require

_TEXT_SUFFIXES = {"", ".txt", ".text", ".md", ".eml", ".html", ".htm"}
_NOTICES = {"README", "LICENSE"}


class Folder:
    def __init__(self, root: Path, options: ReadOptions) -> None:
        self.root, self.options = root, options
        self.encodings: set[str] = set()
        files = sorted(_visible_files(root, frozenset()))
        texts = [file for file in files if _is_text(file)]
        documents = [file for file in texts if file.stem not in _NOTICES]
        # Beside label folders, a loose file is about the corpus rather than in it.
        self.files = [file for file in documents if file.parent != root] or documents
        self.passed_over = Counter({"README or loose file": len(texts) - len(self.files)})
        self.passed_over["non-text file"] = len(files) - len(texts)
        require(
            self.files,
            f"{root} is a folder with no text files. Name a corpus file, or give each label a subfolder of .txt files.",
        )

    @property
    def encoding(self) -> str:
        return ", ".join(sorted(self.encodings))

    def grid(self, *, labelled: bool) -> Grid:
        require(
            not labelled or self.files[0].parent != self.root,
            f"{self.root} has no subfolders of text files. Put each label's files in a subfolder named after it.",
        )
        header = ["id", "label", "text"]
        return Grid(str(self.root), "folder", self._records(), header, "file", passed_over=self.passed_over)

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for file in self.files:
            with open_source(file, None) as source:
                digest.update(os.fsencode(f"{file.relative_to(self.root).as_posix()}\0{source.sha256()}"))
        return digest.hexdigest()

    def _records(self) -> Iterator[Record]:
        for number, file in enumerate(self.files, 1):
            # Unzipping a Windows archive can leave names that are not UTF-8.
            parts = [os.fsencode(part).decode(errors="backslashreplace") for part in file.relative_to(self.root).parts]
            label = (self.options.level_separator or "/").join(parts[:-1])
            yield number, ["/".join(parts), label, self._text(file)]

    def _text(self, file: Path) -> str:
        pieces, length = [], 0
        with open_source(file, self.options.encoding) as source:
            for lines in source.line_batches():
                pieces.append("\n".join(lines))
                check_document(str(file), length := length + len(pieces[-1]))
            self.encodings.add(source.encoding or "utf-8")
        return "\n".join(pieces)


def _visible_files(folder: Path, parents: frozenset[Path]) -> Iterator[Path]:
    try:
        if (real := folder.resolve()) in parents:
            return
        for entry in folder.iterdir():
            if not entry.name.startswith((".", "__MACOSX")):
                yield from _visible_files(entry, parents | {real}) if entry.is_dir() else [entry]
    except OSError as error:
        raise GlyphError(f"Cannot read {folder}: {error.strerror}. Check its permissions.") from error


def _is_text(file: Path) -> bool:
    return Path(file.name.lower().removesuffix(".gz")).suffix in _TEXT_SUFFIXES and file.is_file()
