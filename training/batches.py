"""Turns stories into the reader's training batches: single notes, and pairs of notes."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from corpus import Example, Story, vary

from egocue.core.settings import ModelSettings
from egocue.models.suite import Models
from egocue.models.thesaurus import roots, thesaurus

BATCH = 20
STRANGER_SHARE = 0.4
NEIGHBOURS = 60


@dataclass(frozen=True)
class Pair:
    relation: str
    earlier: str
    later: str


Batch = list[Example] | list[Pair]


class Strangers:
    """Finds notes of other stories that read alike but concern something else, as the linker will come to ask about."""

    def __init__(self, stories: list[Story]) -> None:
        self._firsts = [story.first for story in stories if _about(story.first)]
        laters = [note for story in stories for _, note in story.later]
        encode = Models(ModelSettings()).text_encoder.encode
        likeness = encode([note.text for note in laters]) @ encode([note.text for note in self._firsts]).T
        self._nearest = dict(zip(laters, np.argsort(-likeness)[:, :NEIGHBOURS], strict=True))

    def pair(self, story: Story, note: Example, rng: random.Random) -> list[Pair]:
        taken = _about(story.first) | _about(note)
        others = [other for row in self._nearest[note] if not _about(other := self._firsts[row]) & taken]
        # What could be taken to enable a dormant note has to be met beside one.
        if note.kind == "state" and story.first.kind == "dormant":
            others = [other for other in others if other.kind == "dormant"]
        return [Pair("unrelated", rng.choice(others[:8]).text, note.text)] if others else []


def _about(note: Example) -> set[str]:
    named = [note.text[start:end] for start, end in note.spans("trigger") + note.spans("subject")]
    things = {thing for thing in note.things if thing}
    return things.union(*map(thesaurus().members, things), *map(roots, named))


def story_pairs(stories: list[Story]) -> list[Pair]:
    return [Pair(relation, story.first.text, note.text) for story in stories for relation, note in story.later]


def epoch(stories: list[Story], strangers: Strangers, rng: random.Random) -> list[Batch]:
    notes = [note for story in stories for note in story.examples]
    asides = [note.marked for note in notes if note.kind == "none" and len(note.text) < 60]
    # Like lengths share a batch, so that little time goes on padding.
    varied = sorted((vary(note, asides, rng) for note in notes), key=lambda note: len(note.text) + 10 * rng.random())
    pairs = story_pairs(stories)
    for story in stories:
        for relation, note in story.later:
            if relation != "unrelated" and rng.random() < STRANGER_SHARE:
                pairs += strangers.pair(story, note, rng)
    pairs.sort(key=lambda pair: len(pair.earlier + pair.later) + 20 * rng.random())
    result: list[Batch] = [*chunks(varied), *chunks(pairs)]
    rng.shuffle(result)
    return result


def chunks(items: list) -> Iterator[list]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))
