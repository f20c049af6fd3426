"""How things stand, and the wearer's controls."""

import asyncio
from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from egocue.console.routes import Here
from egocue.console.schemas import Body, Reply
from egocue.console.station import Station
from egocue.core.controls import Controls, QuietHours, Talkativeness

router = APIRouter(tags=["Controls"])


class State(Reply):
    controls: Controls
    is_quiet: bool = Field(description="Whether only answers and reminders are given now.")
    source: str | None = Field(description="What the server itself watches, if anything.")
    takes_frames: bool
    capture: Literal["idle", "connecting", "live", "stalled", "ended", "paused"]
    fault: str | None = Field(description="Why the source has ended, or the last step failed.")
    frames_per_second: float
    outlets: list[str] = Field(description="Each way in which data may leave this machine.")
    revision: str = Field(description="It changes when any program writes to the store.")
    erasure: str = Field(description="It changes when anything is forgotten. Drop what you have kept then.")


class Changes(Body):
    paused: bool | None = None
    quiet_hours: QuietHours | None = None
    talkativeness: Talkativeness | None = None
    only_when_asked: bool | None = None


def state_of(station: Station) -> State:
    """From what the loop last saw, so that it waits for nothing."""
    live, senses, controls = station.live, station.senses, station.live.controls
    local = live.timeline.time_of(live.timeline.t()).astimezone(station.zone)
    pushed: Literal["live", "idle"] = "live" if station.view else "idle"
    return State(
        controls=controls,
        is_quiet=controls.only_when_asked or controls.is_quiet_at(local.time()),
        source=senses.name or None,
        takes_frames=station.equipment.video and not senses.name,
        capture="paused" if controls.paused else senses.state or pushed,
        fault=str(senses.fault or live.trouble) or None,
        frames_per_second=round(live.status.rate, 1),
        outlets=station.settings.outlets,
        revision=f"{live.revision.own}.{live.revision.by_others}",
        erasure=live.revision.erasure,
    )


@router.get("/state")
async def state(station: Here) -> State:
    """The controls, the capture, and what may leave this machine."""
    await station.catch_up()
    return state_of(station)


@router.patch("/controls")
async def change_controls(changes: Changes, station: Here) -> Controls:
    """For every program on this home. What is left out stays; empty quiet hours are none."""
    # Not at the desk, where a pause would wait its turn.
    controls = await asyncio.to_thread(station.watcher.control, **changes.model_dump(exclude_none=True))
    await station.catch_up()
    return controls
