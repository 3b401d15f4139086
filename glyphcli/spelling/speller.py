"""Respelling disguised text as the training text would have it, by a noisy channel.

Each passage gets a lattice of the steps that could have disguised it, and a trigram model of the training
text chooses the path. A kind of step counts only if it gains more in that passage than clean text does by chance.
"""

from dataclasses import dataclass

import numpy as np

from glyphcli.artifacts import Arrays, Part, part
from glyphcli.compiled import kernel
from glyphcli.spelling.channel import FIRST_DISGUISE, FORM, KANA, Channel
from glyphcli.spelling.characters import Characters
from glyphcli.spelling.forms import Forms
from glyphcli.spelling.joins import Joins
from glyphcli.spelling.lattice import END, KIND, MEANT, STEP_COLUMNS, Tables
from glyphcli.spelling.likeness import LikenessRule
from glyphcli.spelling.passages import PASSAGE, START, Scratch, find_edits
from glyphcli.spelling.rivals import Kin, RivalFinder, Rivals
from glyphcli.spelling.trigrams import Trigrams
from glyphcli.text.ngrams import NgramTrie
from glyphcli.text.ragged import Ragged


@dataclass(frozen=True)
class Findings:
    # A row for each edit, with the columns that `passages` names.
    edits: np.ndarray
    # Each (passages, kinds), in nats.
    gains: np.ndarray
    evidence: np.ndarray
    # For each passage, a character.
    suspicions: np.ndarray


class Speller:
    """The texts that it takes are normalised, and their invisible characters are gone."""

    def __init__(self, stored: Part, glyphs: Arrays) -> None:
        arrays, self.channel = stored.arrays, Channel.stored(stored.numbers["channel"])
        trie, self.forms = NgramTrie.unpack(arrays["key_steps"]), Forms(part("forms", arrays))
        self._model = Trigrams.of(trie, arrays["counts"], arrays["totals"], self.channel)
        self._joins = Joins.of(part("joins", arrays), self.channel)
        rule = LikenessRule(**stored.numbers["likeness"])
        finder = RivalFinder(trie.alphabet, self._model, Kin(**part("kin", arrays)), glyphs, rule, self.channel)
        self._characters = Characters(part("tiers", arrays), finder)
        self._characters.remember(trie.alphabet, Rivals(**part("rivals", arrays)))

    def tables_for(self, points: np.ndarray) -> Tables:
        return Tables(self._model, self._characters.meet(points), self._joins, self.channel)

    def find(self, typed: Ragged, tables: Tables, *, skim: bool = False) -> Findings:
        """Every edit that earns its fee. A long text has evidence to spare, so one may `skim` it for plain ones."""
        channel = tables.channel
        passages, rows = typed.windows(channel.passage)
        is_skimmed = skim & (typed.lengths[rows] > channel.long_text)
        suspicions = np.where(is_skimmed, channel.plain_suspicion, channel.least_suspicion)
        edits, gains, evidence = find_edits(
            typed.values, passages.offsets, rows, suspicions, tables, Scratch.empty(channel)
        )
        return Findings(edits, gains, evidence, suspicions)

    def likely(self, typed: Ragged, *, skim: bool = False) -> np.ndarray:
        """The edits that earn their fee. Classifying gains by them, though some are wrong."""
        return self.find(typed, self.tables_for(typed.values), skim=skim).edits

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
        edits = self.likely(typed, skim=True)
        edits = edits[edits[:, KIND] >= FIRST_DISGUISE]
        respelled, folded = np.zeros(len(typed), bool), self.forms.fold(typed)
        respelled[typed.rows_at(edits[:, START])] = True
        return folded, self.forms.fold(edited(typed, edits)) if len(edits) else folded, respelled


def edited(typed: Ragged, edits: np.ndarray) -> Ragged:
    return Ragged(*_apply(typed.values, typed.offsets, edits))


@kernel
def _apply(points: np.ndarray, offsets: np.ndarray, edits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """No edit makes a text more than one character longer."""
    out, ends, used, nth = np.empty(len(points) + len(edits), np.int32), np.zeros(len(offsets), np.int64), 0, 0
    for row in range(len(offsets) - 1):
        place = offsets[row]
        while place < offsets[row + 1]:
            if nth < len(edits) and edits[nth, START] == place:
                for point in edits[nth, MEANT:STEP_COLUMNS]:
                    if point:
                        out[used], used = point, used + 1
                place, nth = np.int64(edits[nth, END]), nth + 1
            else:
                out[used], used, place = points[place], used + 1, place + 1
        ends[row + 1] = used
    return out[:used], ends
