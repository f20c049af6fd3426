"""The things and people that a text names, and the things that set off a trigger."""

import re
from functools import lru_cache

from egocue.core.memories import Note
from egocue.models.dictionary import is_verb, parts_of_speech
from egocue.models.thesaurus import Mention, content_words, roots, stems, thesaurus, words

# How strongly a thing sets off a trigger.
EXACT = 1.0  # lemon for "lemon"
SHORT = 0.95  # spicy food for "spicy"
MEMBER = 0.9  # lemon for "citrus"
PART = 0.85  # oven for "oven dial"
VARIETY = 0.9  # rice for "basmati"
HEAD = 0.75  # mug for "blue mug"
COMPOUND = 0.55  # box for "roof box"
KIND = 0.55  # pan for "wok"
NUMBERED = 0.4  # room for "room 12"

NARROW_KIND = 12
"""A category with at most this many members is specific enough to stand for any of them."""

LONGEST_PART = 2
"""With more words than this after it, a thing is only mentioned in a description of another."""

_TOOLS = ("tool", "utensil", "appliance", "cleaning tool")
_PLACES = ("room", "building")
_LIST = re.compile(r",? (?:and|or|&|\+) |, |/")
_TAIL = re.compile(r"(?<=\w) (?:for|from|in|on|at|by|under|with|that|which|where|I|we|you) .*", re.IGNORECASE)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")


def entities(text: str) -> set[str]:
    things = {mention.thing for mention in thesaurus().mentions(text)}
    return things | {name.lower() for name in _NAME.findall(text)}


def opens_with_subject(text: str) -> bool:
    return bool(re.match(r"\W*\w+ (?:is|are|was|were|has|have|had)\b", text))


def things_handled(narration: str) -> list[Mention]:
    """A narration's verb names no thing ("lift the lid"), unless it names the tool in use ("whisk the eggs")."""
    mentions, tokens = thesaurus().mentions(narration), words(narration)
    if not mentions or mentions[0].end != 1 or len(tokens) == 1 or not is_verb(tokens[0]):
        return mentions
    takes_object = tokens[1].lower() in ("the", "a", "an", "some", "up", "off", "out") or content_words(tokens[1])
    is_tool = any(mentions[0].thing in thesaurus().members(category) for category in _TOOLS)
    return mentions[1:] if takes_object and not is_tool else mentions


def noun_phrase(trigger: str) -> str:
    """What is left of a description without its tail: "the jug for the gravy" is a jug, and no gravy."""
    return _TAIL.sub("", trigger)


@lru_cache(maxsize=8192)
def main_thing(trigger: str) -> tuple[str, float] | None:
    """The known thing that a trigger is about, and how fully it names the trigger."""
    phrase = noun_phrase(trigger)
    mentions, tokens = thesaurus().mentions(phrase), words(phrase)
    if not mentions:
        return (things[0], SHORT) if len(things := thesaurus().beginning_with(trigger)) == 1 else None
    first = mentions[0]
    if len(content_words(first.words)) >= len(content_words(phrase)):
        return first.thing, EXACT if phrase == trigger else HEAD
    if len(mentions) > 1 and any(first.thing in thesaurus().members(category) for category in _PLACES):
        return mentions[-1].thing, HEAD
    if len(tokens) - first.end > LONGEST_PART and not _LIST.search(phrase):
        return None
    if first.end < len(tokens):
        return first.thing, NUMBERED if tokens[first.end].isdigit() else PART
    # An adjective or a name picks out one of a thing; a noun before it often makes it another thing.
    before = tokens[first.start - 1]
    qualities = parts_of_speech(re.sub(r"['\u2019]s$", "", before))
    return first.thing, HEAD if "ADJ" in qualities or not qualities or "and" in tokens or "or" in tokens else COMPOUND


@lru_cache(maxsize=8192)
def setters(trigger: str, ingredients: bool) -> dict[str, float]:
    """Each known thing that sets off the trigger, with the strength of the match.

    With `ingredients`, so does what merely contains it: pesto is no matter for a lesson on garlic, but is for a ban.
    """
    if (main := main_thing(trigger)) is None:
        return {}
    thing, strength = main
    members = thesaurus().members(thing) if ingredients else thesaurus().varieties(thing)
    # "The tool for lifting tiles" is one tool, not every tool.
    phrase = noun_phrase(trigger)
    whole_category = strength in (EXACT, SHORT, HEAD) and (phrase == trigger or len(members) <= NARROW_KIND)
    strengths = dict.fromkeys(members, strength * MEMBER) if whole_category else {}
    if kind := thesaurus().kind_of(thing):
        # Categories also say what a thing holds. A frying pan is a pan, but a coffee machine is no coffee.
        one_word, full_names = len(words(trigger)) == 1, map(stems, thesaurus().names(thing))
        is_form = stems(thing)[:-1] == stems(kind)  # as a stock cube is of stock
        if is_form or (one_word and any(name[-1:] == stems(kind) for name in full_names)):
            strengths[kind] = VARIETY
        elif stems(trigger)[-1:] == stems(kind) or (one_word and len(thesaurus().members(kind)) <= NARROW_KIND):
            strengths[kind] = KIND
    if len(listed := _LIST.split(phrase)) > 1:
        for item in filter(None, listed):
            strengths |= setters(item, ingredients)
    elif (last := thesaurus().mentions(phrase)[-1:]) and last[0].end == len(words(phrase)):
        strengths[last[0].thing] = COMPOUND
    return strengths | {thing: max(strength, strengths.get(thing, 0))}


@lru_cache(maxsize=8192)
def topics(note: Note) -> frozenset[str]:
    """What a note is about, as keys that another note on the same matter is likely to share."""
    phrases = [*note.triggers, note.subject]
    return frozenset(key for phrase in phrases for key in roots(phrase) | entities(phrase))


@lru_cache(maxsize=8192)
def vocabulary(note: Note) -> frozenset[str]:
    """Every key in a note's text, to look for another note's `topics` in."""
    return frozenset(roots(note.text) | entities(note.text))
