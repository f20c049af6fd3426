"""What goes into `Assistant.step`."""

from dataclasses import dataclass
from datetime import datetime

from egocue.core.journal import JournalRecord
from egocue.core.memories import Image, Vectors

IN_VIEW = "In view:"


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    """What is in view now: a narration of what is being done, or the embedded views of one frame.

    With both, the text is the frame's caption, and is believed only where the views bear it out.
    """

    text: str = ""
    views: Vectors | None = None
    image: Image | None = None
    """The frame itself, for stages that look at it. It is not stored."""
    interval: float = 0.0
    """The seconds between the frames that are being looked at."""


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """A frame worth remembering, with its caption. It may arrive after `seen_at`, as captions are slow."""

    caption: str
    things: tuple[str, ...]
    views: Vectors
    seen_at: datetime
    image: Image | None = None
    t: float = 0.0

    @property
    def text(self) -> str:
        named = f"{IN_VIEW} {', '.join(self.things)}." if self.things else ""
        return f"{self.caption} {named}".strip() or "A new scene."


@dataclass(frozen=True, slots=True)
class Utterance:
    """The wearer's own words."""

    text: str


@dataclass(frozen=True, slots=True)
class Report:
    """What another program, or another person, says. It can set off an intent, but never makes or changes one."""

    text: str


@dataclass(frozen=True, slots=True)
class Busy:
    """Whether the wearer must be left alone from now on. Only replies get through to a busy wearer."""

    busy: bool = True


@dataclass(frozen=True, slots=True)
class Tick:
    """Time has passed, and nothing else."""


@dataclass(frozen=True, slots=True)
class Receipt:
    """Whether a hint reached the wearer. Only a delivered hint is spent."""

    hint_id: str
    delivered: bool = True


Event = Observation | Scene | Utterance | Report | JournalRecord | Busy | Tick | Receipt
