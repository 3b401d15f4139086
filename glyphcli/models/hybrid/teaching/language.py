"""Letting the speller learn the language from unlabelled text, but not its disguises.

A speller that knows only the labelled rows misses many disguises. But a stand-in recurs, so once it has been caught
here and there, every passage that has it is suspect.
"""

import numpy as np

from glyphcli.console import note
from glyphcli.spelling.lattice import END
from glyphcli.spelling.passages import START
from glyphcli.spelling.speller import Speller
from glyphcli.text.ragged import Ragged

# A character is a stand-in if this share of it is respelled. Clean text loses 5% to 15% of its passages so.
_STAND_IN_SHARE = 0.3
# Where more of the passages are suspect, the rest hold disguises too.
_MOST_SUSPECT = 0.4


def clean_passages(unlabelled: Ragged, speller: Speller) -> Ragged | None:
    passages = unlabelled.windows(speller.channel.passage)[0]
    points, edits = passages.values, speller.likely(passages)
    opened, closed = (np.bincount(edits[:, side], minlength=len(points) + 1) for side in (START, END))
    is_respelled = np.cumsum(opened - closed)[:-1] > 0
    is_stand_in = np.bincount(points, is_respelled) >= _STAND_IN_SHARE * np.bincount(points)
    is_suspect = np.zeros(len(passages), bool)
    is_suspect[passages.rows_at(np.flatnonzero(is_respelled | is_stand_in[points]))] = True
    if is_suspect.mean() > _MOST_SUSPECT:
        note("Much of the unlabelled text is spelt unlike the labelled rows, so the reader learns from those alone.")
        return None
    return passages.take(np.flatnonzero(~is_suspect))
