"""When a thing last showed clearly in a remembered frame, and what else was in view."""

import re

from egocue.core.decisions import Answer
from egocue.core.memories import Entry
from egocue.memory_graph.sightings import sightings_of
from egocue.models.dictionary import parts_of_speech
from egocue.models.thesaurus import roots, thesaurus
from egocue.policies.grammar import to_second_person
from egocue.policies.questions.claims import Record
from egocue.policies.questions.mentions import Thing
from egocue.policies.questions.phrasing import shortened, when
from egocue.policies.questions.question import Question
from egocue.policies.questions.terms import terms_of

SURELY_SEEN = 4.6
"""Well above what `recall` takes for a sighting, since things that were never there reach 4."""
NEARLY_AS_CLEAR = 1.5
NEIGHBOURS = 2
NAME_CHARS = 80

_IN_VIEW = re.compile(r"In view: (.+)\.$")


def last_seen(thing: Thing, question: Question, record: Record) -> Answer | None:
    context, store, name = record.context, record.store, _name_in_frames(thing)
    if not name or not store.sights.has_scenes():
        return None
    found = sightings_of(store, context.memory.models.image_encoder, name, context.now, SURELY_SEEN)
    clear = [key for key, presence in found if presence >= found[0][1] - NEARLY_AS_CLEAR]
    entries = [entry for key in clear if (entry := store.entries.get(key))]
    entries = [entry for entry in entries if question.day in (None, record.day_of(entry.time))]
    if not entries:
        return None
    entry = max(entries, key=lambda entry: entry.time)
    called = shortened(to_second_person(thing.phrase), NAME_CHARS)
    around = " and ".join(_neighbours(name, entry))
    text = f"I think I last saw {called} {when(entry.time, context)}{f', with {around} in view' if around else ''}."
    return Answer(text, (entry.id,), entry.time)


def _name_in_frames(thing: Thing) -> str | None:
    """A frame shows neither whose a thing is, nor what it is for, nor who someone is."""
    first = thing.phrase.split()[0]
    if first.endswith("'s") or (first[0].isupper() and terms_of(first) and not thesaurus().named(first)):
        return None
    # "My sister's cube" has an owner, and "my Rubik's cube" has none.
    brands = [term for term in thing.terms if term.endswith("'s") and not parts_of_speech(term[:-2])]
    return " ".join(thing.terms).lower() if brands + thing.name == thing.terms else None


def _neighbours(name: str, entry: Entry) -> list[str]:
    listed = _IN_VIEW.search(entry.text)
    neighbours, taken = [], roots(name)
    for phrase in listed[1].split(", ") if listed else ():
        if thesaurus().named(phrase) and not roots(phrase) & taken:
            neighbours.append(f"the {phrase}")
            taken |= roots(phrase)
    return neighbours[:NEIGHBOURS]
