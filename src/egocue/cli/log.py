from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile, clock, hint_record, open_assistant
from egocue.cli.terminal import show, show_record, tell_user


def log(
    held: Annotated[bool, typer.Option("--held", help="List those that were held back instead, and why.")] = False,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """List past hints, oldest first."""
    from egocue.runtime.exporting import as_record

    with open_assistant(settings) as assistant:
        hints, holds, zone = [] if held else assistant.log(), assistant.held_back() if held else [], assistant.zone
    for hint in hints:
        reaction = hint.feedback and hint.feedback.reaction
        if as_json:
            show_record(hint_record(hint, zone) | {"status": hint.status, "feedback": reaction})
        else:
            undelivered = "" if hint.status == "delivered" else "; not delivered"
            reacted = f"; {reaction}" if reaction else ""
            show(f"{clock(hint.time, zone)}  {hint.text}  [{hint.id}{undelivered}{reacted}]")
    for hold in holds:
        if as_json:
            show_record(as_record(hold, zone))
        else:
            show(f"{clock(hold.time, zone)}  {' '.join(hold.text.split())}  [{hold.evidence[0]}]: {hold.reason}")
    if not (hints or holds):
        tell_user("Nothing has been held back." if held else "No hints yet.")
