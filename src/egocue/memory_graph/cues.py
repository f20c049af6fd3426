"""Matches what is in view against the triggers of all cues."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property

import numpy as np

from egocue.core.memories import CUE_KINDS, FAINT, Note, Vectors
from egocue.memory_graph.entities import (
    COMPOUND,
    EXACT,
    main_thing,
    noun_phrase,
    opens_with_subject,
    setters,
    things_handled,
)
from egocue.models.dictionary import is_verb, parts_of_speech
from egocue.models.image_encoder import ImageEncoder, backdrop_phrases
from egocue.models.thesaurus import content_words, roots, stems, thesaurus


@dataclass(frozen=True, slots=True)
class Match:
    """`score` is a strength from 0 to 1 for text, and a salience for frames."""

    score: float
    seen: str
    trigger: str


def is_cue(note: Note) -> bool:
    return note.kind in CUE_KINDS and note.confidence >= FAINT


def look_phrases(trigger: str) -> list[str]:
    """What to look for in frames: the trigger, the thing in it, and the commonest members of a category."""
    phrases = [trigger.lower()]
    if main := main_thing(trigger):
        members = thesaurus().members(main[0]) if main[1] == EXACT else set()
        phrases += [main[0], *sorted(members & _everyday_things())]
    return list(dict.fromkeys(phrases))


@cache
def _everyday_things() -> frozenset[str]:
    return frozenset(backdrop_phrases())


def all_look_phrases(triggers: Iterable[str]) -> set[str]:
    return {phrase for trigger in triggers for phrase in look_phrases(trigger)}


def triggers_of(notes: Iterable[Note]) -> list[str]:
    return [trigger for note in notes for trigger in note.triggers]


class Watchlist:
    """The triggers of some notes. What it takes to match frames is loaded only when there is a frame."""

    def __init__(self, notes: Iterable[Note], sight_cues: Callable[[list[Note]], "SightCues"]) -> None:
        self._notes = sorted(notes, key=lambda note: note.time)
        self._times = [note.time for note in self._notes]
        self._text_cues, self._make_sight_cues = TextCues(self._notes), sight_cues

    def in_text(self, text: str) -> dict[str, Match]:
        return self._text_cues.match(text) if self._notes else {}

    def in_views(self, views: Vectors, least: float) -> dict[str, Match]:
        return self._sight_cues.match(views, least)

    def written_between(self, start: datetime, end: datetime) -> list[Note]:
        return self._notes[bisect.bisect_left(self._times, start) : bisect.bisect_right(self._times, end)][::-1]

    @cached_property
    def _sight_cues(self) -> "SightCues":
        return self._make_sight_cues(self._notes)


class TextCues:
    def __init__(self, notes: Iterable[Note]) -> None:
        self._by_thing: dict[str, list[tuple[str, str, float]]] = defaultdict(list)
        self._by_words: list[tuple[str, str, set[str]]] = []
        self._by_last_word: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
        for note in notes:
            for trigger in note.triggers:
                for thing, strength in setters(trigger, note.kind in ("rule", "dormant")).items():
                    self._by_thing[thing].append((note.id, trigger, strength))
                main = main_thing(trigger)
                if (main is None or main[1] < EXACT) and (wanted := roots(trigger)):
                    self._by_words.append((note.id, trigger, wanted))
                    last = (content_words(noun_phrase(trigger)) or [trigger])[-1].lower()
                    if main is None and len(wanted) > 1 and "NOUN" in (parts_of_speech(last) or {"NOUN"}):
                        self._by_last_word[stems(last)[0]].append((note.id, trigger, last))

    def match(self, text: str) -> dict[str, Match]:
        """The best match for each note that the text sets off, by note id."""
        found = [
            (note_id, Match(strength, mention.thing, trigger))
            for mention in things_handled(text)
            for note_id, trigger, strength in self._by_thing.get(mention.thing, ())
        ]
        # A narration opens with its verb, and "tip rice into pan" is no visit to the tip.
        verb, *rest = content_words(text) or [""]
        objects = " ".join(rest) if rest and is_verb(verb) and not opens_with_subject(text) else text
        anywhere, among_objects = roots(text), roots(objects)
        found += [
            (note_id, Match(EXACT, trigger.lower(), trigger))
            for note_id, trigger, wanted in self._by_words
            if wanted <= (anywhere if len(wanted) > 1 or trigger.endswith("ing") else among_objects)
        ]
        found += [
            (note_id, Match(COMPOUND, word, trigger))
            for stem in stems(objects)
            for note_id, trigger, word in self._by_last_word.get(stem, ())
        ]
        return dict(sorted(found, key=lambda pair: pair[1].score))


class SightCues:
    def __init__(self, notes: Iterable[Note], looks: Mapping[str, Vectors], encoder: ImageEncoder) -> None:
        self._encoder = encoder
        self._rows = [
            (note.id, trigger, phrase)
            for note in notes
            for trigger in note.triggers
            for phrase in look_phrases(trigger)
        ]
        # Over the years many cues come to share a phrase, and it is scored once.
        places: dict[str, int] = {}
        self._places = np.array([places.setdefault(phrase, len(places)) for _, _, phrase in self._rows])
        if self._rows:
            self._looks = encoder.apart_from_rivals(np.array([looks[phrase] for phrase in places]))

    def match(self, views: Vectors, least: float) -> dict[str, Match]:
        """The best match for each note whose trigger is at least this salient, by note id."""
        if not self._rows:
            return {}
        salience = self._encoder.presence(views, self._looks)[self._places]
        found = {}
        for row in sorted(np.flatnonzero(salience >= least), key=salience.__getitem__):
            note_id, trigger, phrase = self._rows[row]
            found[note_id] = Match(float(salience[row]), phrase, trigger)
        return found
