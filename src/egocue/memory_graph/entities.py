"""The things and people that a text names, and the things that set off a trigger."""

import re
from functools import lru_cache

from egocue.core.memories import Note
from egocue.models.dictionary import parts_of_speech
from egocue.models.thesaurus import content_words, roots, stems, thesaurus, words

# How strongly a thing sets off a trigger.
EXACT = 1.0  # lemon for "lemon"
MEMBER = 0.9  # lemon for "citrus"
PART = 0.85  # oven for "oven dial"
HEAD = 0.75  # mug for "blue mug"
COMPOUND = 0.55  # box for "roof box"
KIND = 0.55  # rice for "basmati"

NARROW_KIND = 12
"""A category with at most this many members is specific enough to stand for any of them."""

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")


def entities(text: str) -> set[str]:
    things = {mention.thing for mention in thesaurus().mentions(text)}
    return things | {name.lower() for name in _NAME.findall(text)}


@lru_cache(maxsize=8192)
def main_thing(trigger: str) -> tuple[str, float] | None:
    """The known thing that a trigger is about, and how fully it names the trigger."""
    mentions = thesaurus().mentions(trigger)
    if not mentions:
        return (things[0], HEAD) if len(things := thesaurus().beginning_with(trigger)) == 1 else None
    first = mentions[0]
    if len(content_words(first.words)) >= len(content_words(trigger)):
        return first.thing, EXACT
    if first.end < len(words(trigger)):
        return first.thing, PART
    # An adjective or a name picks out one of a thing; a noun before it often makes it another thing.
    qualities = parts_of_speech(words(trigger)[first.start - 1])
    return first.thing, HEAD if "ADJ" in qualities or not qualities else COMPOUND


@lru_cache(maxsize=8192)
def setters(trigger: str) -> dict[str, float]:
    """Each known thing that sets off the trigger, with the strength of the match."""
    if (main := main_thing(trigger)) is None:
        return {}
    thing, strength = main
    strengths = dict.fromkeys(thesaurus().members(thing), strength * MEMBER) if strength in (EXACT, HEAD) else {}
    kind = thesaurus().kind_of(thing)
    # Categories also say what a thing holds. A frying pan is a pan, but a coffee machine is no coffee.
    narrow = kind and len(words(trigger)) == 1 and len(thesaurus().members(kind)) <= NARROW_KIND
    if kind and (narrow or stems(trigger)[-1:] == stems(kind)):
        strengths[kind] = KIND
    if (last := thesaurus().mentions(trigger)[-1:]) and last[0].end == len(words(trigger)):
        strengths[last[0].thing] = COMPOUND
    return strengths | {thing: strength}


@lru_cache(maxsize=8192)
def topics(note: Note) -> frozenset[str]:
    """What a note is about, as keys that another note on the same matter is likely to share."""
    phrases = [*note.triggers, note.subject]
    return frozenset(key for phrase in phrases for key in roots(phrase) | entities(phrase))


@lru_cache(maxsize=8192)
def vocabulary(note: Note) -> frozenset[str]:
    """Every key in a note's text, to look for another note's `topics` in."""
    return frozenset(roots(note.text) | entities(note.text))
