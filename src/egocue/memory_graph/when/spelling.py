"""Brings the many ways to write and dictate a time to one: lower case, digits, and no shorthand."""

import re

from egocue.core.relative_days import NUMBERS, WEEKDAYS

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905

_SHORTHAND = {
    r"b4": "before",
    r"aftr?": "after",
    r"wke?nds?|w/e|week[ -]end": "weekend",
    r"wkdays?|m-f": "weekdays",
    r"tmrw?|2moro|2morrow|tomo(?:rro)?|tomm?orr?ow": "tomorrow",
    r"tonite|2nite": "tonight",
    r"nites?": "night",
    r"(?<!s )(?<!year )eves?": "evening",
    r"arvo": "afternoon",
    r"everyday": "every day",
    r"mid[ -]night": "midnight",
    r"mid[ -]?day|(?:midday|noon) sun": "noon",
    r"eod": "end of day",
    r"cob|close of (?:business|play)": "5pm",
    r"(?:office|work(?:ing)?|business) hours": "weekdays 9am to 5pm",
}
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_CARDINALS = {word: value for value, word in enumerate([*NUMBERS, *_TEENS], 1)} | _TENS
_IRREGULAR = {"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12}
_ORDINALS = {re.sub("y$", "ie", word) + "th": value for word, value in _CARDINALS.items()} | _IRREGULAR
_UNITS = "|".join(word for word, value in (_CARDINALS | _ORDINALS).items() if value < 10)
_NUMBER = re.compile(rf"\b(?:({'|'.join(_TENS)})[ -]?({_UNITS})|({'|'.join(_CARDINALS | _ORDINALS)}))(?:ish)?\b")

NUMBER_WORD = "|".join(_CARDINALS | _ORDINALS)
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|nes|ur)?(?:day)?s?"
MONTH = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
_WEEKDAY = rf"\b({WEEKDAY})\b"
_WORKDAYS = r"\b(?:week|work|working|school) ?(?:day|night|morning)|\b(?:in|during) the week\b|\bmidweek"


def without_shorthand(text: str) -> str:
    text = text.lower().replace("\u2019", "'")
    for short, long in _SHORTHAND.items():
        text = re.sub(rf"\b(?:{short})\b", long, text)
    return text


def with_digits(text: str) -> str:
    def number(match: re.Match[str]) -> str:
        word = match[2] or match[3]
        value = _TENS.get(match[1], 0) + (_CARDINALS | _ORDINALS)[word]
        return f"{value}th" if word in _ORDINALS else str(value)

    return _NUMBER.sub(number, text)


def plain(text: str) -> str:
    text = re.sub(r"\b(a|one|1) second\b", "1 sec", without_shorthand(text))
    text = with_digits(text.replace("first thing", "early morning"))
    text = re.sub(r"(?<![a-z])([ap]) ?\.? ?m\b(?: ?\.)?|(?<=\d)([ap])\b", lambda m: f" {m[1] or m[2]}m ", text)
    text = re.sub(r"\b(?:oh?|zero) (\d)\b", r"0\1", text)
    text = re.sub(r"(?<=\d) hundred(?: hours)?\b", ":00", text)
    text = re.sub(r"(?<=\d)(?:st|nd|rd)\b", "th", text)
    text = re.sub(r"(?<=\d)-?ish\b", "", re.sub(r"(?<=\d)t(?=\d\d:)", " ", text))
    return " ".join(text.split())


def weekday_number(name: str) -> int:
    return [day[:3] for day in WEEKDAYS].index(name[:3])


def weekdays_in(text: str) -> tuple[int, ...]:
    days = {weekday_number(name) for name in re.findall(_WEEKDAY, text)}
    for first, last in re.findall(rf"{_WEEKDAY} ?(?:to|through|thru|till?|until|[\u2013-]) ?{_WEEKDAY}", text):
        days |= {
            (weekday_number(first) + step) % 7 for step in range((weekday_number(last) - weekday_number(first)) % 7)
        }
    if re.search(r"week[ -]?end", text):
        days |= {5, 6}
    if not days and re.search(_WORKDAYS, text):
        days |= set(range(5))
    return tuple(sorted(days))


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3]) + 1
