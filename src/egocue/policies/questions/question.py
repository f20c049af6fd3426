"""Takes a question apart by its grammar: how it opens, and what it is about."""

import re
from dataclasses import dataclass
from datetime import date

from egocue.core.relative_days import WEEKDAYS, relative_days
from egocue.memory_graph.passages import sentences
from egocue.policies.grammar import without_fillers

WH = r"(?:what|where|when|who|whose|which|why|how)"
BE = r"(?:am|is|are|was|were)"
AUXILIARY = rf"(?:{BE}|do|does|did|have|has|had|can|could|will|would|shall|should|must)"

_LEAD_IN = re.compile(
    r"^(?:(?:hey|hi|hello|egocue|ok|okay|oh|so|and|now|well|wait|right|sorry|please|hm+|er|hang on|quick question"
    r"|by the way)\b[\s,.:!]*)+",
    re.IGNORECASE,
)
_TAIL = re.compile(r"(?:,? (?:please|again|egocue|then|already|yet|or not|do you know|by any chance))*[ ?.!]*$", re.I)
_FRAME = re.compile(
    r"(?:(?:can|could|would|will) you (?:please )?)?(?:tell|remind) me(?: again)?,? "
    r"|(?:(?:do|can) (?:you|u) (?:happen to )?(?:know|remember|recall)|any idea) ",
    re.IGNORECASE,
)
_CONTRACTED = re.compile(rf"\b({WH})('s|s|'re|'d|'ve)\b", re.IGNORECASE)
_IN_FULL = {"s": "is", "re": "are", "d": "did", "ve": "have"}
_EXPLETIVE = re.compile(rf"^({WH}) (?:on earth|the (?:hell|heck)|exactly)\b", re.IGNORECASE)
_FRONTED = re.compile(rf"^(?:at|in|on|to|for|from|with) (?={WH}\b)", re.IGNORECASE)
_SEARCH = re.compile(
    r"i(?: can.?t find| cannot find|.?m looking for) (?P<thing>[^,.!?]{1,80}?)(?: anywhere)?[,.!]? "
    r"(?:where (?:is|are|did i \w+)|have you seen) (?:it|they|them)\W*$",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(rf"\bon ({'|'.join(WEEKDAYS)})\b", re.IGNORECASE)
_PAST = re.compile(r"\b(?:did|was|were|(?:have|has) (?:i|we|you))\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    """Without its courtesies, its frame and its day."""
    frame: str = ""
    """Such as "do you know" or "tell me". Inside one, it has the word order of a statement."""
    day: date | None = None

    def matches(self, pattern: str) -> re.Match[str] | None:
        return re.match(pattern, self.text, re.IGNORECASE)


def parts_of(text: str) -> list[str]:
    """Its sentences. "I can't find my keys. Where are they?" is one question."""
    search = _SEARCH.match(_LEAD_IN.sub("", text))
    return [f"where is {search['thing']}?"] if search else sentences(text)


def bare(sentence: str) -> Question:
    text = " ".join(without_fillers(sentence.replace("\u2019", "'")).split())
    text = _TAIL.sub("", _LEAD_IN.sub("", text))
    text = _CONTRACTED.sub(lambda match: f"{match[1]} {_IN_FULL[match[2].lower().lstrip(chr(39))]}", text)
    frame = _FRAME.match(text)
    text = _FRONTED.sub("", text[frame.end() :] if frame else text)
    return Question(_EXPLETIVE.sub(r"\1", text), frame[0].lower() if frame else "")


def read_question(sentence: str, today: date) -> Question:
    question = bare(sentence)
    text = question.text
    if found := next(relative_days(text, today), None):
        start, end, day = found.start, found.end, found.day
    elif (named := _WEEKDAY.search(text)) and _PAST.search(text):
        days_ago = (today.weekday() - WEEKDAYS.index(named[1].lower())) % 7
        start, end, day = *named.span(), date.fromordinal(today.toordinal() - days_ago)
    else:
        return question
    return Question(" ".join(f"{text[:start]} {text[end:]}".split()), question.frame, day)
