"""What a whole passage says of each of its characters: how loath to change it is, and how likely it is a filler."""

import math

import numpy as np

from glyphcli.compiled import inner_kernel
from glyphcli.spelling.channel import Channel
from glyphcli.spelling.characters import DIGIT, LATIN, LETTER, STRETCH, Met
from glyphcli.spelling.trigrams import Trigrams

# The columns that are known of each place. The first is the typed character's surprisal, or last the text's end's.
SURPRISAL, PROTECTION, AS_FILLER, _ROLE, _IN_CODE, _EXCESS = range(6)
COLUMNS = 6
BLANK, _ASCII = 0x20, 0x80


@inner_kernel
def weigh_places(text: np.ndarray, model: Trigrams, met: Met, channel: Channel, places: np.ndarray) -> None:
    """Fill in `places`, given their surprisals."""
    letters, marked_gaps = 0, 0
    for place in range(len(text)):
        role = met.roles[met.rows[text[place]]]
        places[place, _ROLE], places[place, _IN_CODE] = role, _is_in_code(text, place, role)
        # Clean text repeats its own rare characters, and marks come in runs. The trigrams know neither.
        in_run = role > DIGIT and place > 0 and text[place] == text[place - 1]
        usual = channel.run_surprisal if in_run else channel.repeat_surprisal
        places[place, _EXCESS] = max(places[place, SURPRISAL] - usual, 0.0)
        letters += int(role <= DIGIT)
        marked_gaps += int(role > DIGIT and (place == 0 or places[place - 1, _ROLE] <= DIGIT))
    among_marks = _gap_log_odds(marked_gaps, letters) - math.log(max(marked_gaps, 1))
    for place in range(len(text)):
        _weigh(text, place, among_marks, model, channel, places)


@inner_kernel
def _weigh(
    text: np.ndarray, place: int, among_marks: float, model: Trigrams, channel: Channel, places: np.ndarray
) -> None:
    point, role = text[place], int(places[place, _ROLE])
    count, runs, in_code, excess = 0, 0, 0.0, 0.0
    for other in range(len(text)):
        if text[other] == point:
            excess += places[other, _EXCESS] if count else 0.0
            count, in_code = count + 1, in_code + places[other, _IN_CODE]
            runs += int(other == 0 or text[other - 1] != point)
    # A mark that stands between other characters too is no part of a code.
    code_share = places[place, _IN_CODE] * (in_code / count if role > DIGIT else 1.0)
    protection = channel.protection[role] + code_share * channel.code_protection[role]
    places[place, PROTECTION] = protection + excess / count

    log_odds = _gap_log_odds(runs, len(text) - count)
    if role > DIGIT:
        log_odds = max(log_odds, among_marks + math.log(runs))
    # That this character is the filler is paid for once.
    chosen = min(math.log(model.chances[model.unigrams[point], 0]) + channel.filler_favour[role], 0.0)
    places[place, AS_FILLER] = log_odds + chosen / runs
    if role == LETTER and place > 0 and text[place - 1] == point:
        places[place, AS_FILLER] = max(places[place, AS_FILLER], -channel.doubling_cost)


@inner_kernel
def _gap_log_odds(filled: int, others: int) -> float:
    """For each of the `filled` gaps among so many other characters, its share of the log-chance of that pattern."""
    gaps = max(others, filled) + 1
    share = max(filled, 1) / (gaps + 1)
    return math.log(share) + (gaps - filled) / max(filled, 1) * math.log(1 - share)


@inner_kernel
def _is_in_code(text: np.ndarray, place: int, role: int) -> bool:
    """Whether it is part of a number, word or code of ASCII."""
    before = text[place - 1] if place > 0 else _ASCII
    after = text[place + 1] if place + 1 < len(text) else _ASCII
    if role == LATIN or role == DIGIT:
        return BLANK < before < _ASCII or BLANK < after < _ASCII
    return max(before, text[place], after) < _ASCII


@inner_kernel
def is_mark(places: np.ndarray, place: int) -> bool:
    """A space, a punctuation mark or a symbol."""
    return DIGIT < places[place, _ROLE] < STRETCH
