"""What is seen and said."""

import asyncio
from datetime import UTC, datetime

import cv2
from fastapi import APIRouter, HTTPException, Request, Response

from egocue.console.routes import Here
from egocue.console.routes.hints import spoken
from egocue.console.schemas import Body, Hint, Intent, Reply, Text, Understanding
from egocue.core.events import Busy, Observation, Utterance
from egocue.core.text_files import clean_text
from egocue.perception.pictures import Picture, check_picture, turned

router = APIRouter(tags=["Senses"])

_BINARY = {"schema": {"type": "string", "format": "binary"}}
_PICTURE = {"requestBody": {"required": True, "content": {"image/jpeg": _BINARY, "image/png": _BINARY}}}
_VIEW_QUALITY = 75


class Said(Body):
    text: Text


class Attention(Body):
    busy: bool


class Decided(Reply):
    reason: str
    hint: Hint | None


class Heard(Reply):
    understood: Understanding | None
    hint: Hint | None


@router.post("/frames", status_code=202, response_class=Response, openapi_extra=_PICTURE)
async def send_frame(request: Request, station: Here) -> None:
    """One JPEG or PNG, taken just now. The newest wins, so send two to five a second. Hints come as events."""
    data = await request.body()
    await station.refuse_if_paused()
    if station.equipment.source or not station.equipment.video:
        cause = "watches a source of its own" if station.equipment.source else "was started with --no-video"
        raise HTTPException(409, f"The server {cause}, and takes no frames.")
    station.show(await asyncio.to_thread(check_picture, data))


@router.post("/narrations")
async def send_narration(said: Said, station: Here) -> Decided:
    """What is being done or seen, such as "pick up kettle". A hint comes in the reply, and as an event."""
    await station.refuse_if_paused()
    decision = await station.decide(Observation(clean_text(said.text, "The narration")))
    return Decided(reason=decision.reason, hint=spoken(decision.hint, station.zone))


@router.post("/utterances")
async def send_utterance(said: Said, station: Here) -> Heard:
    """What the wearer was heard to say to egocue. An answer or a question comes back as a hint."""
    await station.refuse_if_paused()
    timeline = station.live.timeline
    decision = await station.at_desk(lambda desk: desk.step(Utterance(said.text), datetime.now(UTC), timeline.t()))
    station.live.hand_on(decision)
    await station.catch_up()
    understood = Understanding.of(decision.understood, station.zone) if decision.understood else None
    return Heard(understood=understood, hint=spoken(decision.hint, station.zone))


@router.post("/reports")
async def send_report(said: Said, station: Here) -> list[Intent]:
    """News from another program. It is not stored and makes no reminder. Gives the reminders that it made due."""
    due = await station.at_desk(lambda desk: desk.report(said.text))
    await station.catch_up()
    return [Intent.of(intent, station.zone) for intent in due]


@router.put("/attention", status_code=204)
async def set_attention(attention: Attention, station: Here) -> None:
    """While the wearer is busy, only replies get through, and reminders wait."""
    await station.decide(Busy(attention.busy))


@router.get(
    "/view",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": _BINARY}}, 204: {"description": "Nothing is in view"}},
)
async def view(station: Here) -> Response:
    """The newest frame."""
    if (picture := station.view) is None:
        return Response(status_code=204)
    return Response(
        await asyncio.to_thread(_jpeg, picture, station.settings.perception.rotate), media_type="image/jpeg"
    )


def _jpeg(picture: Picture, rotate: int) -> bytes:
    image = cv2.cvtColor(turned(picture(), rotate), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, _VIEW_QUALITY))[1].tobytes()
