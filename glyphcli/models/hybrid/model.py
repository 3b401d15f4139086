"""Predicting with the recommended model, on NumPy and numba alone."""

from collections.abc import Callable

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.compiled import Held
from glyphcli.models.base import Model
from glyphcli.models.hybrid.blend import Blend
from glyphcli.models.hybrid.calibration import Blended, Calibration
from glyphcli.models.hybrid.encoder.member import EncoderMember
from glyphcli.models.hybrid.member import Batch, Member
from glyphcli.models.hybrid.nearest.member import NearestMember
from glyphcli.models.hybrid.network.member import NetworkMember
from glyphcli.models.hybrid.ngrams.member import NgramMember
from glyphcli.models.hybrid.one_call import Parts, scored_at_once
from glyphcli.models.hybrid.teaching.guessed import Guessed, recall
from glyphcli.spelling.edits import Edit
from glyphcli.spelling.speller import Speller
from glyphcli.spelling.tracing import edits_of
from glyphcli.text.normalising import code_points, normal_forms
from glyphcli.text.ragged import Ragged

# By the name that a member's part is stored under.
_MEMBERS: dict[str, Callable[[Artifact], Member]] = {
    "ngrams": NgramMember.stored,
    "nearest": NearestMember,
    "network": NetworkMember,
    "encoder": EncoderMember,
}
# An explanation scores three variants for each character. Past this length, the encoder would take minutes.
_LONGEST_ENCODED_VARIANT = 64


class HybridModel(Model):
    _interpretable_characters = 1_500

    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        has_speller = "speller" in artifact.meta
        speller = Speller(artifact.part("speller"), artifact.part("characters").arrays) if has_speller else None
        self._panel = Panel(artifact, speller)
        self._calibration = Calibration.stored(artifact.part("calibration"), self.tree.multi_label)
        self.reads = self._panel.speller is not None
        self._threaded = not self._panel.has_encoder  # torch has threads of its own
        self._held: Held[Parts] | None = None
        if speller and len(self._panel.members) == 1:
            self._hold(np.zeros(0, np.int32))

    def evidence(self, texts: list[str]) -> np.ndarray:
        return self._in_chunks(lambda chunk: self._panel(self._typed(chunk), as_variants=True).scores, texts)

    def _score(self, texts: list[str]) -> np.ndarray:
        if self._held is None:
            return self._calibration(self._panel(self._typed(texts)))
        typed = code_points(texts)
        scores = scored_at_once(
            typed.values, typed.offsets, self.settings["normalize"] == "none", self._held.argument()
        )
        if not len(scores):
            typed = self._typed(texts)
            scores = scored_at_once(typed.values, typed.offsets, True, self._hold(typed.values).argument())
        return scores

    def _hold(self, points: np.ndarray) -> Held[Parts]:
        """What `scored_at_once` needs for these characters and for all earlier ones."""
        panel, normal = self._panel, normal_forms(self.settings["normalize"], lower=True)
        ngrams = panel.members[0]
        assert panel.speller is not None and isinstance(ngrams, NgramMember)
        tables, held = panel.speller.tables_for(points, brisk=True), self._held
        if held is None or held.tables.speller.met is not tables.met:
            parts = Parts(normal, panel.speller.forms, tables, ngrams, panel.guessed, panel.blend, self._calibration)
            self._held = held = Held(parts)
        return held

    def _edits(self, texts: list[str]) -> list[list[Edit]]:
        assert self._panel.speller is not None
        return edits_of(texts, self._panel.speller, self.settings["normalize"])

    def _typed(self, texts: list[str]) -> Ragged:
        return code_points(texts, self.settings["normalize"], lower=True)


class Panel:
    """Speller, members and blend: all of the model but its calibration, which is fitted on what these give."""

    def __init__(self, model: Artifact, speller: Speller | None, **ready: Member) -> None:
        """`ready` are members that training has built already."""
        self.speller = speller
        self.members = [ready.get(name) or _MEMBERS[name](model) for name in model.meta["members"]]
        self.has_encoder = "encoder" in model.meta["members"]
        self.guessed = Guessed.stored(model.part("guessed"))
        self.blend = Blend.stored(model.part("blend"), model.meta["labels"]["multi_label"])

    def __call__(self, typed: Ragged, *, as_variants: bool = False) -> Blended:
        """Texts that are compared `as_variants` of one get no stored opinion, and no encoder's if they are long."""
        batch = self.batch(typed)
        first = self.members[0].opinion(batch)
        assert first.familiarity is not None
        if not as_variants:
            recall((batch.meant.values, batch.meant.offsets), self.guessed, first.logits, first.familiarity)

        def ask(member: int, rows: np.ndarray) -> np.ndarray:
            return self.members[member].opinion(batch.take(rows)).logits

        is_costly = as_variants and self.has_encoder and typed.lengths.max() > _LONGEST_ENCODED_VARIANT
        return Blended(self.blend(first.logits, ask, batch.respelled, spared=int(is_costly)), first.familiarity)

    def batch(self, typed: Ragged) -> Batch:
        if self.speller is None:
            return Batch(typed, typed, typed, np.zeros(len(typed), bool))
        surface = self.speller.forms.visible(typed)
        return Batch(surface, *self.speller.for_members(surface), self.speller)
