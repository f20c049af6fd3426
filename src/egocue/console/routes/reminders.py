"""Intents, and the procedures in progress."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, Field

from egocue.console.routes import Here
from egocue.console.schemas import Body, Intent, Reply, Words
from egocue.runtime.assistant import Assistant

router = APIRouter(tags=["Reminders and procedures"])


class Edit(Body):
    when: Words | None = Field(default=None, examples=["Friday at 9am"])
    goal: Words | None = None


class Step(Reply):
    id: str
    text: str
    state: Literal["done", "claimed", "begun", "perhaps", "failed", "next", "later"]
    actor: str


class Run(Reply):
    run: str
    procedure: str
    time: AwareDatetime
    summary: str
    steps: list[Step]
    corrections: list[str]


def listed(assistant: Assistant, everything: bool) -> list[Intent]:
    return [Intent.of(each, assistant.zone) for each in assistant.intents() if everything or each.status == "pending"]


@router.get("/intents")
async def intents(
    station: Here, everything: Annotated[bool, Query(alias="all", description="Also those that are over.")] = False
) -> list[Intent]:
    """The pending reminders. To make one, tell it."""
    return await station.at_desk(lambda desk: listed(desk, everything), quick=True)


@router.patch("/intents/{intent_id}")
async def edit_intent(intent_id: str, edit: Edit, station: Here) -> Intent:
    """A new time or event, in everyday words; a new goal; or both."""
    edited = await station.at_desk(lambda desk: desk.edit_intent(intent_id, when=edit.when, goal=edit.goal))
    return Intent.of(edited, station.zone)


@router.post("/intents/{intent_id}/cancel")
async def cancel_intent(intent_id: str, station: Here) -> Intent:
    """Closes it. The words that it came from stay."""
    return Intent.of(await station.at_desk(lambda desk: desk.cancel_intent(intent_id), quick=True), station.zone)


@router.get("/runs")
async def runs(station: Here) -> list[Run]:
    """The procedures that are being done now, the latest first."""
    return [
        Run.of(
            run,
            station.zone,
            steps=[Step.of(step, station.zone) for step in run.steps],
            corrections=[found.correction for found in run.corrections],
        )
        for run in await station.at_desk(lambda desk: desk.procedures.status(datetime.now(UTC)), quick=True)
    ]
