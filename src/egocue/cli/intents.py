from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile, open_assistant
from egocue.cli.terminal import show, show_record, tell_user


def intents(
    everything: Annotated[bool, typer.Option("--all", help="Also those that are done or closed.")] = False,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """List the pending reminders."""
    from egocue.runtime.exporting import as_record

    with open_assistant(settings) as assistant:
        listed = [intent for intent in assistant.intents() if everything or intent.status == "pending"]
    for intent in listed:
        if as_json:
            show_record(as_record(intent, assistant.zone))
        else:
            trigger = f"on seeing: {' or '.join(intent.triggers)}" if intent.triggers else "no trigger"
            show(f"{intent.status:<8} {intent.goal} ({trigger})  [{', '.join(intent.evidence)}]")
    if not listed:
        tell_user("No reminders." if everything else "No pending reminders.")
