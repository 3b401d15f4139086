"""The network's opinion, without torch."""

from glyphcli.artifacts import Artifact
from glyphcli.models.hybrid.member import Batch, Opinion
from glyphcli.nn.characters import character_scorer


class NetworkMember:
    def __init__(self, model: Artifact) -> None:
        self._scorer = character_scorer(model)

    def opinion(self, batch: Batch) -> Opinion:
        return Opinion(self._scorer.logits(batch.meant))
