"""Reads the marked-up training notes, whose format notes/README.md describes."""

import random
import re
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path

from egocue.models.spans import KINDS, RELATIONS, Span
from egocue.models.thesaurus import thesaurus

NOTES = Path(__file__).parent / "notes"
MARKS = {"trigger": "[]", "reason": "{}", "advice": "<>", "time": "~~", "exempt": "^^", "subject": "@@"}


@dataclass(frozen=True)
class Example:
    kind: str
    marked: str
    names: tuple[str, ...] = ()

    @property
    def things(self) -> list[str | None]:
        """The things of the thesaurus that the note is about. None stands for one that it lacks."""
        if self.names:
            # A back door is neither the thesaurus's door nor something else altogether, so it teaches nothing.
            clear = [name for name in self.names if thesaurus().named(name) or not thesaurus().mentions(name)]
            return [thesaurus().named(name) for name in clear]
        if self.kind in ("request", "dormant") and not self.spans("trigger"):
            return [None]
        return [thing for start, end in self.spans("trigger") if (thing := thesaurus().named(self.text[start:end]))]

    @property
    def text(self) -> str:
        return unmarked(self.marked)

    def spans(self, role: str) -> list[Span]:
        opener, closer = map(re.escape, MARKS[role])
        return [
            (len(unmarked(self.marked[: match.start()])), len(unmarked(self.marked[: match.end()])))
            for match in re.finditer(f"{opener}.*?{closer}", self.marked)
        ]


@dataclass
class Story:
    """A note and the later notes that bear on it."""

    first: Example
    later: list[tuple[str, Example]] = field(default_factory=list)

    @property
    def examples(self) -> list[Example]:
        return [self.first, *(example for _, example in self.later)]

    @property
    def held_out(self) -> bool:
        return zlib.crc32(self.first.text.encode()) % 14 == 0


def unmarked(marked: str) -> str:
    return re.sub(r"[][{}<>~^@]", "", marked)


def read_stories(pattern: str = "**/*.txt") -> list[Story]:
    stories: list[Story] = []
    for path in sorted(NOTES.glob(pattern)):
        for line in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
            labels, marked = line.split(" | ", 1)
            *relation, kind = labels.split()
            if kind not in KINDS or not set(relation) <= set(RELATIONS):
                raise ValueError(f"{path.name}: unknown label in {line!r}")
            marked, _, names = marked.partition(" => ")
            example = Example(kind, marked.strip(), tuple(name.strip() for name in names.split(",") if name.strip()))
            if relation:
                stories[-1].later.append((relation[0], example))
            else:
                stories.append(Story(example))
    return stories


def vary(example: Example, asides: list[str], rng: random.Random) -> Example:
    """The same note as it might also be written: beside an idle remark, or without punctuation."""
    marked = example.marked
    if rng.random() < 0.15:
        parts = [part if part[-1] in '.!?"' else f"{part}." for part in (marked, rng.choice(asides))]
        marked = " ".join(rng.sample(parts, 2))
    if rng.random() < 0.15:
        marked = re.sub(r"[.,;:!?](?=[]}>~^@]*(\s|$))|'", "", marked)
    return replace(example, marked=marked)
