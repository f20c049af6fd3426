"""What passes between the stages of a step, and what comes out of it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from egocue.core.memories import Entry, Note

HintKind = Literal["recall", "intent", "procedure"]
HintStatus = Literal["proposed", "delivered", "failed"]
Choice = Literal["act", "ask", "wait", "done", "cancel"]
Reaction = Literal["useful", "wrong", "not-now", "never"]

SPEAK = "speak"
QUESTION = "question"
"""The kind of an understanding that holds an answer, and the `memory` of the hint that says it."""


@dataclass(frozen=True, slots=True)
class Occasion:
    """Why an intent is due, and how it is to be delivered."""

    intent: str
    key: str
    """The same for every attempt to deliver it."""
    time: datetime | None = None
    """When the clock called for it, if it did."""
    things: tuple[str, ...] = ()
    """Those that the request first named, for which an "it" in its goal may stand."""
    after: str = ""
    """The goal of the intent that it was waiting for."""
    action: str = SPEAK
    asks_leave: bool = False


@dataclass(frozen=True, slots=True)
class Ruling:
    """What the controller picked for one intent."""

    intent: str
    choice: Choice
    reason: str


@dataclass(frozen=True, slots=True)
class Sighting:
    """One match of a memory with a scene."""

    time: datetime
    score: float
    words: str = ""
    """The narration or caption, if there was one."""
    in_frame: bool = False


@dataclass(frozen=True, slots=True)
class Candidate:
    """A cue that matches the scene, with what the walk found around it; an intent that is due; or a run's warning."""

    note: Note
    score: float
    """How well the scene matches, from 0 to 1. A match of 0.5 is good enough to speak."""
    seen: str
    """The thing in the scene that matched."""
    evidence: tuple[Entry, ...]
    path: tuple[str, ...] = ()
    superseded_by: Note | None = None
    enabled_by: Note | None = None
    commonness: float = 0.0
    """The share of the wearer's episodes that mention the thing seen."""
    in_view_since_said: bool = False
    occasion: Occasion | None = None
    seen_at: datetime | None = field(default=None, compare=False)
    """Set where the match may be that of an earlier step."""
    sightings: tuple[Sighting, ...] = field(default=(), compare=False)
    """Those of the last minute, oldest first. The last is the one that it rests on."""
    is_hunch: bool = False
    """No trigger matched, but the note may be about the thing seen."""
    perceived: tuple[float, ...] = ()
    """A learnt gate's features, where they were recorded for a replay."""
    run: str = ""
    """The run of a procedure, which is its occasion."""
    asks: bool = False
    """It is a question, as the camera may have missed a step."""

    @property
    def is_spoken(self) -> bool:
        return not self.occasion or self.occasion.asks_leave or self.occasion.action == SPEAK

    @property
    def kind(self) -> HintKind:
        if self.run:
            return "procedure"
        return "intent" if self.note.kind == "request" else "recall"


@dataclass(frozen=True, slots=True)
class Verdict:
    """A stage's ruling on one candidate."""

    candidate: Candidate
    passed: bool
    reason: str

    @property
    def cause(self) -> str:
        """The reason without its figures, which differ from frame to frame."""
        return self.reason.partition(" (")[0]


@dataclass(frozen=True, slots=True)
class Situation:
    """The match that a hint rested on, and what a learnt gate saw of it or would have, for feedback to refer to."""

    seen: str
    score: float
    domain: str
    version: int
    features: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Feedback:
    reaction: Reaction
    time: datetime


@dataclass(frozen=True, slots=True)
class Hint:
    """One thing said to the wearer. `memory` is the note behind it, and `trace` the path from scene to decision."""

    id: str
    time: datetime
    kind: HintKind
    text: str
    evidence: tuple[str, ...]
    memory: str
    trace: tuple[str, ...] = ()
    t: float = 0.0
    """Seconds from the start of the source."""
    status: HintStatus = "proposed"
    action: str = SPEAK
    """The name of the action that delivers it. A question is always spoken, and asks leave for this action."""
    key: str = ""
    """A reminder's idempotency key, or a procedure's run."""
    is_question: bool = False
    situation: Situation | None = None
    feedback: Feedback | None = None

    @property
    def is_spoken(self) -> bool:
        return self.is_question or self.action == SPEAK

    @property
    def is_unasked(self) -> bool:
        return self.kind != "intent" and self.memory != QUESTION


@dataclass(frozen=True, slots=True)
class Held:
    """A hint that was held back. It was never worded, so `text` is that of the memory."""

    id: str
    time: datetime
    kind: HintKind
    text: str
    seen: str
    reason: str
    evidence: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Answer:
    """What is said to a question. "I don't know" has no evidence and no time."""

    text: str
    evidence: tuple[str, ...] = ()
    time: datetime | None = None
    """That of the entry that it chiefly rests on."""


@dataclass(frozen=True, slots=True)
class Understanding:
    """What egocue made of the wearer's words. `id` is the entry that holds them, and is empty for a question."""

    id: str
    kind: str
    summary: str
    triggers: tuple[str, ...] = ()
    question: str | None = None
    intents: tuple[str, ...] = ()
    """Those that the words made or changed."""


@dataclass(frozen=True, slots=True)
class Decision:
    """The outcome of one step: a hint or silence, the reason, and the candidates that were held back."""

    time: datetime
    reason: str
    hint: Hint | None = None
    held: tuple[Verdict, ...] = ()
    understood: Understanding | None = None
    chosen: Candidate | None = None
    """The candidate behind the hint."""
    rulings: tuple[Ruling, ...] = ()
    """For the intents that the event bears on. All others wait."""
