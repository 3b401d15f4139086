"""The nearest entry, by an edit distance in which a look-alike is nearly as good as the character itself."""

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.compiled import kernel
from glyphcli.models.hybrid.member import Batch, Opinion
from glyphcli.spelling.forms import Forms
from glyphcli.spelling.likeness import Likeness, LikenessRule
from glyphcli.text.ragged import Ragged

# Texts are compared so many characters at a time, since each has a cost for every character of the alphabet.
_CHARACTERS_AT_ONCE = 2_000


class NearestMember:
    def __init__(self, model: Artifact) -> None:
        part = model.part("nearest")
        self._costs, self._labels = part.numbers, part.arrays["labels"]
        self._alphabet, letters, counts = np.unique(part.arrays["points"], return_inverse=True, return_counts=True)
        self._entries = Ragged.from_lengths(letters.astype(np.int32), part.arrays["lengths"])
        self._rewards = (self._costs["rarity"] * np.log(counts.max() / counts)).astype(np.float32)
        self._forms = Forms.stored_in(model)
        rule = LikenessRule(**model.meta["speller"]["likeness"])
        self._likeness = Likeness(model.part("characters").arrays, self._alphabet, rule)

    def opinion(self, batch: Batch) -> Opinion:
        return Opinion(self.logits(batch.surface, np.ones(len(self._labels), bool)))

    def logits(self, texts: Ragged, compared: np.ndarray) -> np.ndarray:
        """Against those entries that are marked as `compared`."""
        costs, texts = self._costs, texts.heads(self._costs["longest"])
        entries, labels = self._entries.take(np.flatnonzero(compared)), self._labels[compared]
        logits = np.full((len(texts), self._labels.max() + 1), -2.0 * costs["longest"], np.float32)
        for rows in np.array_split(np.arange(len(texts)), len(texts.values) // _CHARACTERS_AT_ONCE + 1):
            some = texts.take(rows)
            points, letters = np.unique(some.values, return_inverse=True)
            swaps = (costs["swap"] - costs["likeness"] * self._likeness(points).clip(0)).clip(0)
            swaps = np.where(self._forms.of(points)[:, None] == self._forms.of(self._alphabet), -self._rewards, swaps)
            compare = letters, some.offsets, entries.values, entries.offsets, labels
            logits[rows] = _nearness(*compare, swaps, costs["extra"], costs["lost"], logits[rows])
        return logits


@kernel
def _nearness(
    letters: np.ndarray,
    offsets: np.ndarray,
    entries: np.ndarray,
    entry_offsets: np.ndarray,
    labels: np.ndarray,
    swaps: np.ndarray,
    extra: float,
    lost: float,
    logits: np.ndarray,
) -> np.ndarray:
    """Raise each label's logit to minus the cost of its nearest entry."""
    costs = np.empty(np.max(entry_offsets[1:] - entry_offsets[:-1]) + 1, np.float32)
    for row in range(len(offsets) - 1):
        for nth in range(len(labels)):
            entry = entries[entry_offsets[nth] : entry_offsets[nth + 1]]
            for place in range(len(entry) + 1):
                costs[place] = place * lost
            for letter in letters[offsets[row] : offsets[row + 1]]:
                diagonal, costs[0] = costs[0], costs[0] + extra
                for place in range(len(entry)):
                    swapped, diagonal = diagonal + swaps[letter, entry[place]], costs[place + 1]
                    costs[place + 1] = min(swapped, diagonal + extra, costs[place] + lost)
            logits[row, labels[nth]] = max(logits[row, labels[nth]], -costs[len(entry)])
    return logits
