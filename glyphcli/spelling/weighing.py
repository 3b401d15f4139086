"""What a passage says of each of its characters: how surprising it is, how loath to change, how like a filler."""

import math
from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel
from glyphcli.spelling.channel import Channel
from glyphcli.spelling.characters import DIGIT, LATIN, LETTER, STRETCH, Met
from glyphcli.spelling.trigrams import Trigrams, follow
from glyphcli.text.ngrams import BOUNDARY

_NEW_LINE, BLANK, _ASCII = 0x0A, 0x20, 0x80
_DOWNWARDS = 0.3


class Places(NamedTuple):
    """For each character of a passage, and in the first two also for the text's end."""

    # The trigrams' state before it.
    states: np.ndarray
    surprisals: np.ndarray
    roles: np.ndarray
    # The next place with the same character, or the passage's end.
    alike: np.ndarray
    # In a number, word or code of ASCII; or a mark outside the passage's letters.
    sheltered: np.ndarray
    # How much of the surprisal is only because trigrams do not know that text repeats itself.
    repeats: np.ndarray
    # What changing it costs more, and the log-odds of its being a filler.
    protections: np.ndarray
    as_filler: np.ndarray

    @classmethod
    def empty(cls, size: int) -> "Places":
        types = np.int64, float, np.int8, np.int64, bool, float, float, float
        return cls._make(np.zeros(size + 1, dtype) for dtype in types)


@inner_kernel
def suspicion(text: np.ndarray, state: int, model: Trigrams, channel: Channel, places: Places) -> float:
    """Fill in the states and the surprisals, and add up how far those are beyond the ordinary."""
    total = 0.0
    for place in range(len(text)):
        places.states[place] = state
        chance, state = follow(model, state, text[place])
        places.surprisals[place] = -math.log(chance)
        total += max(places.surprisals[place] - channel.ordinary_surprisal, 0.0)
    places.states[len(text)], places.surprisals[len(text)] = state, -math.log(follow(model, state, BOUNDARY)[0])
    return total


@inner_kernel
def weigh(text: np.ndarray, model: Trigrams, met: Met, channel: Channel, places: Places) -> None:
    """Fill in the rest."""
    letters, marked_gaps, first, last = 0, 0, len(text), 0
    for place in range(len(text)):
        role = places.roles[place] = met.roles[met.rows[text[place]]]
        letters += int(role <= DIGIT)
        marked_gaps += int(role > DIGIT and place > 0 and places.roles[place - 1] <= DIGIT)
        if not is_mark(places, place):
            first, last = min(first, place), place
    for place in range(len(text)):
        is_outside = not first <= place <= last
        places.sheltered[place] = is_outside or _is_in_code(text, place, places.roles[place])
    any_mark = _gap_log_odds(marked_gaps, letters) - math.log(max(marked_gaps, 1))
    once = _gap_log_odds(1, len(text) - 1)
    for place in range(len(text)):
        places.alike[place] = _next_alike(text, place)
        places.protections[place] = -1
    for place in range(len(text)):
        if places.protections[place] < 0:
            _weigh_alike(text, place, once, any_mark, model, met, channel, places)


@inner_kernel
def _next_alike(text: np.ndarray, place: int) -> int:
    """Without an early exit, so that it vectorises."""
    found, later = np.int32(len(text)), text[place + 1 :]
    for nth in range(len(later)):
        found = min(found, np.int32(place + 1 + nth) if later[nth] == text[place] else np.int32(len(text)))
    return int(found)


@inner_kernel
def _weigh_alike(
    text: np.ndarray,
    first: int,
    once: float,
    any_mark: float,
    model: Trigrams,
    met: Met,
    channel: Channel,
    places: Places,
) -> None:
    """All places of one character. The log-odds are of a filler that comes `once`, and of one among any marks."""
    role, (count, runs, sheltered, repeats) = places.roles[first], _recurrences(text, first, channel, places)
    log_odds = once if count == 1 else _gap_log_odds(runs, len(text) - count)
    if role > DIGIT:
        log_odds = max(log_odds, any_mark + math.log(runs))
    # That this very character is the filler is paid for once.
    chance = model.chances[model.unigrams[text[first]], 0]
    chosen = min(math.log(chance) + channel.filler_favour[role], 0.0)
    log_odds += chosen / runs - channel.filler_costs[role]
    # A line break is the text's own, unless it is written downwards.
    if text[first] == _NEW_LINE and runs < _DOWNWARDS * len(text):
        log_odds = -np.inf
    is_new_but_daily = role == LETTER and chance <= model.chances[0, 0] and met.tiers[met.rows[text[first]]] > 0
    place, protection = first, channel.protection[role] + channel.daily_protection * is_new_but_daily + repeats / count
    while place < len(text):
        # A mark that also stands between other characters is no part of a code.
        shelter = places.sheltered[place] * (sheltered / count if role > DIGIT else 1.0) * channel.code_protection[role]
        places.repeats[place] = repeats / count
        places.protections[place] = protection + shelter
        is_doubled = role == LETTER and place > 0 and text[place - 1] == text[place]
        places.as_filler[place] = max(log_odds, -channel.doubling_cost) if is_doubled else log_odds
        place = places.alike[place]


@inner_kernel
def _recurrences(text: np.ndarray, first: int, channel: Channel, places: Places) -> tuple[int, int, int, float]:
    """Of this character in the passage: how many, how many runs, how many sheltered, and the surprisal of repeats."""
    count, runs, sheltered, repeats, place = 1, 1, int(places.sheltered[first]), 0.0, places.alike[first]
    while place < len(text):
        runs_on = text[place - 1] == text[place]
        usual = channel.run_surprisal if runs_on and places.roles[place] > DIGIT else channel.repeat_surprisal
        count, runs, sheltered = count + 1, runs + int(not runs_on), sheltered + int(places.sheltered[place])
        repeats, place = repeats + max(places.surprisals[place] - usual, 0.0), places.alike[place]
    return count, runs, sheltered, repeats


@inner_kernel
def _gap_log_odds(filled: int, others: int) -> float:
    """For each of the `filled` gaps among so many other characters, its share of the log-chance of that pattern."""
    gaps = max(others, filled) + 1
    share = max(filled, 1) / (gaps + 1)
    return math.log(share) + (gaps - filled) / max(filled, 1) * math.log(1 - share)


@inner_kernel
def _is_in_code(text: np.ndarray, place: int, role: int) -> bool:
    before = text[place - 1] if place > 0 else _ASCII
    after = text[place + 1] if place + 1 < len(text) else _ASCII
    if role in (LATIN, DIGIT):
        return BLANK < before < _ASCII or BLANK < after < _ASCII
    return max(before, text[place], after) < _ASCII


@inner_kernel
def is_mark(places: Places, place: int) -> bool:
    """A space, punctuation or a symbol."""
    return DIGIT < places.roles[place] < STRETCH


@inner_kernel
def most_gain(places: Places, start: int, end: int) -> float:
    """About the most that changing these characters can gain: their surprisal, and the next one's."""
    gain = places.surprisals[end]
    for place in range(start, end):
        gain += places.surprisals[place] - places.protections[place]
    return gain


@inner_kernel
def off_topic_odds(text: np.ndarray, path: np.ndarray, met: Met, channel: Channel, places: Places) -> float:
    """How much better another topic explains the passage as typed. Rare words are no disguise.

    What the `path` leaves alone is as foreign to either reading, so it only goes so far as a warning.
    """
    changed, unchanged = 0.0, 0.0
    for place in range(len(text)):
        blind = channel.blind_surprisals[met.tiers[met.rows[text[place]]]]
        odds = math.exp(places.surprisals[place] - places.repeats[place] - blind)
        log_odds = math.log(1 + channel.off_topic_share * (odds - 1))
        if path[place] or (place > 0 and path[place - 1]):
            changed += log_odds
        elif not places.sheltered[place]:
            unchanged += log_odds
    return changed + min(unchanged, channel.off_topic_warning) - channel.off_topic_cost
