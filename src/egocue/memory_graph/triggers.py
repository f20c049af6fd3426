"""Settles what a note should be set off by, from two opinions of the reader: the words it marks, the thing it means."""

import math
from dataclasses import dataclass

from egocue.core.memories import NoteKind
from egocue.memory_graph.entities import EXACT, HEAD, main_thing
from egocue.models.reader import Reading
from egocue.models.thesaurus import roots, stems, thesaurus

DOUBT = 0.03
"""Added to the chance of every thing, so that the words still count where the thing was misjudged."""
UNMARKED = -1.5
"""The log-odds below which a note has no trigger, unless it is a warning, which is always about something."""
CLOSE_SECOND = 2.0
"""How far, in log-odds, a further trigger may fall behind the best."""
PLAUSIBLE, LIKELY, SURE = 0.1, 0.25, 0.7


@dataclass(frozen=True, slots=True)
class _Phrase:
    words: str
    odds: float
    """The log-odds that it is a trigger, by its place in the note."""
    meant: float
    """The chance that the note is about what it names."""

    @property
    def weight(self) -> float:
        return self.odds + math.log(self.meant + DOUBT)


def choose_triggers(text: str, reading: Reading, kind: NoteKind) -> tuple[str, ...]:
    phrases = [_Phrase(text[a:b], odds, _chance_of(text[a:b], reading)) for (a, b), odds in reading.spans["trigger"]]
    thing, chance = _thing_meant(reading)
    if not phrases or (phrases[0].odds < UNMARKED and kind not in ("lesson", "rule")):
        # None is invented for a request. Of these two, it says only what they may bear on.
        return (thing,) if kind in ("state", "ending") and chance >= SURE else ()
    if kind == "change":
        # It often names the old trigger as well as the new, and the reader may rank the old one first.
        return tuple(
            p.words for p in phrases[:2] if p is phrases[0] or p.odds > 0 or (p.odds > -8 and main_thing(p.words))
        )
    best, *others = sorted(phrases, key=lambda phrase: phrase.weight, reverse=True)
    triggers = [best.words]
    triggers += [p.words for p in others if p.odds > max(0.0, best.odds - CLOSE_SECOND) and p.meant > DOUBT]
    known = [main[0] for trigger in triggers if (main := main_thing(trigger)) and main[1] >= HEAD]
    if known:
        # The words are trusted over the thing, which may only widen a variety: from jalapeños to chillies.
        stands_in = any(thesaurus().kind_of(name) == thing for name in known) and chance >= SURE - LIKELY
    else:
        stands_in = chance >= LIKELY
    # An airing cupboard is not every cupboard, and a ticket machine is no other kind of machine.
    if stands_in and not any(roots(thing) <= roots(t) or stems(thing)[-1:] == stems(t)[-1:] for t in triggers):
        triggers.append(thing)
    return tuple(dict.fromkeys(triggers))


def _thing_meant(reading: Reading) -> tuple[str, float]:
    """The reader's belief is often spread over the members of a category, and then it is the category that is meant."""
    chances = {
        thing: own + sum(reading.things.get(member, 0.0) for member in thesaurus().members(thing))
        for thing, own in reading.things.items()
        if thing and own >= PLAUSIBLE
    }
    return max(chances.items(), key=lambda pair: pair[1], default=("", 0.0))


def _chance_of(phrase: str, reading: Reading) -> float:
    main = main_thing(phrase)
    unknown = reading.things.get("", 0.0) if main is None or main[1] < EXACT else 0.0
    named = {mention.thing for mention in thesaurus().mentions(phrase)}
    return unknown + sum(chance for thing, chance in reading.things.items() if any(_akin(thing, n) for n in named))


def _akin(one: str, other: str) -> bool:
    return one == other or one in thesaurus().members(other) or other in thesaurus().members(one)
