"""The n-grams' opinion: their margins, and how much of a text they know."""

from typing import NamedTuple

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.compiled import inner_kernel, kernel, step_kernel
from glyphcli.models.hybrid.member import Batch, Opinion
from glyphcli.models.hybrid.ngrams.weights import Weights, fetch_weights, fill_margins
from glyphcli.text.familiarity import MEASURES, add_familiarity
from glyphcli.text.ngrams import NgramTrie
from glyphcli.text.ragged import Rows, cut_windows
from glyphcli.text.tf_idf import Found, TfIdf, count_ngrams, find_ngrams, room_for, weigh


class NgramMember(NamedTuple):
    tf_idf: TfIdf
    weights: Weights
    bias: np.ndarray
    window: int
    unit: float
    # A respelled text counts partly as it was typed, in case the speller was wrong.
    typed_share_of_margins: float
    typed_share_of_familiarity: float

    @classmethod
    def stored(cls, model: Artifact) -> "NgramMember":
        part = model.part("ngrams")
        numbers, arrays = part.numbers, part.arrays
        idf, unknown_idf = arrays["idf"].astype(np.float32), arrays["unknown_idf"].astype(np.float32)
        tf_idf = TfIdf.of(NgramTrie.unpack(arrays["key_steps"]), numbers["reach"], idf, unknown_idf)
        bias = arrays["bias"]
        return cls(tf_idf, Weights.stored(arrays, len(bias)), bias, *(numbers[name] for name in cls._fields[3:]))

    def opinion(self, batch: Batch) -> Opinion:
        typed, meant = ((each.values, each.offsets) for each in (batch.typed, batch.meant))
        return Opinion(*ngram_opinion(typed, meant, batch.respelled, self))


class _Room(NamedTuple):
    """For one window at a time."""

    found: Found
    nodes: np.ndarray
    values: np.ndarray
    margins: np.ndarray


@kernel
def ngram_opinion(
    typed: Rows, meant: Rows, respelled: np.ndarray, member: NgramMember
) -> tuple[np.ndarray, np.ndarray]:
    """The margins, and the familiarity."""
    rows = len(respelled)
    opinion = np.zeros((rows, len(member.bias)), np.float32), np.zeros((rows, MEASURES), np.float32)
    for row in range(rows):
        _add_scaled(member.bias, np.float32(1), opinion[0][row])
    _add_reading(meant, respelled, np.bool_(False), member, opinion)
    if respelled.any():
        _add_reading(typed, respelled, np.bool_(True), member, opinion)
    return opinion


@step_kernel
def _add_reading(
    texts: Rows, respelled: np.ndarray, is_typed: bool, member: NgramMember, opinion: tuple[np.ndarray, np.ndarray]
) -> None:
    """One reading's share of the mean over each row's windows."""
    (points, offsets), (margins, familiarity) = texts, opinion
    cuts, rows = cut_windows(offsets, member.window, len(points))
    found, padded = room_for(cuts, member.tf_idf), np.empty(member.weights.dense.shape[1], np.float32)
    room = _Room(found, np.empty(len(found.nodes), np.int32), np.empty(len(found.nodes), np.float32), padded)
    windows = np.zeros(len(respelled))
    for row in rows:
        windows[row] += 1
    for nth, row in enumerate(rows):
        if respelled[row] or not is_typed:
            _score_window(points[cuts[nth] : cuts[nth + 1]], member, room)
            share = _share(member.typed_share_of_familiarity * respelled[row], is_typed) / windows[row]
            add_familiarity(found, member.tf_idf, share, familiarity[row])
            share = _share(member.typed_share_of_margins * respelled[row], is_typed) / windows[row]
            _add_scaled(padded, np.float32(share * member.unit), margins[row])


@inner_kernel
def _score_window(text: np.ndarray, member: NgramMember, room: _Room) -> None:
    find_ngrams(text, member.tf_idf, room.found)
    listed, unknown = count_ngrams(room.found, member.tf_idf, room.nodes, room.values)
    nodes, values = room.nodes[:listed], room.values[:listed]
    fetch_weights(member.weights, nodes)
    weigh(nodes, values, member.tf_idf.weights, unknown)
    fill_margins(nodes, values, member.weights, room.margins)


@inner_kernel
def _share(typed_share: float, is_typed: bool) -> float:
    return typed_share if is_typed else 1 - typed_share


@inner_kernel
def _add_scaled(values: np.ndarray, scale: np.float32, out: np.ndarray) -> None:
    for nth in range(len(out)):
        out[nth] += scale * values[nth]
