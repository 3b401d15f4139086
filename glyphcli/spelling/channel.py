"""The noisy channel: the kinds of step from a typed text to the meant one, and what they cost, in nats."""

from typing import Any, NamedTuple

# By the names that `glyph read` gives them. A step that keeps its character has no kind.
KINDS = ("form", "lookalike", "filler", "join", "part", "sound")
FORM, LOOKALIKE, FILLER, JOIN, PART, SOUND = range(len(KINDS))
KEPT = -1


class Channel(NamedTuple):
    """The numbers that reading depends on, as chosen on disguised validation rows. A model stores its own."""

    passage: int = 64
    # Of the trigram model. An unseen character is expected so often in a text as long as the training text.
    discount: float = 0.85
    unseen_count: float = 0.05
    # A passage is searched only if its characters' surprisals exceed an ordinary one by this much in all.
    ordinary_surprisal: float = 6.0
    least_suspicion: float = 2.0
    # A step is listed only if it could pay for itself and for the least that the meant text will cost.
    least_surprisal: float = 3.0
    # The search follows this many readings, and none that is further behind the best than its width.
    beam: int = 6
    beam_width: float = 7.0
    # How many rivals a character has of each kind.
    rivals: tuple[int, ...] = (8, 40, 0, 0, 12, 16)
    # What a look-alike costs, and what one of an unrelated glyph costs more.
    lookalike_cost: float = 2.5
    unlikeness_cost: float = 15.0
    # What clean text costs at most for a character that the passage has had before, and for a mark that runs on.
    repeat_surprisal: float = 3.5
    run_surprisal: float = 0.7
    # How much likelier a character is as a passage's filler than in clean text. By its role: letter, Latin letter,
    # digit, space, punctuation, symbol, stretch.
    filler_favour: tuple[float, ...] = (-2.0, 0.0, -2.0, 2.0, 1.0, 5.0, 5.0)
    filler_cost: float = 0.0
    doubling_cost: float = 5.0
    part_protection: float = 1.0
    worst_fit: float = 12.0
    # Whether spaces part words, so that a filler may stand for one.
    spaced: bool = False
    # What joining a known pair costs; and two parts, beyond how well they fit, and more for one above the other.
    pair_cost: float = 1.0
    rewrite_cost: float = 2.0
    join_cost: float = 1.0
    stacked_cost: float = 1.0
    # How often a part is unlike its side, and how often one that is like no side counts as used.
    unlike_share: float = 0.15
    unused_part: float = 0.02
    # What a change costs more: by the role of a character that stands alone, and in a number, word or code of ASCII.
    protection: tuple[float, ...] = (0.0, 1.0, 4.0, 0.0, 0.0, 0.0, 0.0)
    code_protection: tuple[float, ...] = (0.0, 8.0, 16.0, 4.0, 4.0, 4.0, 4.0)
    # What a kind of step must gain in a passage to count at all, and to be beyond doubt. Training raises both
    # to what clean rows of its corpus gain by chance.
    fees: tuple[float, ...] = (1.0, 2.5, 2.5, 2.5, 2.5, 2.5)
    proofs: tuple[float, ...] = (5.0, 7.0, 7.0, 7.0, 7.0, 7.0)

    @classmethod
    def stored(cls, numbers: dict[str, Any]) -> "Channel":
        values: Any = (tuple(each) if isinstance(each, list) else each for each in map(numbers.__getitem__, cls._fields))
        return cls(*values)
