"""Turns threads, and the notes that bear on requests, into the intent reader's batches: single texts, and pairs."""

import random
import re
from dataclasses import dataclass, field

import numpy as np
from batches import chunks
from corpus import Example, Story, unmarked
from intent_corpus import MARKS, Line, Thread

from egocue.core.settings import ModelSettings
from egocue.models.intent_reader import premise
from egocue.models.spans import Span
from egocue.models.suite import Models
from egocue.models.thesaurus import roots, thesaurus

NOTE_ACTS = {
    "request": ("request",),
    "change": ("move", "restrict", "widen"),
    "ending": ("none", "done", "cancel"),
    "none": ("none", "done"),
}
"""The acts that a note of each kind may be. The notes do not tell them apart, so any of them counts as right."""
JOINTS = (". ", ". ", ". ", ". ", ". Also ", ". And ", ", and ", "; ", ". Oh and ")


@dataclass(frozen=True)
class Sample:
    """What is left empty, or out of `spans`, is not known and teaches nothing."""

    text: str
    acts: tuple[str, ...] = ()
    sign: str = ""
    frequency: str = ""
    spans: dict[str, list[Span]] = field(default_factory=dict)
    things: tuple[str | None, ...] = ()


@dataclass(frozen=True)
class Pair:
    label: str
    first: str
    second: str


def from_line(line: Line, rng: random.Random | None = None) -> Sample:
    marked = line.marked
    if rng and rng.random() < 0.2:
        marked = re.sub(r"[.,;:!?](?=[]}>~^@]*(\s|$))", "", marked)
    line, text = Line(line.act, marked, line.sign, line.always), unmarked(marked)
    spans: dict[str, list[Span]] = {"break": []}
    for role in MARKS if line.act not in ("none", "yes", "no") else ():
        spans[role] = [tuple(len(unmarked(marked[:at])) for at in mark.span()) for mark in line.marks(role)]
    things = tuple(filter(None, map(thesaurus().named, line.words("trigger"))))
    frequency = ("always" if line.always else "once") if line.sign else ""
    return Sample(text, (line.act,), line.sign, frequency, spans, things)


def from_note(note: Example, ends_request: bool = False) -> Sample:
    spans = {"break": []}
    if note.kind in ("request", "change"):
        spans |= {"trigger": note.spans("trigger"), "time": note.spans("time")}
    if note.kind == "request":
        spans |= {"goal": note.spans("advice"), "reason": note.spans("reason")}
    acts = ("done", "cancel") if ends_request else NOTE_ACTS.get(note.kind, ("none",))
    return Sample(note.text, acts, spans=spans, things=tuple(note.things) if "trigger" in spans else ())


def joined(parts: list[str], joints: list[str]) -> Sample:
    """Several matters in one breath, which teach only where each begins."""
    text, breaks = parts[0], []
    for joint, part in zip(joints, parts[1:], strict=True):
        stop, _, lead = joint.partition(" ")
        text = f"{text.rstrip('.') + stop if stop and text[-1] not in '?!' else text} "
        if word := re.search(r"\w+(?:'\w+)?", lead + part):
            breaks.append((len(text) + word.start(), len(text) + word.end()))
        text += lead + part
    return Sample(text, spans={"break": breaks})


def singles(threads: list[Thread], rng: random.Random | None = None) -> list[Sample]:
    samples = [from_line(line, rng) for thread in threads for line in (*thread.matters, *thread.later)]
    several = [[unmarked(line.marked) for line in thread.matters] for thread in threads if len(thread.matters) > 1]
    return samples + [joined(parts, [" "] * (len(parts) - 1)) for parts in several]


def references(threads: list[Thread]) -> list[Pair]:
    return [
        Pair("other" if line.other or line.act == "none" else "this", _text(thread), unmarked(line.marked))
        for thread in threads
        for line in thread.later
    ]


def verdicts(threads: list[Thread]) -> list[Pair]:
    return [Pair(verdict, _premise(thread), event) for thread in threads for verdict, event in thread.events]


def _text(thread: Thread) -> str:
    return unmarked(thread.matters[0].marked)


def _premise(thread: Thread) -> str:
    line = thread.matters[0]
    return premise(" or ".join(line.words("event")), line.words("trigger"), line.words("goal")[0])


def _sign_words(thread: Thread) -> set[str]:
    return roots(" ".join(thread.matters[0].words("event"))) - roots("next time once after before")


class Strangers:
    """Finds requests that read like some later words, or like an event, but have nothing to do with them."""

    def __init__(self, requests: list[Thread]) -> None:
        encode = Models(ModelSettings()).text_encoder.encode
        self._later = [
            (thread, unmarked(line.marked))
            for thread in requests
            for line in thread.later
            if line.act != "none" and not line.other
        ]
        likeness = encode([text for _, text in self._later]) @ encode(list(map(_text, requests))).T
        self._nearest = [[requests[row] for row in rows] for rows in np.argsort(-likeness)[:, :30]]
        self._events = [(thread, event) for thread in requests for verdict, event in thread.events if verdict != "not"]
        watching = [thread for thread in requests if thread.matters[0].words("event")]
        likeness = encode([event for _, event in self._events]) @ encode(list(map(_premise, watching))).T
        self._watching = [[watching[row] for row in rows] for rows in np.argsort(-likeness)[:, :40]]

    def verdicts(self, count: int, rng: random.Random) -> list[Pair]:
        """One request's due event set against another request, so that the event alone cannot give the verdict."""
        found = []
        for (thread, event), near in rng.sample(list(zip(self._events, self._watching, strict=True)), count):
            own = roots(f"{event} {_premise(thread)}")
            others = [other for other in near if not own & _sign_words(other)]
            found += [Pair("not", _premise(rng.choice(others[:8])), event)] if others else []
        return found

    def pairs(self, count: int, rng: random.Random) -> list[Pair]:
        found = []
        for (thread, text), near in rng.sample(list(zip(self._later, self._nearest, strict=True)), count):
            own = roots(thread.matters[0].words("goal")[0])
            goals = [(other, roots(other.matters[0].words("goal")[0])) for other in near]
            others = [other for other, goal in goals if 2 * len(own & goal) <= min(len(own), len(goal))]
            found += [Pair("other", _text(rng.choice(others[:10])), text)] if others else []
        return found


def _made_verdicts(requests: list[Thread], rng: random.Random) -> list[Pair]:
    """A goal or an event in its own words, and events that have nothing to do with the request."""
    events = [event for thread in requests for _, event in thread.events]
    pairs = [Pair("did", _premise(t), t.matters[0].words("goal")[0]) for t in rng.sample(requests, 200)]
    pairs = [pair for pair in pairs if not re.match(r"not|never|don", pair.second)]
    for thread in rng.sample(requests, 350):
        if plain := re.fullmatch(r"(?i:when|once|as soon as) (.*)", "".join(thread.matters[0].words("event")[:1])):
            pairs.append(Pair("due", _premise(thread), plain[1]))
    return pairs + [Pair("not", _premise(thread), rng.choice(events)) for thread in rng.sample(requests, 250)]


def epoch(threads: list[Thread], stories: list[Story], strangers: Strangers, rng: random.Random) -> list[list]:
    requests = [thread for thread in threads if thread.matters[0].act == "request"]
    # The requests that were written only to head a list of events are much alike, so a share of them will do.
    samples = singles([thread for thread in threads if thread.later or not thread.events or rng.random() < 0.5], rng)
    short = [s.text for s in samples if len(s.text) < 110 and s.acts and s.acts[0] not in ("yes", "no")]
    short = [text for text in short if len(text) > 25]
    for count in rng.choices([2, 3], [4, 1], k=500):
        samples.append(joined(rng.sample(short, count), rng.choices(JOINTS, k=count - 1)))
    asked = rng.sample([story for story in stories if story.first.kind == "request"], 650)
    others = [note for story in stories if story.first.kind != "request" for note in story.examples]
    samples += [from_note(story.first) for story in asked] + list(map(from_note, rng.sample(others, 900)))
    later = [(story, relation, note) for story in asked for relation, note in story.later]
    samples += [from_note(note, relation == "ends" and note.kind == "ending") for _, relation, note in later]

    pairs = [pair for pair in references(threads) if rng.random() < 0.67] + strangers.pairs(700, rng)
    pairs += [Pair("other" if r == "unrelated" else "this", story.first.text, note.text) for story, r, note in later]
    # Most of what a diary holds bears on no request, however much it sounds like an ending.
    endings = [note for note in others if note.kind == "ending"]
    unrelated = (
        rng.sample(endings, 350) + rng.sample(others, 250) + rng.sample([n for n in others if len(n.text) > 170], 60)
    )
    for note in unrelated:
        request = rng.choice([_text(rng.choice(requests)), rng.choice(asked).first.text])
        pairs += [Pair("other", request, note.text)] if len(roots(request) & roots(note.text)) < 2 else []
    pairs += verdicts(threads) + _made_verdicts(requests, rng) + strangers.verdicts(1100, rng)
    # The wearer's own account of an event closes a request only if it is the goal.
    told = [(t, verdict, event) for t in requests for verdict, event in t.events if event.startswith("I ")]
    pairs += [Pair("this" if v == "did" else "other", _text(t), event) for t, v, event in rng.sample(told, 250)]
    # Like lengths share a batch, so that little time goes on padding.
    samples.sort(key=lambda sample: len(sample.text) + 8 * rng.random())
    pairs.sort(key=lambda pair: len(pair.first + pair.second) + 10 * rng.random())
    batches = [*chunks(samples), *chunks(pairs)]
    rng.shuffle(batches)
    return batches
