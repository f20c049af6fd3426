"""What the HTTP API and the MCP tools give. Times are the wearer's, with their offset."""

from collections.abc import Iterator
from dataclasses import fields
from datetime import datetime, tzinfo
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from egocue.core import limits
from egocue.core.decisions import HintKind, Reaction
from egocue.core.intents import Outcome, Status
from egocue.core.memories import NoteKind, Source

Text = Annotated[str, Field(min_length=1, max_length=limits.ENTRY_CHARS, pattern=r"\S")]
Words = Annotated[str, Field(min_length=1, max_length=limits.QUERY_CHARS, pattern=r"\S")]
Id = Annotated[str, Field(min_length=1, max_length=limits.ID_CHARS + 20)]
Time = Annotated[str, Field(min_length=1, max_length=80, examples=["2026-03-06T16:11"])]


class Body(BaseModel):
    """What a client sends."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Reply(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    @classmethod
    def of(cls, item: Any, zone: tzinfo, **more: object) -> Self:
        """From the fields of a dataclass that have the same names."""
        return cls.model_validate(dict(_values(item, zone)) | more)


def _values(item: Any, zone: tzinfo) -> Iterator[tuple[str, object]]:
    for field in fields(item):
        value = getattr(item, field.name)
        yield field.name, value.astimezone(zone) if isinstance(value, datetime) else value


class Problem(Reply):
    detail: str


class Entry(Reply):
    id: str
    time: AwareDatetime
    text: str
    source: Source


class Recollection(Entry):
    score: float
    superseded_by: str | None = Field(description="The later entry that ended or replaced it.")


class Hint(Reply):
    id: str
    t: float = Field(description="Seconds since the server, or the run, began.")
    time: AwareDatetime
    kind: HintKind
    text: str
    evidence: list[str]
    is_question: bool
    takes_feedback: bool


class Moment(Reply):
    """A hint, or one that was held back."""

    id: str
    time: AwareDatetime
    kind: HintKind
    text: str
    outcome: Literal["proposed", "delivered", "failed", "held"]
    why: list[str]
    evidence: list[Entry]
    takes_feedback: bool = False
    feedback: Reaction | None = None


class Understanding(Reply):
    id: str = Field(description="The entry that holds the words. A question is not stored, and has none.")
    kind: str
    summary: str
    triggers: list[str]
    question: str | None = Field(description="What egocue needs to know before it can act.")
    intents: list[str]


class Answer(Reply):
    text: str
    evidence: list[str]
    time: AwareDatetime | None


class Intent(Reply):
    id: str
    goal: str
    status: Status
    triggers: list[str]
    evidence: list[str]
    time: AwareDatetime
    condition: str
    recurrence: str
    due: AwareDatetime | None
    outcome: Outcome | None


class Note(Reply):
    """What a passage was taken to mean."""

    id: str
    text: str
    kind: NoteKind
    triggers: list[str]
    is_cue: bool
    superseded_by: str | None
