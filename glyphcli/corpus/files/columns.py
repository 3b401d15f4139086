"""Which columns hold the labels, texts, ids, groups and times.

An option comes first, then the column that a model was trained on, a customary name, and last the cells' looks.
"""

import re
from collections.abc import Callable, Iterable

from glyphcli.corpus.files import contents
from glyphcli.corpus.files.grid import Grid, check_width
from glyphcli.corpus.files.header import CUSTOMARY, find_header, fold, known_names
from glyphcli.corpus.options import Precedent, ReadOptions
from glyphcli.errors import GlyphError, require

_ID_NAME = re.compile(r"(?:[^\x00-\x7f]|[_ ])(?:id|ID|Id|ＩＤ)$")
# Names that leave no doubt, whatever the other columns hold.
_CERTAIN = {"label", "labels", "ラベル", "标签", "標籤", "레이블", "라벨", "text", "本文", "テキスト", "文本", "텍스트"}


class Columns:
    """`roles` has each role's columns. `remarks` tell the user of whatever could have been otherwise."""

    def __init__(self, grid: Grid, options: ReadOptions, precedent: Precedent, *, labelled: bool) -> None:
        self.header = find_header(grid, options.header, known_names(options, precedent))
        self._file, self.names = grid.name, self.header.names
        self.has_names = self.header.number > 0 or grid.header is not None
        check_width(grid.name, self.names)
        self._folded = list(map(fold, self.names))
        rows = [cells for at, cells in grid.sample if at >= self.header.start and any(cells)]
        self._data = contents.by_column(rows, len(self.names))
        self.remarks: list[str] = []
        self._labelled = labelled
        self.roles = self._asked(options)
        self._follow(precedent.options)
        doubted = [role for role in self._needed() if not self.roles[role]]
        self._take_customary()
        by_looks = not all(self.roles[role] for role in self._needed())
        if not self.roles["label"] and (labelled or (by_looks and len(self._free()) > 1)):
            self.roles["label"] = self._guess_labels()
        self.roles["text"] = self.roles["text"] or self._guess_text()
        rivals = [rival for role in doubted if (rival := self._rivals(role))]
        if by_looks or rivals or ("text" in doubted and (self.remarks or len(self.roles["text"]) > 1)):
            header = f"header at {grid.unit} {self.header.number}" if self.has_names else "no header"
            self._remark_on_choice([header] * (by_looks and grid.header is None), rivals)
        overlap = {*self.roles["label"]} & {*self.roles["text"]}
        require(not overlap, f"{grid.name}: one column cannot be both label and text. Check the options.")
        self.roles = {role: columns for role, columns in self.roles.items() if columns}

    def named(self, columns: Iterable[int]) -> list[str]:
        return [self.names[at] or str(at + 1) for at in columns]

    def _needed(self) -> tuple[str, ...]:
        return ("label", "text") if self._labelled else ("text",)

    def _asked(self, options: ReadOptions) -> dict[str, list[int]]:
        labels = [name for name in options.label_column if self._labelled or name.isdecimal() or self._has(name)]
        asked = {"label": labels, "text": [*options.text_columns], "id": [options.id_column or ""]}
        for role, name in ("group", options.group_column or ""), ("time", options.time_column or ""):
            asked[role] = [name] * (self._labelled or self._has(name))
        return {role: [self._find(name, role) for name in names if name] for role, names in asked.items()}

    def _follow(self, trained: ReadOptions) -> None:
        for role, names in ("text", trained.text_columns), ("label", trained.label_column):
            if self.roles[role]:
                continue
            found = [self._find(name, role) for name in names if self._has(name)]
            self.roles[role] = [at for at in found if at not in self._taken()]
            if (lacking := [name for name in names if not self._has(name)]) and role in self._needed():
                self.remarks.append(lacks := f"it lacks the training corpus's {role} column '{lacking[0]}'")
                # Among a sheet's own names, another is another thing.
                is_own = self.has_names and fold(lacking[0]) not in CUSTOMARY[role] and not lacking[0].isdecimal()
                is_renamed = found and role == "text" and self._free(contents.is_prose)
                if is_renamed or (is_own and not (found or self._customary(role)) and len(self._free()) > 1):
                    raise self._refusal(lacks, role)

    def _take_customary(self) -> None:
        roles, data = self.roles, self._data
        roles["label"] = roles["label"] or self._customary("label")
        distinct = (at for at in self._free() if _ID_NAME.search(self.names[at]) and len({*data[at]}) == len(data[at]))
        roles["id"] = roles["id"] or self._customary("id") or [*distinct][:1]
        if not roles["text"]:
            roles["text"] = (title := self._customary("title")) + (body := self._customary("text"))
            if title and not body:  # A title's body goes by many names, such as お問い合わせ内容.
                longest = max(title + self._free(contents.is_prose), key=lambda at: contents.mean_size(data[at]))
                roles["text"] += [longest] * (longest not in title)

    def _guess_labels(self) -> list[int]:
        free, marks = self._free(), self._free(contents.is_yes_or_no)
        if len(marks) > 1 and not set(self._free(contents.has_few_values)) - set(marks):
            # In a sorted file, a column of 1 and blank may begin below the sample.
            blank = [at for at, cells in enumerate(self._data) if self.has_names and self.names[at] and not any(cells)]
            return sorted({*marks, *blank} - self._taken())
        spare = len(free) - (not self.roles["text"])
        # Where the columns have names, a choice among several is the user's.
        if self._labelled and (spare < 1 or (spare > 1 and self.has_names)):
            raise self._refusal("it has no label column", "label")
        return [contents.likeliest_label(self._data, free)]

    def _guess_text(self) -> list[int]:
        if not self._free():
            raise self._refusal("it has no text column", "text")
        return [max(self._free(), key=lambda at: contents.size(self._data[at]))]

    def _rivals(self, role: str) -> str:
        chosen, looks = self.roles[role][-1], contents.is_prose if role == "text" else contents.has_few_values
        alike = [] if self._folded[chosen] in _CERTAIN else self._free(looks)
        if role == "text" and alike and not contents.is_prose(self._data[chosen], distinct=0.1):
            raise self._refusal(f"'{self.names[chosen]}' holds no prose, but '{self.names[alike[0]]}' does", role)
        others = self.named(dict.fromkeys(self._customary(role) + alike))
        return f"{' or '.join(others[:5])} could be the {role} too" if others else ""

    def _remark_on_choice(self, header: list[str], rivals: list[str]) -> None:
        took = (f"column {' + '.join(self.named(self.roles[role]))} as the {role}" for role in self._needed())
        flags = " and ".join(f"--{role}-column" for role in self._needed())
        self.remarks.append(
            "; ".join([*header, f"took {' and '.join(took)}", *rivals]) + f". {flags} can overrule that"
        )

    def _taken(self) -> set[int]:
        return {at for columns in self.roles.values() for at in columns}

    def _free(self, looks: Callable[[list[str]], bool] = any) -> list[int]:
        taken = self._taken()
        return [at for at, cells in enumerate(self._data) if at not in taken and any(cells) and looks(cells)]

    def _customary(self, role: str) -> list[int]:
        taken = self._taken()
        names = {name for at, name in enumerate(self._folded) if at not in taken}
        return next(([self._find(name, role, exact=False)] for name in CUSTOMARY[role] if name in names), [])

    def _has(self, name: str) -> bool:
        return fold(name) in self._folded

    def _find(self, name: str, role: str, *, exact: bool = True) -> int:
        spelt, wanted = (self.names, name) if exact and name in self.names else (self._folded, fold(name))
        if spelt.count(wanted) > 1:
            raise self._refusal(f"it has several columns named '{name}'", role.replace("title", "text"), numbers=True)
        if wanted in spelt:
            return spelt.index(wanted)
        if not (name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(self.names)):
            raise self._refusal(f"it has no column '{name}'", role)
        return int(name) - 1

    def _refusal(self, cause: str, role: str, *, numbers: bool = False) -> GlyphError:
        if len(self.names) == 1 and not self.has_names:
            return GlyphError(f"{self._file} has only one column. Put a tab between its cells, or give --delimiter.")
        choices = (
            "a column's number" if numbers else f"one of: {', '.join(self.named(range(len(self.names)))[:50])[:2000]}"
        )
        return GlyphError(f"{self._file}: {cause}. Give --{role}-column {choices}.")
