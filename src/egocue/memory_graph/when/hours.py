"""Reads hours of the day from lower-case words, as ranges of minutes."""

import re

from egocue.core.relative_days import NUMBERS, PART_OF_DAY

HOUR, DAY = 60, 24 * 60
NOON, DAWN = 12 * HOUR, 5 * HOUR

Range = tuple[int, int]

# Each has the hours that it covers, the hour that "before" it ends, and the hour that "after" it starts.
_PARTS: dict[str, tuple[float, float, float, float]] = {
    r"(?:early|small) hours": (0, 6, 0, 0),
    r"breakfast": (5, 10, 8, 9),
    r"lunch ?(?:times?)?": (11.5, 14.5, 12, 13),
    r"(?:dinner|supper|tea) ?times?|dinner|supper": (17, 22, 18, 19),
    r"(?:before )?(?:bed|sleep(?:ing)?)(?: ?time)?|nightcap": (20, 3, 22, 20),
    r"dawn|sunrise": (5, 8, 6, 6),
    r"dusk|sunset|sundown|dark|nightfall": (18, 6, 18, 18),
    r"mornings?|first thing|a\.?m": (4, 12, 6, 12),
    r"afternoons?": (12, 18, 12, 12),
    r"late in the day|p\.?m": (15, 24, 12, 15),
    r"evenings?": (17, 24, 17, 17),
    r"(?:over|to|week)?nights?(?: ?time)?|late(?! \w)": (18, 6, 20, 20),
    r"daytime|daylight|during the day": (7, 18, 7, 18),
}
_CLOCK = re.compile(
    r"(?:(?P<fraction>half|quarter) (?:(?P<way>past|to) )?)?\b(?P<hour>[01]?\d|2[0-4])"
    r"(?:[:.h ]?(?P<minute>[0-5]\d))?(?!\d) ?(?:o.?clock|h\b)? ?(?P<half>[ap](?=\.?m\b))?"
)
_COUNT = re.compile(r"\d+ (?:hours? (?:of|before|after)|minutes|times|(?:day|night|morning|afternoon|evening)s)")
_SLIP = re.compile(r"\d[\d:]*(?: ?[ap]m)?,? (?:no|sorry|i mean)\b\D{0,12}(?=\d)")
_MINUTES = {"fifteen": "15", "thirty": "30", "forty.five": "45"}
_BEFORE = r"\b(?:before|until|till?|by|up to|earlier than|pre)\b"
_AFTER = r"\b(?:after|past|from|since|once|later than|beyond|gone|post)\b"


def read_hours(text: str) -> tuple[Range, ...]:
    text = re.sub(r"\b(?:midday|noon)\b", "12pm", text.replace("midnight", "12am"))
    text = re.sub(rf"\b({'|'.join(NUMBERS)})\b", lambda word: str(NUMBERS.index(word[0]) + 1), text)
    for word, digits in _MINUTES.items():
        text = re.sub(rf"(?<=\d)[ -]{word}\b", f":{digits}", text)
    text = _SLIP.sub("", _COUNT.sub("", text))
    if not _CLOCK.search(text):
        return _named_parts(text)
    joined = re.sub(r"(\bbetween .*?)\band\b", r"\1to", text)
    return tuple(filter(None, (_clock_range(part, text) for part in re.split(r"\b(?:and|or)\b|[&;]", joined))))


def _clock_range(text: str, whole: str) -> Range | None:
    clocks = list(_CLOCK.finditer(text))
    if len(clocks) >= 2:
        start, end = _clock(clocks[0], whole, early=7), _clock(clocks[1], whole, early=0)
        # An end that could be morning or evening is whichever makes the range shorter.
        if _is_open(clocks[1]):
            end = min(end % NOON, end % NOON + NOON, key=lambda minute: (minute - start - 1) % DAY)
        elif _is_open(clocks[0]):
            start = min(start % NOON, start % NOON + NOON, key=lambda minute: (end - minute - 1) % DAY)
        return start, end
    if not clocks:
        return None
    lead, tail = text[: clocks[0].start()], text[clocks[0].end() :]
    before = re.search(_BEFORE, lead)
    opening = _parts_in(lead) if re.search(r"\b(?:from|between)\b.* (?:to|until|till?)\b", lead) else []
    if before or opening:
        end = _clock(clocks[0], whole, early=7) or DAY
        return (round(HOUR * opening[0][1][2]) if opening else DAWN - HOUR if end > DAWN else 0), end
    if closing := _parts_in(tail) if re.search(r"\b(?:to|until|till?)\b", tail) else []:
        return _clock(clocks[0], whole, early=7), round(HOUR * closing[-1][1][2])
    if re.search(_AFTER, lead) or re.search(r"\bon(?:wards?)?$|\+", tail):
        return _clock(clocks[0], whole, early=12), DAWN
    start = _clock(clocks[0], whole, early=7)
    return start, (start + 2 * HOUR) % DAY


def _named_parts(text: str) -> tuple[Range, ...]:
    parts = _parts_in(text)
    if len(parts) == 2 and re.search(r"\b(?:from|between|to|until|till)\b", text):
        return ((round(HOUR * parts[0][1][2]), round(HOUR * parts[1][1][2])),)
    ranges = []
    for position, (start, end, before, after) in parts:
        lead = re.split(r"\b(?:and|or)\b", text[:position])[-1]
        if re.search(_BEFORE, lead):
            ranges.append((DAWN - HOUR, round(HOUR * before)))
        elif re.search(_AFTER, lead):
            ranges.append((round(HOUR * after), DAWN))
        else:
            ranges.append((round(HOUR * start), round(HOUR * end)))
    return tuple(dict.fromkeys(ranges))


def _parts_in(text: str) -> list[tuple[int, tuple[float, float, float, float]]]:
    return sorted((m.start(), part) for words, part in _PARTS.items() for m in re.finditer(rf"\b(?:{words})\b", text))


def _is_open(clock: re.Match[str]) -> bool:
    placed = clock["half"] or re.match(rf"\D{{0,10}}{PART_OF_DAY}", clock.string[clock.end() :])
    return not placed and int(clock["hour"]) <= 12 and not clock["hour"].startswith("0")


def _clock(match: re.Match[str], whole: str, early: int) -> int:
    """Minutes into the day. With nothing else to go by, an hour below `early` is taken for afternoon or evening."""
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    if match["fraction"]:
        minute = (30 if match["fraction"] == "half" else 15) * (-1 if match["way"] == "to" else 1)
    if hour <= 12 and not match["hour"].startswith("0"):
        said = re.search(PART_OF_DAY, match.string[match.end() :]) or re.search(PART_OF_DAY, whole)
        if match["half"]:
            afternoon = match["half"] == "p"
        elif said:
            afternoon = said[0] != "morning" and not (said[0] == "night" and hour % 12 < 5)
        else:
            afternoon = hour < early or hour == 12
        hour = hour % 12 + 12 * afternoon
    return (hour * HOUR + minute) % DAY
