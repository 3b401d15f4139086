"""Respelling disguised text as the training text would have it, by a noisy channel.

Each passage gets a lattice of the steps that could have disguised it, and a trigram model of the training
text chooses the path. A kind of step counts only if it gains more in that passage than clean text does by chance.
"""

import numpy as np

from glyphcli.artifacts import Arrays, Part, nested, part
from glyphcli.compiled import inner_kernel, kernel
from glyphcli.spelling.channel import FIRST_DISGUISE, FORM, KANA, Channel
from glyphcli.spelling.characters import Characters
from glyphcli.spelling.forms import Forms, folded
from glyphcli.spelling.joins import Joins
from glyphcli.spelling.lattice import END, KIND, MEANT, STEP_COLUMNS, Tables
from glyphcli.spelling.likeness import LikenessRule
from glyphcli.spelling.passages import PASSAGE, START, Findings, find_edits
from glyphcli.spelling.rivals import Kin, RivalFinder, Rivals
from glyphcli.spelling.trigrams import Trigrams
from glyphcli.text.ngrams import NgramTrie
from glyphcli.text.ragged import Ragged, Rows


class Speller:
    """The texts that it takes are normalised, and their invisible characters are gone."""

    def __init__(self, stored: Part, glyphs: Arrays, trie: NgramTrie | None = None) -> None:
        """Training has the `trie` at hand, and no rivals yet."""
        arrays, self._stored, self.channel = stored.arrays, stored, Channel.stored(stored.numbers["channel"])
        trie, self.forms = trie or NgramTrie.unpack(arrays["key_steps"]), Forms.stored(part("forms", arrays))
        # For `str.translate`.
        self.hiding = dict.fromkeys(arrays["forms.invisible"].tolist())
        self._model = Trigrams.of(trie, arrays["counts"], arrays["totals"], self.channel)
        self._joins = Joins.of(part("joins", arrays), self.channel)
        rule = LikenessRule(**stored.numbers["likeness"])
        finder = RivalFinder(trie.alphabet, self._model, Kin(**part("kin", arrays)), glyphs, rule, self.channel)
        # The training alphabet's rivals take too long to find again in every process.
        self._rivals = Rivals(**part("rivals", arrays)) if "rivals.counts" in arrays else finder(trie.alphabet)
        self._characters = Characters(part("tiers", arrays), finder)
        self._characters.remember(trie.alphabet, self._rivals)

    @property
    def stored(self) -> Part:
        numbers = self._stored.numbers | {"channel": self.channel._asdict()}
        return Part(numbers, self._stored.arrays | nested("rivals", self._rivals._asdict()))

    def tables_for(self, points: np.ndarray, *, brisk: bool = False) -> Tables:
        effort = self.channel.brisk if brisk else self.channel.thorough
        return Tables(self._model, self._characters.meet(points), self._joins, self.channel, effort)

    def find(self, typed: Ragged, tables: Tables) -> Findings:
        return find_edits(typed.values, typed.offsets, tables, False)

    def likely(self, typed: Ragged) -> np.ndarray:
        """The edits that earn their fee. Classifying gains by them, though some are wrong."""
        return self.find(typed, self.tables_for(typed.values)).edits

    def proven(self, typed: Ragged) -> np.ndarray:
        """The edits of passages in which one kind has its proof. Any other kind must come near its own."""
        proofs = np.array(self.channel.proofs)
        near = proofs - self.channel.second_kind
        fees, protection = np.maximum(near, self.channel.fees), np.add(self.channel.protection, self.channel.caution)
        strict = self.channel._replace(fees=tuple(fees.tolist()), protection=tuple(protection.tolist()))
        found = self.find(typed, self.tables_for(typed.values)._replace(channel=strict))
        is_proven = found.evidence >= proofs
        is_disguised = np.delete(is_proven, FORM, axis=1).any(axis=1, keepdims=True)
        counts = is_proven | (is_disguised & (found.gains >= near))
        # An old form proves no disguise, but old kana come with it.
        counts[:, KANA] |= is_proven[:, FORM] & (found.evidence[:, KANA] >= near[KANA])
        return found.edits[counts[found.edits[:, PASSAGE], found.edits[:, KIND]]]

    def for_members(self, typed: Ragged) -> tuple[Ragged, Ragged, np.ndarray]:
        """The texts as typed and as probably meant, both folded; and True for each row where they differ."""
        edits = find_edits(typed.values, typed.offsets, self.tables_for(typed.values, brisk=True), True).edits
        as_typed, as_meant, respelled = both_readings(typed.values, typed.offsets, edits, self.forms)
        return Ragged(*as_typed), Ragged(*as_meant), respelled


def edited(typed: Ragged, edits: np.ndarray) -> Ragged:
    return Ragged(*_apply(typed.values, typed.offsets, edits, 0)[:2])


@kernel
def both_readings(
    points: np.ndarray, offsets: np.ndarray, edits: np.ndarray, forms: Forms
) -> tuple[Rows, Rows, np.ndarray]:
    """See `Speller.for_members`. Folding sees to equal forms, so only the disguises proper are undone."""
    meant, meant_offsets, respelled = _apply(points, offsets, edits, np.int64(FIRST_DISGUISE))
    typed = folded(points, offsets, forms)
    return typed, folded(meant, meant_offsets, forms) if len(edits) else typed, respelled


@kernel
def _apply(
    points: np.ndarray, offsets: np.ndarray, edits: np.ndarray, first_kind: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows with the edits of this kind or a later one, and which rows had any. An edit adds at most a character."""
    out, ends, used, nth = np.empty(len(points) + len(edits), np.int32), np.zeros(len(offsets), np.int64), 0, 0
    changed = np.zeros(len(offsets) - 1, np.bool_)
    for row in range(len(changed)):
        place = offsets[row]
        while nth < len(edits) and edits[nth, START] < offsets[row + 1]:
            edit, nth = edits[nth], nth + 1
            if edit[KIND] >= first_kind:
                used = _copy(points[place : edit[START]], out, used)
                used = _copy(edit[MEANT : _meant_end(edit)], out, used)
                place, changed[row] = np.int64(edit[END]), True
        ends[row + 1] = used = _copy(points[place : offsets[row + 1]], out, used)
    return out[:used], ends, changed


@inner_kernel
def _meant_end(edit: np.ndarray) -> int:
    end = MEANT
    while end < STEP_COLUMNS and edit[end]:
        end += 1
    return end


@inner_kernel
def _copy(points: np.ndarray, out: np.ndarray, used: int) -> int:
    for nth in range(len(points)):
        out[np.uint64(used + nth)] = points[nth]
    return used + len(points)
