"""Hints as they come, what became of them, and the timeline."""

import asyncio
from collections.abc import AsyncIterable
from datetime import tzinfo
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from egocue.console.routes import Here
from egocue.console.routes.state import state_of
from egocue.console.schemas import Body, Entry, Hint, Id, Moment, Reply, Time
from egocue.core import decisions
from egocue.core.events import Receipt
from egocue.core.times import parse_time
from egocue.runtime.assistant import Assistant

router = APIRouter(tags=["Hints"])

STATE_SECONDS = 0.5


class Delivery(Body):
    hint_id: Id
    delivered: bool = True


class Feedback(Body):
    hint_id: Id
    reaction: decisions.Reaction


class Effect(Reply):
    effect: str


def spoken(hint: decisions.Hint | None, zone: tzinfo) -> Hint | None:
    return Hint.of(hint, zone, takes_feedback=_takes_feedback(hint)) if hint and hint.is_spoken else None


async def _room_to_listen(station: Here) -> None:
    station.check_room_to_listen()


@router.get("/events", response_class=EventSourceResponse, dependencies=[Depends(_room_to_listen)])
async def listen(station: Here) -> AsyncIterable[ServerSentEvent]:
    """Server-sent events without end: `hint`, with a Hint, and `state`, with the State at first and on each change.

    While nobody listens, hints are held back, and reminders wait.
    """
    with station.listening() as mailbox:
        hints, told = aiter(mailbox.hints()), None
        coming = asyncio.ensure_future(anext(hints))
        try:
            while not station.is_closing.is_set():
                if coming.done():
                    yield ServerSentEvent(event="hint", data=spoken(coming.result(), station.zone))
                    coming = asyncio.ensure_future(anext(hints))
                elif (state := state_of(station)) != told:
                    yield ServerSentEvent(event="state", data=(told := state))
                await asyncio.wait([coming], timeout=STATE_SECONDS)
        finally:
            coming.cancel()


@router.post("/receipts", status_code=204)
async def send_receipt(delivery: Delivery, station: Here) -> None:
    """Only a delivered hint is spent. One with no receipt after 30 seconds may come again."""
    await station.decide(Receipt(delivery.hint_id, delivery.delivered))


@router.post("/feedback")
async def send_feedback(feedback: Feedback, station: Here) -> Effect:
    """The wearer's reaction to a hint, which replaces any earlier one."""
    return Effect(
        effect=await station.at_desk(lambda desk: desk.feedback(feedback.hint_id, feedback.reaction), quick=True)
    )


@router.get("/timeline")
async def timeline(
    station: Here,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    before: Annotated[Time | None, Query(description="The time of the last one on the page before.")] = None,
    held: Annotated[bool, Query(description="With those that were held back.")] = True,
) -> list[Moment]:
    """Hints from every program on this home, newest first, each with its why."""
    until = None if before is None else parse_time(before, station.zone, "before")
    return await station.at_desk(
        lambda desk: [_moment(item, desk) for item in desk.browse.timeline(limit, until, with_held=held)], quick=True
    )


def _moment(item: decisions.Hint | decisions.Held, desk: Assistant) -> Moment:
    evidence = [Entry.of(entry, desk.zone) for entry in desk.browse.entries(item.evidence)]
    if isinstance(item, decisions.Held):
        why = [f"Held back: {item.reason}", *([f"Scene: {item.seen}"] if item.seen else [])]
        return Moment.of(item, desk.zone, outcome="held", why=why, evidence=evidence)
    reacted = {"takes_feedback": _takes_feedback(item), "feedback": item.feedback and item.feedback.reaction}
    return Moment.of(item, desk.zone, outcome=item.status, why=item.trace, evidence=evidence, **reacted)


def _takes_feedback(hint: decisions.Hint) -> bool:
    """A reply takes none. One that asks about the wearer's words has their entry for its memory."""
    return hint.memory not in (decisions.QUESTION, *hint.evidence)
