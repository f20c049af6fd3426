"""When a thing last showed clearly in a remembered frame, and what else was in view."""

from egocue.core.decisions import Answer
from egocue.core.memories import Entry
from egocue.memory_graph.search import sightings_of
from egocue.models.thesaurus import roots, thesaurus
from egocue.policies.grammar import to_second_person
from egocue.policies.questions.claims import Record
from egocue.policies.questions.mentions import Thing
from egocue.policies.questions.phrasing import shortened, when
from egocue.policies.questions.question import Question

SURELY_SEEN = 4.6
"""Well above what `recall` takes for a sighting, since things that were never there reach 4."""
NEARLY_AS_CLEAR = 1.5
NEIGHBOUR_SALIENCE, NEIGHBOURS = 2.5, 2
NAME_CHARS = 80


def last_seen(thing: Thing, question: Question, record: Record) -> Answer | None:
    context, store, name = record.context, record.store, " ".join(thing.name).lower()
    # A frame shows neither whose a thing is, nor what it is for, nor who someone is.
    is_name = thing.phrase[0].isupper() and not thesaurus().mentions(name)
    if thing.name != thing.terms or is_name or not store.sights.has_scenes():
        return None
    found = sightings_of(store, context.memory.models.image_encoder, name, context.now, SURELY_SEEN)
    clear = [key for key, presence in found if presence >= found[0][1] - NEARLY_AS_CLEAR]
    entries = [entry for key in clear if (entry := store.entries.get(key))]
    entries = [entry for entry in entries if question.day in (None, record.day_of(entry.time))]
    if not entries:
        return None
    entry = max(entries, key=lambda entry: entry.time)
    called = shortened(to_second_person(thing.phrase), NAME_CHARS)
    around = " and ".join(_neighbours(name, entry, record))
    text = f"I think I last saw {called} {when(entry.time, context)}{f', with {around} in view' if around else ''}."
    return Answer(text, (entry.id,), entry.time)


def _neighbours(name: str, entry: Entry, record: Record) -> list[str]:
    if (scene := record.store.sights.scene(entry.id)) is None:
        return []
    shown = record.context.memory.models.image_encoder.things_in(scene[1], NEIGHBOUR_SALIENCE, most=4 * NEIGHBOURS)
    neighbours, taken = [], roots(name)
    for phrase in shown:
        if thesaurus().named(phrase) and not roots(phrase) & taken:
            neighbours.append(f"the {phrase}")
            taken |= roots(phrase)
    return neighbours[:NEIGHBOURS]
