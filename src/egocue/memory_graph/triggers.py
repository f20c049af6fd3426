"""Settles what a note should be set off by, from two opinions of the reader: the words it marks, the thing it means."""

import math
from dataclasses import dataclass

from egocue.core.memories import NoteKind
from egocue.memory_graph.entities import EXACT, HEAD, main_thing, noun_phrase
from egocue.models.reader import Reading
from egocue.models.thesaurus import roots, stems, thesaurus

DOUBT = 0.03
"""Added to the chance of every thing, so that the words still count where the thing was misjudged."""
TRUST = 1.5
"""How much the thing that a phrase names counts beside its place in the note."""
UNMARKED = -2.0
"""The log-odds below which no phrase stands for the trigger."""
CLOSE_SECOND = 1.5
"""How far, in log-odds, a further trigger may fall behind the best."""
PLAUSIBLE, LIKELY, EVEN, SURE = 0.1, 0.3, 0.45, 0.6


@dataclass(frozen=True, slots=True)
class _Phrase:
    words: str
    odds: float
    """The log-odds that it is a trigger, by its place in the note."""
    meant: float
    """The chance that the note is about what it names."""

    @property
    def weight(self) -> float:
        return self.odds + TRUST * math.log(self.meant + DOUBT)


def choose_triggers(text: str, reading: Reading, kind: NoteKind) -> tuple[str, ...]:
    phrases = [_Phrase(text[a:b], odds, _chance_of(text[a:b], reading)) for (a, b), odds in reading.spans["trigger"]]
    thing, chance = _thing_meant(reading)
    if not phrases or phrases[0].odds < UNMARKED:
        # A warning is always about something, so a guess is worth more there, and its own words most of all.
        if chance >= (LIKELY if kind in ("lesson", "rule") else SURE):
            return (thing,)
        least = 3 * UNMARKED if kind in ("lesson", "rule") else 1.5 * UNMARKED
        return tuple(p.words for p in phrases[:1] if p.odds > least and main_thing(p.words))
    best, *others = sorted(phrases, key=lambda phrase: phrase.weight, reverse=True)
    triggers = [best.words, *(p.words for p in others if p.odds > max(0.0, best.odds - CLOSE_SECOND))]
    known = [main[0] for trigger in triggers if (main := main_thing(trigger)) and main[1] >= HEAD]
    # Words that name a known thing are trusted. The reader may only widen a variety: from jalapeños to chillies.
    stands_in = any(thesaurus().kind_of(name) == thing for name in known) if known else True
    # An airing cupboard is not every cupboard, and a ticket machine is no other kind of machine.
    named_already = any(
        roots(thing) <= roots(t) or stems(thing)[-1:] == stems(t)[-1:] for t in map(noun_phrase, triggers)
    )
    if stands_in and chance >= (LIKELY if known else EVEN) and not named_already:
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
    named = {mention.thing for mention in thesaurus().mentions(noun_phrase(phrase))}
    akin = thesaurus().are_akin
    return unknown + sum(chance for thing, chance in reading.things.items() if any(akin(thing, n) for n in named))
