"""Where a table's header is, and what its names say."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from statistics import median
from typing import NamedTuple

from glyphcli.corpus.files.contents import by_column, has_few_values, is_yes_or_no, likeliest_label, size
from glyphcli.corpus.files.grid import WHAT_A_CORPUS_IS, Grid, Record
from glyphcli.corpus.options import Precedent, ReadOptions
from glyphcli.errors import require

# In order of preference.
_NAMES = {
    "label": "label labels ラベル category categories カテゴリ カテゴリー class 分類 クラス ジャンル 正解 标签 標籤 "
    "类别 類別 分类 레이블 라벨 분류 카테고리 target genre topic tag tags タグ intent sentiment cats choice choices",
    "text": "text 本文 テキスト body content contents 内容 文章 文 文本 正文 內容 內文 텍스트 본문 내용 "
    "sentence document article 記事 utterance review message 문장",
    "title": "title タイトル headline 見出し 題名 件名 标题 標題 제목",
    "id": "id 番号 编号 編號",
}
CUSTOMARY = {role: names.split() for role, names in _NAMES.items()}
_MAX_TITLE_ROWS = 50
# A header with no known name needs so many columns and rows to be told by its looks.
_FEWEST_EVIDENT, _LONGEST_NAME = 3, 30
# A number, a date, or a code such as T-0012.
_FIGURE = re.compile(r"(?:[A-Z]{1,4}-?(?=\d{3}))?-?\d[\d\s.,:/T+%年月日-]*")


class Header(NamedTuple):
    # Its line or row, 0 where there is none among the records; and the first row of data.
    number: int
    start: int
    # In a table with no header, "1", "2" and so on.
    names: list[str]


def fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip().strip('#"').strip()


def known_names(options: ReadOptions, precedent: Precedent) -> set[str]:
    """What the user, a model's corpus or custom call columns."""
    names = [options.id_column, options.group_column, options.time_column]
    names += [name for each in (options, precedent.options) for name in (*each.label_column, *each.text_columns)]
    return {fold(name) for name in names if name and not name.isdecimal()}.union(*CUSTOMARY.values())


def find_header(grid: Grid, wanted: bool | None, known: Collection[str]) -> Header:
    if grid.header is not None:
        return Header(0, 1, [name.strip() for name in grid.header])
    rows = [(number, cells) for number, cells in grid.sample if _filled(cells)]
    require(rows, f"{grid.name} is empty. {WHAT_A_CORPUS_IS}")
    if wanted is False or not (header := named_header(rows, known) or evident_header(rows)):
        header = (rows := _without_titles(rows))[0]
        if not (_is_unnamed_header([cells for _, cells in rows]) if wanted is None else wanted):
            width = _usual_width(rows)
            if grid.delimiter not in ("", "\t"):  # Commas in unquoted texts make most rows too wide.
                width = min([width, *(len(cells) for _, cells in rows if len(cells) > 1)])
            return Header(0, header[0], [str(column + 1) for column in range(width)])
    number, names = header[0], [name.strip() for name in header[1]]
    # R numbers its rows in a column that its header leaves out.
    below = [cells for at, cells in rows if at > number]
    by_r = 0 < len({cells[0] for cells in below if len(cells) == len(names) + 1 and cells[0].isdecimal()}) == len(below)
    return Header(number, number + 1, [""] * by_r + names)


def named_header(sample: list[Record], known: Collection[str]) -> Record | None:
    """The first row that has `known` names, unless the rows above it are data."""
    width, below_data = _usual_width(sample), False
    for at, (number, cells) in enumerate(sample[:_MAX_TITLE_ROWS]):
        named = [column for column, cell in enumerate(cells[:500]) if len(cell) < 200 and fold(cell) in known]
        several = len({cells[column] for column in named}) > 1
        if several and not below_data:
            return number, cells
        if several or (named and not below_data):
            # A class may be called "review", and so may a title.
            column = slice(named[0], named[0] + 1)
            so_far = [row[column] for _, row in sample[: at + 1] if _filled(row) > 1]
            is_data = any(row[column] in so_far for _, row in sample[at + 1 :] if row != cells and _filled(row))
            is_title = _filled(cells) == 1 < width and fold(cells[named[0]]) not in CUSTOMARY["text"]
            if not is_title and not is_data:
                return number, cells
        below_data |= _filled(cells) >= width
    return None


def evident_header(sample: list[Record]) -> Record | None:
    """The first full row of a wide table, if its cells are short words, and unlike the cells below them."""
    width = _usual_width(sample)
    at = next((at for at, (_, cells) in enumerate(sample[:_MAX_TITLE_ROWS]) if 2 * _filled(cells) > width), 0)
    if width < _FEWEST_EVIDENT or len(below := [cells for _, cells in sample[at + 1 :]]) < _FEWEST_EVIDENT:
        return None
    names = [cell.strip() for cell in sample[at][1][:500]]
    if any(len(name) > _LONGEST_NAME or _FIGURE.fullmatch(name) for name in names):
        return None
    columns = [(name, [*filter(None, cells)]) for name, cells in zip(names, by_column(below, len(names)), strict=True)]
    over_figures = sum(
        sum(map(bool, map(_FIGURE.fullmatch, cells))) > 0.9 * len(below) for name, cells in columns if name
    )
    over_choices = sum(has_few_values(cells) and name not in cells for name, cells in columns if name)
    return sample[at] if over_figures + over_choices > 1 else None


def _without_titles(rows: list[Record]) -> list[Record]:
    """A lone cell above the table is a title, unless it is a label whose text is empty."""
    width = min(_usual_width(rows), 2)
    top = next(at for at, (_, cells) in enumerate(rows) if _extent(cells) >= width)
    labels = {cells[0] for _, cells in rows[top:]}
    return rows[next(at for at, (_, cells) in enumerate(rows) if cells[0] in labels) :]


def _is_unnamed_header(rows: list[list[str]]) -> bool:
    """Whether the first row has words over yes and no; or a label that no other has, and a mere word for a text."""
    first, data = rows[0], by_column(rows[1:], min(_extent(rows[0]), 500))
    if len(data) < 2 or len(rows) < 4:
        return False
    if sum(is_yes_or_no(cells) and not is_yes_or_no([name, "0"]) for name, cells in zip(first, data, strict=False)) > 1:
        return True
    label = likeliest_label(data, list(range(len(data))))
    text = max(set(range(len(data))) - {label}, key=lambda column: size(data[column]))
    name, labels = first[text], data[label]
    is_word = 3 * len(name) <= median(map(len, data[text])) or (
        name.isascii() and not any(map(str.isascii, data[text][:20]))
    )
    are_names = all(re.fullmatch(r"(?!\d)[\w ./()・-]{0,30}", cell) for cell in first)
    return (
        bool(name) and is_word and are_names and first[label].strip() not in labels and len(set(labels)) < len(labels)
    )


def _usual_width(rows: list[Record]) -> int:
    widths = Counter(_extent(cells) for _, cells in rows)
    return max(widths, key=lambda width: (width > 0, widths[width], width), default=0) or 1


def _extent(cells: list[str]) -> int:
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
