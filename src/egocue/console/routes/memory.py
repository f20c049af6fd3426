"""Searching, correcting, forgetting and exporting the memory."""

import json
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, Field

from egocue.console.routes import Here
from egocue.console.schemas import Answer, Body, Entry, Id, Note, Recollection, Reply, Text, Time, Understanding, Words
from egocue.core import limits
from egocue.core.errors import InputError
from egocue.memory_graph.cues import is_cue
from egocue.runtime.assistant import Assistant
from egocue.runtime.browsing import Shelf
from egocue.runtime.finding import Selection

router = APIRouter(tags=["Memory"])

LISTED = 100
_RECORDS_AT_ONCE = 200

EntryId = Annotated[str, Path(min_length=1)]
Trigger = Annotated[str, Field(min_length=1, max_length=limits.ID_CHARS)]


class Told(Body):
    text: Text
    at: Time | None = None


class Question(Body):
    question: Words


class Correction(Body):
    text: Text | None = Field(default=None, description="New words. The old ones are erased.")
    triggers: list[Trigger] | None = Field(
        default=None, max_length=limits.TRIGGERS, description="What brings it up. With none, it gives no hint."
    )
    note: Id | None = Field(default=None, description="Whose triggers, where the entry has several notes.")


class Forgetting(Body):
    ids: list[Id] = Field(default_factory=list)
    search: Words | None = Field(default=None, description="Every entry that has all these words.")
    when: Words | None = Field(default=None, examples=["the last ten minutes"])
    since: Time | None = None
    until: Time | None = None
    confirm: bool = Field(default=False, description="Without it nothing is erased, and the reply says what would be.")


class Forgotten(Reply):
    erased: bool
    count: int
    entries: list[Entry] = Field(description=f"The newest {LISTED} that would go.")
    since: AwareDatetime | None
    until: AwareDatetime | None


class Link(Reply):
    """A thing or an entry, and how it hangs on the one that is `near`: the entry asked for, or another link."""

    kind: Literal["entity", "entry"]
    id: str
    text: str
    near_kind: Literal["entity", "entry"]
    near: str
    relation: str
    forward: bool = Field(description="Whether the relation reads from the near one to this one.")


class EntryInFull(Entry):
    notes: list[Note]
    links: list[Link]


def recalled(assistant: Assistant, query: str, k: int) -> list[Recollection]:
    return [
        Recollection.of(found.entry, assistant.zone, score=found.score, superseded_by=found.superseded_by)
        for found in assistant.recall(query, k)
    ]


@router.post("/tell")
async def tell(told: Told, station: Here) -> Understanding:
    """The wearer's own words, as with `egocue tell`. It works in a pause too."""
    understood = await station.at_desk(lambda desk: desk.tell(told.text, told.at))
    await station.catch_up()
    return Understanding.of(understood, station.zone)


@router.post("/ask")
async def ask(asked: Question, station: Here) -> Answer:
    """Answers from memory, or says "I don't know". Nothing is stored."""
    return Answer.of(await station.at_desk(lambda desk: desk.ask(asked.question)), station.zone)


@router.get("/recall")
async def recall(
    station: Here, query: Annotated[Words, Query()], k: Annotated[int, Query(ge=1, le=LISTED)] = 5
) -> list[Recollection]:
    """Searches what was written, said and seen. The best come first."""
    return await station.at_desk(lambda desk: recalled(desk, query, k))


@router.get("/entries")
async def entries(
    station: Here, show: Shelf = "latest", limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> list[Entry]:
    """The newest entries: all, those that can give a hint, or those that state a fact."""
    found = await station.at_desk(lambda desk: desk.browse.shelf(show, limit), quick=True)
    return [Entry.of(entry, station.zone) for entry in found]


@router.get("/entries/{entry_id:path}")
async def entry(entry_id: EntryId, station: Here) -> EntryInFull:
    """An entry, what was made of it, and what it is linked to."""
    return await station.at_desk(lambda desk: _in_full(entry_id, desk), quick=True)


@router.patch("/entries/{entry_id:path}")
async def correct(entry_id: EntryId, correction: Correction, station: Here) -> Understanding:
    """Give either its text or its triggers."""
    text, triggers = correction.text, correction.triggers
    if (text is None) == (triggers is None):
        raise InputError("Give either text or triggers.")
    understood = await station.at_desk(
        lambda desk: (
            desk.correct(entry_id, text) if text else desk.correct_cue(entry_id, triggers or [], note=correction.note)
        )
    )
    return Understanding.of(understood, station.zone)


@router.post("/forget")
async def forget(asked: Forgetting, station: Here) -> Forgotten:
    """Erases entries and all that was derived from them: by ids, or by words, a time or both."""
    zone = station.zone
    selection = Selection.of(asked.ids, asked.search, asked.when, asked.since, asked.until, zone)
    ends = zip(selection.span or (None, None), (asked.since, asked.until), strict=True)
    since, until = (end.astimezone(zone) if end and (given or asked.when) else None for end, given in ends)
    if asked.confirm:
        count = await station.at_desk(lambda desk: desk.forget_selected(selection))
        return Forgotten(erased=True, count=count, entries=[], since=since, until=until)
    found = await station.at_desk(lambda desk: desk.selected(selection))
    listed = [Entry.of(entry, zone) for entry in reversed(found[-LISTED:])]
    return Forgotten(erased=False, count=len(found), entries=listed, since=since, until=until)


@router.get("/export", response_class=StreamingResponse, responses={200: {"content": {"application/x-ndjson": {}}}})
async def export(station: Here) -> StreamingResponse:
    """Everything stored, as JSON Lines that `egocue ingest` reads."""
    records = station.desk.export()
    pages = iter(lambda: "".join(f"{json.dumps(record)}\n" for record in islice(records, _RECORDS_AT_ONCE)), "")
    return StreamingResponse(pages, media_type="application/x-ndjson")


def _in_full(entry_id: str, desk: Assistant) -> EntryInFull:
    browse, zone = desk.browse, desk.zone
    found, edges = browse.entry(entry_id), browse.neighbourhood(entry_id)
    texts = {each.id: each.text for each in browse.entries(tuple(e.far.id for e in edges if e.far.kind == "entry"))}
    notes = [Note.of(note, zone, is_cue=is_cue(note), superseded_by=later) for note, later in browse.notes(entry_id)]
    links = [
        Link.of(
            edge,
            zone,
            kind=edge.far.kind,
            id=edge.far.id,
            text=texts.get(edge.far.id, "") if edge.far.kind == "entry" else edge.far.id,
            near_kind=edge.near.kind,
            near=edge.near.id,
        )
        for edge in edges
    ]
    return EntryInFull.of(found, zone, notes=notes, links=links)
