"""Finds what the wearer's words ask of egocue: each matter in them, with its act, goal and condition."""

import itertools
import re
from collections.abc import Sequence
from typing import cast

from egocue.core.intents import Sign, SignKind, Statement
from egocue.core.memories import Entry
from egocue.memory_graph.entities import main_thing
from egocue.memory_graph.passages import sentences
from egocue.memory_graph.triggers import choose_triggers
from egocue.memory_graph.when.spelling import MONTH, NUMBER_WORD, WEEKDAY, without_shorthand
from egocue.models.reader import Reading
from egocue.models.spans import SIGNS, Span
from egocue.models.thesaurus import content_words

WORTH_READING = 0.1
"""The least chance, by the note reader, that a passage of a history bears on a request."""
SECOND_OPINION = 0.3
"""The note reader's share in the act. It has met more of what is no request."""
LIKELY, FAINT_SIGN, FAINT_TIME = 0.5, -3.0, -1.5
SURELY_NEWS, SUBJECT_WORDS = 0.95, 5
"""The reader leans to news whenever a thing is the subject, as in "when the blender comes out"."""
PLAIN_NO = 0.05
"""No refusal in the training data is likelier than this to be a cancellation. "Never mind" is both."""
UNRANKED = -3.0
"""The log-odds that stand in for those of a span which a reader did not list."""

_FAMILIES = {
    "request": (("request",), ("request",)),
    "change": (("move", "restrict", "widen", "snooze"), ("change",)),
    "ending": (("cancel", "done"), ("ending",)),
}
"""Acts of the intent reader, and the kinds of the note reader that answer to them."""

_TOKEN = re.compile(r"\w+(?:['.:/-]\w+)*|[^\w\s,]")
_TIME_WORD = re.compile(
    rf"\d[\d:./-]*(?:[ap]\.?m?\.?|st|nd|rd|th|ish|h\d*)?|(?:{NUMBER_WORD})(?:-\w+)?|{WEEKDAY}|(?!may|march)(?:{MONTH})"
    r"|[ap]\.?m\.?|o'?clock|today|tonight|tomorrow|noon|midnight|every|each|half|quarter|next"
    r"|(?:semi|bi|half)?-?(?:hour|dai|night|week|fortnight|month|quarter|year|annual)ly"
    r"|(?:morning|afternoon|evening|night|weekday|weekend|min|minute|hour|day|week|month|year)s?"
)
_JOINING_WORD = re.compile(r"at|on|in|the|of|this|other|past|and|a|an")
_ANAPHOR = re.compile(r"\b(?:it|its|they|them|their|s?he|him|his|her|ones?|some|that|those|there)\b")
_ASKING = re.compile(r"^(?:\w+ me|please|thank|don.?t|do not|make sure)\b|remind|\?$", re.IGNORECASE)
_TRAILING = re.compile(r"(?:[\s,;]|\b(?:at|on|in|by|for|and|but|or)\b)+$")


def may_bear_on_requests(note_reading: Reading) -> bool:
    return sum(note_reading.kinds[kind] for _, kinds in _FAMILIES.values() for kind in kinds) >= WORTH_READING


def matters(text: str, reading: Reading) -> list[str]:
    starts = sorted({0, len(text), *(start for (start, _), odds in reading.spans["break"] if odds > 0)})
    return [part for start, end in itertools.pairwise(starts) if (part := text[start:end].strip(" ,;"))]


def lacks_goal(reading: Reading) -> bool:
    return reading.kinds["request"] > LIKELY and not _marks(reading, "goal", FAINT_SIGN)


def read_statement(
    key: str, entry: Entry, text: str, reading: Reading, note_reading: Reading, act: str = ""
) -> Statement:
    """The act is read too, unless it is given."""
    told = entry.source == "told"
    act = act or _act(reading, note_reading, told)
    if told and act in ("none", "move") and _is_bare_time(text):
        return Statement(key, entry.id, entry.time, text, told, "move", when=text)
    if act in ("none", "yes", "no"):
        return Statement(key, entry.id, entry.time, text, told, act)

    def marked(role: str, least: float = 0.0) -> list[Span]:
        return sorted(span for rank, (span, odds) in enumerate(reading.spans[role]) if odds > (0.0 if rank else least))

    def words(spans: Sequence[Span]) -> tuple[str, ...]:
        return tuple(text[start:end] for start, end in spans)

    times, provisos = marked("time"), marked("proviso")
    events = _apart(marked("event"), provisos if act == "restrict" else ())
    if act in ("request", "move", "widen") and not (times or events):
        # The reader may doubt where the condition ends, and so give each guess at it low odds.
        times = marked("time", FAINT_TIME)
        events = [] if times else marked("event", FAINT_SIGN if marked("trigger") else FAINT_TIME)
    goal = [span for span, _ in reading.spans["goal"][:1]] if act == "request" else []
    if goal and not (times or events) and _is_bare_time(text[goal[0][1] :]):
        times = [(goal[0][1], len(text))]
    times = _merged([_widened(text, span, [*events, *goal]) for span in _apart(times, events, wholly=True)])
    between = text[min(times[0][1], events[0][1]) : max(times[-1][0], events[-1][0])] if times and events else ""
    signs = (
        _signs(text, events, _with_second_opinion(reading, note_reading)) if act != "snooze" or marked("event") else ()
    )
    reason = goal and ("".join(words(marked("reason")[:1])) or _background(text, goal[0], [*times, *events], signs))
    return Statement(
        *(key, entry.id, entry.time, text, told, act),
        goal="".join(_without(text, span, [*times, *events]) for span in goal),
        reason=reason or "",
        reference=" ".join(words(marked("reference", FAINT_TIME))),
        when=" ".join(words(times)).strip(" ,."),
        signs=signs,
        provisos=words(_apart(provisos, events)),
        always=reading.kinds["always"] > LIKELY and bool(events),
        either=bool(re.fullmatch(r"\W*or(?: else| failing that)?\W*", between)) or "whichever" in text.lower(),
    )


def _act(reading: Reading, note_reading: Reading, told: bool) -> str:
    odds = reading.kinds
    # A scrap of a long entry, such as "and put it on the shelf", sounds like an order.
    if not told and odds["request"] > LIKELY and not any(_marks(reading, role) for role in ("goal", "event", "time")):
        return "none"
    if told and (answer := next((act for act in ("yes", "no") if odds[act] > LIKELY), None)):
        return "cancel" if answer == "no" and odds["cancel"] > PLAIN_NO else answer
    for acts, kinds in _FAMILIES.values():
        own, other = sum(odds[act] for act in acts), sum(note_reading.kinds[kind] for kind in kinds)
        if own + SECOND_OPINION * (other - own) > LIKELY:
            return max(acts, key=odds.__getitem__)
    return "none"


def _background(text: str, goal: Span, conditions: Sequence[Span], signs: Sequence[Sign]) -> str:
    """A sentence beside the request. Weeks later, "ring them" means nothing without it."""
    leans_on_it = _ANAPHOR.search(text[goal[0] : goal[1]]) or len(text[goal[0] : goal[1]].split()) == 1
    for sentence in sentences(text):
        start = text.find(sentence)
        is_apart = _apart([(start, start + len(sentence))], [goal, *conditions])
        is_about_sign = any(thing in sentence for sign in signs for thing in sign.things)
        if (
            is_apart
            and len(sentence.split()) > 3
            and not _ASKING.search(sentence)
            and (leans_on_it or not is_about_sign)
        ):
            return sentence.rstrip(".!")
    return ""


def _marks(reading: Reading, role: str, least: float = 0.0) -> bool:
    return any(odds > least for _, odds in reading.spans[role])


def _is_bare_time(text: str) -> bool:
    words = _TOKEN.findall(without_shorthand(text).strip(" .!"))
    return any(map(_TIME_WORD.fullmatch, words)) and all(
        _TIME_WORD.fullmatch(w) or _JOINING_WORD.fullmatch(w) for w in words
    )


def _with_second_opinion(reading: Reading, note_reading: Reading) -> Reading:
    """Both readers have learnt what thing a text is about, from different examples, so their mean is taken."""
    own, other = dict(reading.spans["trigger"]), dict(note_reading.spans["trigger"])
    odds = {span: (own.get(span, UNRANKED) + other.get(span, UNRANKED)) / 2 for span in own | other}
    triggers: list[tuple[Span, float]] = []
    for span in sorted(odds, key=odds.__getitem__, reverse=True):
        triggers += [(span, odds[span])] if _apart([span], [taken for taken, _ in triggers]) else []
    things = {
        thing: (reading.things.get(thing, 0.0) + note_reading.things.get(thing, 0.0)) / 2
        for thing in reading.things | note_reading.things
    }
    return Reading(reading.kinds, {"trigger": triggers}, things)


def _signs(text: str, events: Sequence[Span], reading: Reading) -> tuple[Sign, ...]:
    kind = cast(SignKind, max(SIGNS, key=reading.kinds.__getitem__))
    things = tuple(filter(content_words, choose_triggers(text, reading, "request")))
    subjects = [" ".join(text[start:end].split()[:SUBJECT_WORDS]) for start, end in events]
    appears = any(main_thing(thing) and thing in subject for thing in things for subject in subjects)
    if kind == "news" and appears and reading.kinds["news"] < SURELY_NEWS:
        kind = "thing"
    things = () if kind == "news" else things
    signs = []
    for start, end in events:
        words = text[start:end]
        own = [thing for thing in things if thing in words]
        # "When I next see it" leaves the thing to be named elsewhere, and a plain name is never in the text.
        others = [t for t in things if t not in text or not (own or len(events) > 1)]
        if kind != "news" and len(events) > 1 and not own and (main := main_thing(words)):
            own = [main[0]]
        signs.append(Sign(kind, words, tuple(dict.fromkeys([*own, *others]))))
    return tuple(sign for sign in signs if sign.things) or tuple(signs)


def _apart(spans: Sequence[Span], others: Sequence[Span], *, wholly: bool = False) -> list[Span]:
    """The spans that overlap no other; with `wholly`, those that are not the very same words."""
    if wholly:
        return [span for span in spans if span not in others]
    return [(start, end) for start, end in spans if not any(start < b and a < end for a, b in others)]


def _widened(text: str, span: Span, claimed: Sequence[Span]) -> Span:
    """Takes in the words of time beside a span, as "at five" must not lose its "thirty" or its "tomorrow"."""
    start, end = span
    tokens = [(word.span(), without_shorthand(word[0])) for word in _TOKEN.finditer(text)]
    before, after = [t for t in tokens if t[0][1] <= start][::-1], [t for t in tokens if t[0][0] >= end]
    for side in (before, after):
        for (first, last), word in side:
            if not _apart([(first, last)], claimed):
                break
            if _TIME_WORD.fullmatch(word):
                start, end = min(start, first), max(end, last)
            elif not _JOINING_WORD.fullmatch(word):
                break
    return start, end


def _merged(spans: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _without(text: str, goal: Span, conditions: Sequence[Span]) -> str:
    start, end = goal
    end = min([end, *(first for first, last in conditions if start < first < end <= last)])
    return text[start:end] if end == goal[1] else _TRAILING.sub("", text[start:end])
