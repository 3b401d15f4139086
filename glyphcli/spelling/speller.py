"""Respelling disguised text as the training text would have it, by a noisy channel.

Each passage gets a lattice of the steps that could have disguised it, and a trigram model of the training
text chooses the path. A kind of step counts only if it gains more in that passage than clean text does by chance.
"""

from dataclasses import dataclass

import numpy as np

from glyphcli.artifacts import Arrays, Part, part
from glyphcli.spelling import passages
from glyphcli.spelling.channel import FORM, Channel
from glyphcli.spelling.characters import Characters
from glyphcli.spelling.forms import Forms
from glyphcli.spelling.joins import Joins
from glyphcli.spelling.lattice import KIND, Lattice
from glyphcli.spelling.likeness import LikenessRule
from glyphcli.spelling.rivals import Kin, RivalFinder, Rivals
from glyphcli.spelling.search import Beam
from glyphcli.spelling.trigrams import Trigrams
from glyphcli.text.ngrams import NgramTrie
from glyphcli.text.ragged import Ragged


@dataclass(frozen=True)
class Findings:
    # A row for each edit, with the columns that `passages` names.
    edits: np.ndarray
    # (passages, kinds), in nats.
    gains: np.ndarray
    # For each edit, whether its passage is disguised beyond doubt.
    proven: np.ndarray


class Speller:
    def __init__(self, stored: Part, glyphs: Arrays) -> None:
        arrays, self.channel = stored.arrays, Channel.stored(stored.numbers["channel"])
        trie = NgramTrie.unpack(arrays["key_steps"])
        self.model = Trigrams.of(trie, arrays["counts"], arrays["totals"], self.channel)
        self._joins = Joins.of(part("joins", arrays), self.channel.unlike_share, self.channel.unused_part)
        self.forms = Forms(part("forms", arrays))
        rule = LikenessRule(**stored.numbers["likeness"])
        finder = RivalFinder(trie.alphabet, self.model, Kin(**part("kin", arrays)), glyphs, rule, self.channel)
        self._characters = Characters(trie.alphabet, Rivals(**part("rivals", arrays)), finder)

    def for_members(self, typed: Ragged) -> tuple[Ragged, Ragged, np.ndarray]:
        """Normalised texts as typed and as probably meant, both folded; and True for each row where they differ."""
        typed = self.forms.visible(typed)
        edits = self.find(typed).edits
        edits = edits[edits[:, KIND] != FORM]
        respelled, folded = np.zeros(len(typed), bool), self.forms.fold(typed)
        respelled[np.searchsorted(typed.offsets, edits[:, passages.START], "right") - 1] = True
        return folded, self.forms.fold(edited(typed, edits)) if len(edits) else folded, respelled

    def find(self, typed: Ragged) -> Findings:
        """`typed` is normalised, and has no invisible characters."""
        channel, met = self.channel, self._characters.meet(typed.values)
        cut, rows = typed.windows(channel.passage)
        scratch = Lattice.empty(channel.passage), Beam.empty(channel.passage, channel.beam, channel.beam_width)
        tables = self.model, met, self._joins, channel
        edits, gains = passages.find_edits(typed.values, cut.offsets, rows, *tables, *scratch)
        return Findings(edits, gains, (gains[edits[:, passages.PASSAGE]] >= channel.proofs).any(axis=1))


def edited(typed: Ragged, edits: np.ndarray) -> Ragged:
    return Ragged(*passages.apply_edits(typed.values, typed.offsets, edits)) if len(edits) else typed
