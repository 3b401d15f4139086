"""What a passage says of each of its characters: how surprising it is, how loath to change, how like a filler."""

import math
from typing import NamedTuple

import numpy as np

from glyphcli.compiled import inner_kernel, step_kernel
from glyphcli.spelling.channel import FORM, KEPT, Channel
from glyphcli.spelling.characters import DIGIT, LETTER, Met
from glyphcli.spelling.shelter import FIRM, LOOSE, OPEN, find_shelters, is_crowded
from glyphcli.spelling.trigrams import Trigrams, follow_text
from glyphcli.text.scripts import KANA_LETTERS

_BREAKS, _COMMAS = (ord("\t"), ord("\n")), (ord(","), ord("、"))
# Below the kana are the alphabets, and loose jamo.
_SPELT = KANA_LETTERS.start


class _Gaps(NamedTuple):
    """How many letters a passage has; and the log-odds of a filler that comes once, and of one among any marks."""

    letters: int
    once: float
    any_mark: float


class Places(NamedTuple):
    """For each character of a passage, and in the first two also for the text's end."""

    # The trigrams' state before it.
    states: np.ndarray
    surprisals: np.ndarray
    roles: np.ndarray
    # The next place with the same character, or the passage's end.
    alike: np.ndarray
    shelters: np.ndarray
    # How much of the surprisal is only because trigrams do not know that text repeats itself.
    repeats: np.ndarray
    # What changing it costs more, and the log-odds of its being a filler.
    protections: np.ndarray
    as_filler: np.ndarray
    # Of the step that the chosen reading takes here.
    kinds: np.ndarray


@step_kernel
def empty_places(size: int) -> Places:
    wide, narrow, real = np.empty((2, size + 1), np.int64), np.empty((3, size + 1), np.int8), np.empty((4, size + 1))
    return Places(wide[0], real[0], narrow[0], wide[1], narrow[1], real[1], real[2], real[3], narrow[2])


@inner_kernel
def suspicion(text: np.ndarray, state: int, model: Trigrams, channel: Channel, places: Places) -> float:
    """Fill in the states and the surprisals, and add up how far those are beyond the ordinary."""
    places.states[0], total = state, 0.0
    follow_text(model, text, places.states, places.surprisals)
    for place in range(len(text)):
        total += max(places.surprisals[place] - channel.ordinary_surprisal, 0.0)
    return total


@inner_kernel
def weigh(text: np.ndarray, model: Trigrams, met: Met, channel: Channel, places: Places) -> None:
    """Fill in the rest."""
    letters, marked_gaps = 0, 0
    for place in range(len(text)):
        role = places.roles[place] = met.roles[met.rows[text[place]]]
        letters += int(role <= DIGIT)
        marked_gaps += int(role > DIGIT and place > 0 and places.roles[place - 1] <= DIGIT)
    find_shelters(text, places.roles, places.shelters)
    any_mark = _gap_log_odds(marked_gaps, letters) - math.log(max(marked_gaps, 1))
    gaps = _Gaps(letters, _gap_log_odds(1, letters), any_mark)
    for place in range(len(text)):
        places.alike[place] = _next_alike(text, place)
        places.protections[place] = -1
    for place in range(len(text)):
        if places.protections[place] < 0:
            _weigh_alike(text, place, gaps, model, met, channel, places)


@inner_kernel
def _next_alike(text: np.ndarray, place: int) -> int:
    """Without an early exit, so that it vectorises."""
    found, later = np.int32(len(text)), text[place + 1 :]
    for nth in range(len(later)):
        found = min(found, np.int32(place + 1 + nth) if later[nth] == text[place] else np.int32(len(text)))
    return int(found)


@inner_kernel
def _weigh_alike(
    text: np.ndarray, first: int, gaps: _Gaps, model: Trigrams, met: Met, channel: Channel, places: Places
) -> None:
    """All places of one character."""
    role, (count, runs, sheltered, repeats) = places.roles[first], _recurrences(text, first, channel, places)
    surprisal = model.single_surprisals[model.unigrams[text[first]], 0]
    as_filler = _as_filler(text, text[first], role, count, runs, surprisal, gaps, channel)
    recurs, is_new = runs >= channel.fewest_fillers, role == LETTER and surprisal >= model.single_surprisals[0, 0]
    is_new_but_daily = is_new and not recurs and met.tiers[met.rows[text[first]]] > 0
    place, protection = first, channel.protection[role] + channel.daily_protection * is_new_but_daily + repeats / count
    while place < len(text):
        if places.shelters[place] == FIRM:
            shelter = channel.firm_protection
        elif places.shelters[place] == LOOSE:
            shelter = channel.loose_protection[role] * (count - sheltered < channel.fewest_fillers)
        else:
            shelter = channel.loose_protection[role] * (not recurs and is_crowded(text, place, places.roles))
        places.repeats[place], places.protections[place] = repeats / count, protection + shelter
        is_doubled = role == LETTER and text[place] >= _SPELT and place > 0 and text[place - 1] == text[place]
        places.as_filler[place] = max(as_filler, -channel.doubling_cost) if is_doubled else as_filler
        place = places.alike[place]


@inner_kernel
def _as_filler(
    text: np.ndarray, point: int, role: int, count: int, runs: int, surprisal: float, gaps: _Gaps, channel: Channel
) -> float:
    """The log-odds of each run of a character, which has this `surprisal` in clean text."""
    if point in _BREAKS and runs < channel.least_breaks * len(text):
        return -np.inf
    others = gaps.letters - count * (role <= DIGIT)
    log_odds = gaps.once if count == 1 else _gap_log_odds(runs, others)
    if role > DIGIT:
        log_odds = max(log_odds, gaps.any_mark + math.log(runs))
    # That this very character is the filler is paid for once.
    log_odds += min(channel.filler_favour[role] - surprisal, 0.0) / runs
    return log_odds - channel.filler_costs[role] * max(1 - runs / max(others, 1), 0.0)


@inner_kernel
def _recurrences(text: np.ndarray, first: int, channel: Channel, places: Places) -> tuple[int, int, int, float]:
    """Of this character in the passage: how many, how many runs, how many sheltered, and the surprisal of repeats."""
    count, runs, sheltered, repeats, place = 1, 1, int(places.shelters[first] != OPEN), 0.0, places.alike[first]
    apart = channel.comma_surprisal if text[first] in _COMMAS else channel.repeat_surprisal
    # Marks come in runs, and so do the letters of laughter: `ww`, `ㅋㅋ`.
    in_run = channel.run_surprisal if places.roles[first] != LETTER or text[first] < _SPELT else apart
    while place < len(text):
        runs_on = text[place - 1] == text[place]
        count, runs, sheltered = count + 1, runs + int(not runs_on), sheltered + int(places.shelters[place] != OPEN)
        repeats += max(places.surprisals[place] - (in_run if runs_on else apart), 0.0)
        place = places.alike[place]
    return count, runs, sheltered, repeats


@inner_kernel
def _gap_log_odds(filled: int, others: int) -> float:
    """For each of the `filled` gaps among so many other characters, its share of the log-chance of that pattern."""
    gaps = max(others, filled) + 1
    share = max(filled, 1) / (gaps + 1)
    return math.log(share) + (gaps - filled) / max(filled, 1) * math.log(1 - share)


@inner_kernel
def most_gain(places: Places, start: int, end: int) -> float:
    """About the most that changing these characters can gain: their surprisal, and the next one's."""
    gain = places.surprisals[end]
    for place in range(start, end):
        gain += places.surprisals[place] - places.protections[place]
    return gain


@inner_kernel
def off_topic_odds(text: np.ndarray, met: Met, channel: Channel, places: Places) -> float:
    """How much better another topic explains the passage as typed. Rare words are no disguise.

    What the reading leaves alone is as foreign to either reading, so it only goes so far as a warning.
    """
    changed, unchanged, warning = 0.0, 0.0, channel.off_topic_warning
    for place in range(len(text)):
        blind = channel.blind_surprisals[met.tiers[met.rows[text[place]]]]
        odds = math.exp(places.surprisals[place] - places.repeats[place] - blind)
        log_odds = math.log(1 + channel.off_topic_share * (odds - 1))
        kind = max(places.kinds[place], places.kinds[place - 1]) if place else places.kinds[place]
        if kind > FORM:
            changed += log_odds
            warning += channel.warning_an_edit * (places.kinds[place] != KEPT)
        elif kind == KEPT and places.shelters[place] == OPEN:
            unchanged += log_odds
    return changed + min(unchanged, warning) - channel.off_topic_cost
