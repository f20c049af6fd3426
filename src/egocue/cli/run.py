import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from egocue.cli.common import Json, Microphone, Policy, SettingsFile, open_assistant, time_option
from egocue.cli.terminal import count, progress, tell_user

if TYPE_CHECKING:
    from egocue.runtime.watching import Watch

_SOURCES = (
    "A video or narration file, a camera's number, an rtsp:// or http:// URL, or - for a pipe. "
    "With none, only reminders are watched for."
)


def run(
    source: Annotated[str | None, typer.Argument(help=_SOURCES)] = None,
    start: Annotated[str | None, typer.Option(metavar="TIME", help="When the source began. Default: now.")] = None,
    duration: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="Stop after so long, even if the source ends sooner.")
    ] = None,
    realtime: Annotated[bool, typer.Option("--realtime", help="Keep a file's pace.")] = False,
    rotate: Annotated[
        Literal["0", "90", "180", "270"] | None, typer.Option(help="Degrees clockwise that make the picture upright.")
    ] = None,
    render: Annotated[
        Path | None, typer.Option(metavar="FILE.mp4", help="Write the video with cues and hints drawn on it.")
    ] = None,
    listen: Annotated[bool, typer.Option("--listen", help="Take requests from the source's audio track.")] = False,
    microphone: Microphone = False,
    speak: Annotated[bool, typer.Option("--speak", help="Say hints aloud.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Also say what was held back, and why.")] = False,
    policy: Policy = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Watch a file, a camera or a stream, and print each hint as it falls due."""
    # SIGINT too, which a shell turns off for what it runs in the background.
    before = {number: signal.signal(number, signal.default_int_handler) for number in (signal.SIGINT, signal.SIGTERM)}
    from egocue.cli.commentary import Commentary
    from egocue.runtime.watching import Audience, Plan, Watch

    try:
        with open_assistant(settings, {"rotate": int(rotate)} if rotate else {}, policy) as assistant:
            began = time_option(start, "--start", assistant.zone)
            plan = Plan(source, began, duration, realtime, render, listen, microphone, speak)
            told = Commentary(assistant.zone, as_json=as_json, explain=explain)
            watch = Watch(assistant, plan, Audience(told.hint, told.decision, told.status, progress))
            if source is None and duration is None:
                tell_user("Waiting for reminders to fall due. Ctrl-C stops.")
            has_finished = _until_stopped(watch)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    tell_user(f"{'Finished' if has_finished else 'Stopped'}, with {count(len(watch.hints), 'hint')}.")
    # To stop is how a live run ends, but it leaves a file unfinished.
    if not (has_finished or plan.is_live or source is None):
        raise typer.Exit(130)


def _until_stopped(watch: "Watch") -> bool:
    try:
        watch.run()
    except KeyboardInterrupt:
        return False
    return True
