"""MeCab user dictionaries, from a compiled `.dic`, MeCab's CSV, or a plain list of words."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from glyphcli.artifacts import blaming
from glyphcli.corpus.files.loading import read_lines
from glyphcli.errors import require
from glyphcli.text.normalising import normalise

# A proper noun in unidic-lite's numbering, cheap enough to beat any split of it.
_NOUN = ("4785", "4785", "-5000", "名詞", "固有名詞", "一般")
_COMPILE = "import sys, fugashi; fugashi.build_dictionary(sys.argv[1])"


def compile_user_dictionary(path: Path, normalize: str) -> bytes:
    if path.suffix.lower() == ".dic":
        with blaming(path):
            return path.read_bytes()
    import unidic_lite

    lines = (line for batch in read_lines(path) for line in "\n".join(batch).splitlines())
    rows = [row for row in map(_fields, lines) if row and row[0].strip()]
    require(rows, f"{path} lists no words. Write one word a line.")
    with tempfile.TemporaryDirectory() as folder:
        source, compiled = Path(folder, "user.csv"), Path(folder, "user.dic")
        with source.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(_entry(row, normalize) for row in rows)
        arguments = f'mecab-dict-index -f utf8 -t utf8 -d "{unidic_lite.DICDIR}" -u "{compiled}" "{source}"'
        # In a process of its own, because MeCab exits on a bad entry.
        result = subprocess.run([sys.executable, "-c", _COMPILE, arguments], capture_output=True, check=False)
        cause = result.stderr.decode(errors="replace").strip().rpartition("] ")[2]
        require(
            result.returncode == 0 and compiled.exists(),
            f"MeCab cannot compile {path}: {cause}. Use unidic-lite's ids, or write just one word a line.",
        )
        return compiled.read_bytes()


def _fields(line: str) -> list[str]:
    """A quote that does not enclose a field on its own line is part of the word."""
    try:
        return next(csv.reader([line], strict=True))
    except csv.Error:
        return line.split(",")


def _entry(row: list[str], normalize: str) -> list[str]:
    """MeCab sees normalised text, so the word must be normalised too."""
    has_ids = len(row) >= 5 and row[1].isdecimal()
    return [normalise(row[0].strip(), normalize, lower=True), *(row[1:] if has_ids else _NOUN)]
