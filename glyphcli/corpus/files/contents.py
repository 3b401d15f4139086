"""What a column's cells look like."""

import re

from glyphcli.corpus.labels.structures import MISSING, score_of


def by_column(rows: list[list[str]], width: int) -> list[list[str]]:
    return [[cells[column].strip() if column < len(cells) else "" for cells in rows] for column in range(width)]


def is_prose(cells: list[str], distinct: float = 0.5) -> bool:
    """Over this share `distinct`, and mostly words rather than addresses, dates or codes."""
    filled = list(filter(None, cells))
    wordy = sum(len(re.findall(r"[^\x00-\x7f]| ", cell[:200])) > 4 for cell in filled)
    return wordy > len(filled) / 2 and len(set(filled)) > distinct * len(filled)


def is_yes_or_no(cells: list[str]) -> bool:
    """Nearly all, so that an odd cell is refused by its line."""
    marks = {cell for cell in set(cells) if not cell or MISSING.fullmatch(cell) or score_of(cell) in (-1, 0, 1)}
    return sum(cell in marks for cell in cells) > 0.9 * len(cells) and any(marks)


def has_few_values(cells: list[str]) -> bool:
    return 1 < len(set(cells) - {""}) <= (len(cells) - cells.count("")) / 2


def likeliest_label(data: list[list[str]], free: list[int]) -> int:
    """The column with few distinct values; but among several, one value is a constant."""

    def rank(column: int) -> tuple[bool, int, int]:
        cells = data[column]
        return len(free) > 2 and not has_few_values(cells), len(set(cells) - {""}) + cells.count(""), size(cells)

    return min(free, key=rank)


def mean_size(cells: list[str]) -> float:
    return size(cells) / max(len(cells) - cells.count(""), 1)


def size(cells: list[str]) -> int:
    """Length, with CJK counted heavily: a URL or a label path is often longer than a headline."""
    return sum(len(cell) * (1 if cell.isascii() else 8) for cell in cells)
