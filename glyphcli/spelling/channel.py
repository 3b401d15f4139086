"""The noisy channel: the kinds of step from a typed text to the meant one, and what they cost."""

from typing import Any, NamedTuple

# By the names that `glyph read` gives them. The first two are equal forms, and the disguises proper follow.
KINDS = ("form", "kana", "lookalike", "filler", "join", "part", "sound")
FORM, KANA, LOOKALIKE, FILLER, JOIN, PART, SOUND = range(len(KINDS))
FIRST_DISGUISE = LOOKALIKE
# The step that leaves a character as it is.
KEPT = -1


class Effort(NamedTuple):
    """How hard a passage is searched, in nats."""

    # First a probe must gain enough. It tries only the first rivals of the most surprising places, and only steps
    # that are within its margin of the typed text on their own.
    probes: int
    probed_rivals: int
    probe_margin: float
    least_probed_gain: float
    # The lattice lists a step only if it could pay for itself and for the least that meant text costs, and is then
    # within the margin of the typed text; and of a character's rivals, only the best few.
    least_surprisal: float
    margin: float
    listed_rivals: int
    # The search follows this many readings, and none that is further behind the best than its width.
    beam: int
    beam_width: float


class Channel(NamedTuple):
    """The numbers that reading depends on, in nats, as chosen on disguised validation rows. A model stores its own.

    Those by role are for a letter, a Latin letter, a digit, a space, punctuation, a symbol and a stretch (`ー`).
    """

    # --- The trigrams. Training sets how often an unseen character is expected in a text as long as its own.
    discount: float = 0.85
    unseen_count: float = 0.05
    # What a guess at a known pair allows for the character before it.
    context_allowance: float = 1.5

    # --- Whether a passage is worth a search: what its surprisals exceed an ordinary one by must reach this much a
    # character.
    passage: int = 64
    ordinary_surprisal: float = 6.0
    least_suspicion: float = 0.1
    # What is asked instead of a long text that is only to be classified. Training sets it by its clean passages.
    long_text: int = 256
    plain_suspicion: float = 0.1

    # --- The search for `read`, and for classifying, which a few wrong or missed characters do not harm.
    thorough: Effort = Effort(6, 16, 1.0, 1.0, 3.0, 6.0, 128, 6, 7.0)
    brisk: Effort = Effort(5, 12, -1.0, 2.5, 3.0, 5.0, 4, 6, 7.0)

    # --- Rivals: how many of each kind; what a look-alike costs, and one of an unrelated glyph more.
    rivals: tuple[int, ...] = (4, 8, 40, 0, 0, 12, 16)
    lookalike_cost: float = 2.0
    unlikeness_cost: float = 14.0

    # --- Fillers. By role, how much likelier a character is as a passage's filler than in clean text.
    filler_favour: tuple[float, ...] = (-2.0, 0.0, -2.0, 2.0, 1.0, 5.0, 5.0)
    # By role, what a sparse filler costs more, since clean text is full of some of them.
    filler_costs: tuple[float, ...] = (1.5, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0)
    # Of a letter that repeats the one before it.
    doubling_cost: float = 5.0
    # A character is a likely filler from so many runs on. Tabs and line breaks must be this share of the passage.
    fewest_fillers: int = 3
    least_breaks: float = 0.3
    # Whether spaces part words in the training text, so that a filler may stand for one.
    spaced: bool = False

    # --- Joins: of a known pair, of a pre-war one, of parts side by side, and of one above the other.
    pair_cost: float = 1.0
    pre_war_cost: float = 3.0
    join_costs: tuple[float, ...] = (1.0, 2.0)
    # Two parts must fit so well.
    worst_fit: float = 11.0
    # How often a first part is typed unlike itself: as a radical of other characters, and the log-chance for a kana.
    unlike_share: float = 0.1
    unlike_kana: float = -6.0

    # --- What stays. A change costs more by the character's role, and more again in a loose shelter, or in a firm one.
    protection: tuple[float, ...] = (0.0, 1.0, 4.0, 0.0, 0.0, 0.0, 0.0)
    loose_protection: tuple[float, ...] = (4.0, 8.0, 12.0, 4.0, 4.0, 4.0, 4.0)
    firm_protection: float = 16.0
    # And to replace a mark rather than drop it; and to change a letter in daily use that training never showed.
    mark_protection: float = 3.0
    daily_protection: float = 2.0
    # The most that clean text costs for a character that the passage has had before, a comma, and a mark that runs on.
    repeat_surprisal: float = 3.5
    comma_surprisal: float = 2.0
    run_surprisal: float = 0.7
    # Clean text may be on another topic, at a cost. Unchanged characters speak for that up to a limit, which rises
    # with each edit. A share of such text is drawn blindly, with these surprisals: for a rare character, one in
    # daily use, and kana, ASCII or common punctuation.
    off_topic_cost: float = 2.0
    off_topic_warning: float = 3.0
    warning_an_edit: float = 1.0
    off_topic_share: float = 0.3
    blind_surprisals: tuple[float, ...] = (13.0, 8.3, 5.5)

    # --- The verdict. What each kind must gain in a passage for the members to hear of it, and to be beyond doubt.
    # Training raises both to what clean rows of its corpus gain by chance.
    fees: tuple[float, ...] = (0.0, 1.0, 2.5, 2.5, 2.5, 2.5, 2.5)
    proofs: tuple[float, ...] = (2.0, 6.5, 6.5, 6.5, 6.5, 6.5, 6.5)
    # Once one kind is beyond doubt, another needs this much less.
    second_kind: float = 2.0
    # What `read` adds to the protections, since it should rather leave a letter than change it at even odds.
    caution: tuple[float, ...] = (0.7, 0.7, 0.0, 0.0, 0.0, 0.0, 0.3)

    @classmethod
    def stored(cls, numbers: dict[str, Any]) -> "Channel":
        fields: Any = {name: tuple(each) if isinstance(each, list) else each for name, each in numbers.items()}
        fields |= {name: Effort(*fields[name]) for name in ("thorough", "brisk")}
        return cls._make(fields[name] for name in cls._fields)
