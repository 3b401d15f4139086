"""Where a table's header is, and which columns hold the labels, texts, ids, groups and times."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from statistics import median

from glyphcli.corpus.files.grid import WHAT_A_CORPUS_IS, Grid, Record, check_width
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError, MissingColumnError, require

# In order of preference.
_NAMES = {
    "label": "label labels ラベル category categories カテゴリ カテゴリー class 分類 クラス ジャンル 正解 "
    "标签 標籤 类别 類別 分类 레이블 라벨 분류 카테고리 target genre topic tag tags タグ intent sentiment",
    "text": "text 本文 テキスト body content contents 内容 文章 文 文本 正文 內容 內文 텍스트 본문 내용 "
    "sentence document article 記事 utterance review message",
    "title": "title タイトル headline 見出し 題名 件名 标题 標題 제목",
    "id": "id 番号 编号 編號",
}
_ID_NAME = re.compile(r"(?:[^\x00-\x7f]|[_ ])(?:id|ID|Id|ＩＤ)$")
_MAX_TITLE_ROWS = 50


@dataclass(frozen=True)
class Columns:
    # The header's line or row, 0 where there is none among the records; and the first row of data.
    header_number: int
    start: int
    # In a table with no header, "1", "2" and so on.
    names: list[str]
    texts: list[int]
    label: int | None
    id: int | None
    group: int | None
    time: int | None
    guessed: bool

    def describe(self) -> dict[str, str]:
        roles: dict[str, list[int | None]] = {"label": [self.label], "text": [*self.texts], "id": [self.id]}
        roles |= {"group": [self.group], "time": [self.time]}
        return {
            f"{role} column": " + ".join(self.names[at] or str(at + 1) for at in columns if at is not None)
            for role, columns in roles.items()
            if None not in columns
        }


def find_named_header(sample: list[Record], options: ReadOptions) -> Record | None:
    """The first row that names columns as the user or custom does, unless the rows above it are data."""
    asked = {options.label_column, *options.text_columns, options.id_column, options.group_column}
    known = {_fold(name) for name in [*asked, options.time_column] if name and not name.isdecimal()}
    known.update(" ".join(_NAMES.values()).split())
    width = _usual_width(sample)
    below_data = False
    for at, (number, cells) in enumerate(sample[:_MAX_TITLE_ROWS]):
        named = [column for column, cell in enumerate(cells[:500]) if len(cell) < 200 and _fold(cell) in known]
        several = len({cells[column] for column in named}) > 1
        if several and not below_data:
            return number, cells
        if several or (named and not below_data):
            # A class may be called "review", and so may a title.
            column = slice(named[0], named[0] + 1)
            so_far = [row[column] for _, row in sample[: at + 1] if _filled(row) > 1]
            is_data = any(row[column] in so_far for _, row in sample[at + 1 :] if row != cells and _filled(row))
            is_title = _filled(cells) == 1 < width and _fold(cells[named[0]]) not in _NAMES["text"].split()
            if not is_title and not is_data:
                return number, cells
        below_data |= _filled(cells) >= width
    return None


def choose_columns(grid: Grid, options: ReadOptions, *, labelled: bool) -> Columns:
    number, start, names = _header(grid, options)
    has_header = number > 0 or grid.header is not None
    check_width(grid.name, names)
    data = _by_column([cells for at, cells in grid.sample if at >= start and _filled(cells)], len(names))

    def asked(name: str | None, option: str) -> int | None:
        return None if name is None else _asked_column(grid, names, name, option)

    def customary(role: str) -> int | None:
        folded = ["" if column in taken else _fold(name) for column, name in enumerate(names)]
        name = next((name for name in _NAMES[role].split() if name in folded), None)
        return None if name is None else _only_column(grid, names, folded, name, f"--{role}-column")

    label_name = options.label_column
    if not (labelled or label_name is None or label_name.isdecimal() or _fold(label_name) in map(_fold, names)):
        label_name = None
    label, row_id = asked(label_name, "--label-column"), asked(options.id_column, "--id-column")
    group, time = asked(options.group_column, "--group-column"), asked(options.time_column, "--time-column")
    texts = [_asked_column(grid, names, name, "--text-column") for name in options.text_columns]
    taken = {label, row_id, *texts}
    if label is None and options.label_column is None:
        label = customary("label")
    row_id = customary("id") if row_id is None else row_id
    if row_id is None and has_header:
        named = (at for at, name in enumerate(names) if at not in {*taken, label} and _ID_NAME.search(name))
        row_id = next((at for at in named if len(set(data[at])) == len(data[at])), None)
    titles_alone = not texts and customary("text") is None
    texts = texts or [column for column in (customary("title"), customary("text")) if column is not None]

    taken = {label, row_id, group, time, *texts}
    free = [column for column, cells in enumerate(data) if column not in taken and any(cells)]
    guess_label = label is None and (labelled or (not texts and len(free) > 1))
    guessed = guess_label or not texts
    if guess_label:
        # Where the columns have names, a choice among several is the user's.
        spare = len(free) - (not texts)
        if spare < 1 or (spare > 1 and has_header):
            raise _no_column(grid, names, "label", has_header)
        label = _likeliest_label(data, free)
        free.remove(label)
    if not texts:
        if not free:
            raise _no_column(grid, names, "text", has_header)
        texts = [max(free, key=lambda column: _size(data[column]))]
    elif titles_alone:
        # A title's body goes by many names, such as お問い合わせ内容; it is known by its length.
        longer = [column for column in free if _is_prose(data[column]) and _size(data[column]) > _size(data[texts[0]])]
        texts += sorted(longer, key=lambda column: _size(data[column]))[-1:]
    require(label not in texts, f"{grid.name}: one column cannot be both label and text. Check the options.")
    return Columns(number, start, names, texts, label, row_id, group, time, guessed)


def _header(grid: Grid, options: ReadOptions) -> tuple[int, int, list[str]]:
    """The header's number, the number at which the data starts, and the columns' names."""
    header = (0, grid.header) if grid.header is not None else find_named_header(grid.sample, options)
    rows = [(number, cells) for number, cells in grid.sample if _filled(cells)]
    if header is None:
        require(rows, f"{grid.name} is empty. {WHAT_A_CORPUS_IS}")
        rows = _without_titles(rows)
        if not _is_unnamed_header([cells for _, cells in rows]):
            width = _usual_width(rows)
            if grid.delimiter.strip():  # Commas in unquoted texts make most rows too wide.
                width = min([width, *(len(cells) for _, cells in rows if len(cells) > 1)])
            return 0, rows[0][0], [str(column + 1) for column in range(width)]
        header = rows[0]
    number, names = header[0], [name.strip() for name in header[1]]
    # R numbers its rows in a column that its header leaves out.
    below = [cells for at, cells in rows if at > number]
    if below and all(len(cells) == len(names) + 1 and cells[0] == str(n) for n, cells in enumerate(below, 1)):
        names.insert(0, "")
    return number, number + 1, names


def _without_titles(rows: list[Record]) -> list[Record]:
    """A lone cell above the table is a title, unless it is a label whose text is empty."""
    width = min(_usual_width(rows), 2)
    top = next(at for at, (_, cells) in enumerate(rows) if _extent(cells) >= width)
    labels = {cells[0] for _, cells in rows[top:]}
    return rows[next(at for at, (_, cells) in enumerate(rows) if cells[0] in labels) :]


def _asked_column(grid: Grid, names: list[str], name: str, option: str) -> int:
    for spelt, wanted in (names, name), (list(map(_fold, names)), _fold(name)):
        if wanted in spelt:
            return _only_column(grid, names, spelt, wanted, option)
    if not (name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(names)):
        raise MissingColumnError(f"{grid.name} has no column '{name}'. Give {option} one of: {_listed(names)}.", name)
    return int(name) - 1


def _only_column(grid: Grid, names: list[str], spelt: list[str], wanted: str, option: str) -> int:
    column = spelt.index(wanted)
    require(
        spelt.count(wanted) == 1,
        f"{grid.name} has several columns named '{names[column]}'. "
        f"Rename one, or give {option.replace('title', 'text')} a number, such as {column + 1}.",
    )
    return column


def _no_column(grid: Grid, names: list[str], role: str, has_header: bool) -> GlyphError:
    if not has_header and len(names) == 1:
        return GlyphError(
            f"{grid.name} has only one column. Put a tab or a comma between each row's label and its text."
        )
    return GlyphError(f"{grid.name} has no {role} column. Add one, or give --{role}-column one of: {_listed(names)}.")


def _is_prose(cells: list[str]) -> bool:
    """Mostly distinct, and words rather than addresses, dates or codes."""
    wordy = sum(len(re.findall(r"[^\x00-\x7f]| ", cell[:200])) > 4 for cell in cells)
    return min(wordy, len(set(cells))) > len(cells) / 2


def _likeliest_label(data: list[list[str]], free: list[int]) -> int:
    """The column with few distinct values; but one value is a constant, unless the rows are sorted."""

    def rank(column: int) -> tuple[bool, int, int]:
        cells = [cell.strip() for cell in data[column] if cell.strip()]
        distinct = len(set(cells)) + len(data[column]) - len(cells)
        return not 1 < distinct <= len(cells) / 2, distinct, _size(cells)

    if len(free) == 2:
        return min(free, key=lambda column: rank(column)[1:])
    return min(free, key=rank)


def _is_unnamed_header(rows: list[list[str]]) -> bool:
    """Whether the first row has a label that no other has, and a mere word where the others have texts."""
    data = _by_column(rows[1:], min(_extent(rows[0]), 500))
    if len(data) < 2 or len(rows) < 4 or not all(re.fullmatch(r"(?!\d)[\w .()-]{0,30}", cell) for cell in rows[0]):
        return False
    label = _likeliest_label(data, list(range(len(data))))
    text = max(set(range(len(data))) - {label}, key=lambda column: _size(data[column]))
    labels, name = [cell.strip() for cell in data[label]], rows[0][text]
    is_word = 3 * len(name) <= median(map(len, data[text])) or (
        name.isascii() and not any(map(str.isascii, data[text][:20]))
    )
    return bool(name) and is_word and rows[0][label].strip() not in labels and len(set(labels)) < len(labels)


def _by_column(rows: list[list[str]], width: int) -> list[list[str]]:
    return [[cells[column] if column < len(cells) else "" for cells in rows] for column in range(width)]


def _usual_width(rows: list[Record]) -> int:
    widths = Counter(_extent(cells) for _, cells in rows)
    return max(widths, key=lambda width: (width > 0, widths[width], width), default=0) or 1


def _extent(cells: list[str]) -> int:
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _size(cells: list[str]) -> int:
    """Length, with CJK counted heavily: a URL or a label path is often longer than a headline."""
    return sum(len(cell) * (1 if cell.isascii() else 8) for cell in cells)


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip().strip('#"').strip()


def _listed(names: list[str]) -> str:
    return ", ".join(name[:40] or str(column) for column, name in enumerate(names[:50], 1))
