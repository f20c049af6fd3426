from typing import Annotated, Literal

import typer

from egocue.cli.common import Json, SettingsFile, open_assistant
from egocue.cli.terminal import show, show_record, show_table


def pause(as_json: Json = False, settings: SettingsFile = None) -> None:
    """Stop all capture, in every program on this home, until `resume`."""
    _change({"paused": True}, "Capture is paused, until `egocue resume`.", as_json, settings)


def resume(as_json: Json = False, settings: SettingsFile = None) -> None:
    """End a pause."""
    _change({"paused": False}, "Capture is resumed.", as_json, settings)


def controls(
    quiet_hours: Annotated[
        str | None, typer.Option(metavar="22:00-07:00|off", help="When to give only answers and reminders.")
    ] = None,
    talkativeness: Annotated[Literal["low", "normal", "high"] | None, typer.Option(help="How much to say.")] = None,
    only_when_asked: Annotated[
        bool | None, typer.Option("--only-when-asked/--also-unasked", help="Give only answers and reminders.")
    ] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Show or change when egocue may speak."""
    given: dict[str, object] = {
        "quiet_hours": "" if quiet_hours == "off" else quiet_hours,
        "talkativeness": talkativeness,
        "only_when_asked": only_when_asked,
    }
    _change({name: value for name, value in given.items() if value is not None}, None, as_json, settings)


def _change(changes: dict[str, object], reply: str | None, as_json: bool, settings: SettingsFile) -> None:
    with open_assistant(settings) as assistant:
        now = assistant.control(**changes) if changes else assistant.controls
    if as_json:
        show_record(now.model_dump())
    elif reply:
        show(reply)
    else:
        show_table(
            [
                ("Capture", "paused" if now.paused else "allowed"),
                ("Quiet hours", now.quiet_hours or "off"),
                ("Talkativeness", now.talkativeness),
                ("Only when asked", "on" if now.only_when_asked else "off"),
            ]
        )
