from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile, clock, hint_record, open_assistant
from egocue.cli.terminal import show, show_record


def why(
    hint_id: Annotated[str, typer.Argument(metavar="ID", help="A hint's id, from run or log.")],
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Show the path from scene to evidence to decision."""
    from egocue.runtime.exporting import as_record

    with open_assistant(settings) as assistant:
        hint, zone = assistant.browse.hint(hint_id), assistant.zone
        entries = assistant.browse.entries(hint.evidence)
    reaction = hint.feedback and hint.feedback.reaction
    if as_json:
        cited = [as_record(entry, zone) for entry in entries]
        outcome = {"status": hint.status, "feedback": reaction}
        show_record(hint_record(hint, zone) | outcome | {"trace": hint.trace, "entries": cited})
        return
    show(f"{clock(hint.time, zone)}  {hint.text}")
    evidence = [f"Evidence: [{entry.id}] {clock(entry.time, zone)}  {entry.text}" for entry in entries]
    ending = [f"Outcome: {hint.status}", *([f"Feedback: {reaction}"] if reaction else [])]
    for line in (*hint.trace[:1], *evidence, *hint.trace[1:], *ending):
        stage, _, detail = line.partition(": ")
        show(f"  {stage:<9} {detail}")
