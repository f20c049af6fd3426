from typing import TYPE_CHECKING, Annotated

import typer

from egocue.cli.common import Json, SettingsFile, clock, open_assistant, time_option
from egocue.cli.terminal import show, show_record, tell_user
from egocue.core.errors import InputError

if TYPE_CHECKING:
    from datetime import tzinfo

    from egocue.core.intents import Intent

app = typer.Typer(rich_markup_mode=None)

Id = Annotated[str, typer.Argument(metavar="ID", help="An intent's id, from `egocue intents`.")]
At = Annotated[str | None, typer.Option(metavar="TIME", help="When the change is made. Default: now.")]


@app.callback(invoke_without_command=True)
def intents(
    command: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Also those that are done or closed.")] = False,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """List the pending reminders; show, edit or cancel one."""
    if command.invoked_subcommand:
        if everything or as_json or settings:
            raise InputError(f"Put the options after `{command.invoked_subcommand}`.")
        return
    with open_assistant(settings) as assistant:
        listed = [intent for intent in assistant.intents() if everything or intent.status == "pending"]
    for intent in listed:
        show_intent(intent, assistant.zone, as_json)
    if not listed:
        tell_user("No reminders." if everything else "No pending reminders.")


@app.command("show")
def show_one(intent_id: Id, as_json: Json = False, settings: SettingsFile = None) -> None:
    """Show a reminder, the words that it came from, and its deliveries."""
    from egocue.runtime.exporting import as_record

    with open_assistant(settings) as assistant:
        state, zone = assistant.memory.book.named(intent_id), assistant.zone
        intent = next(intent for intent in assistant.intents() if intent.id == intent_id)
        entries = assistant.browse.entries(intent.evidence)
        hints = [hint for hint in assistant.log() if hint.memory == state.request.id]
    if as_json:
        cited = {"entries": [as_record(entry, zone) for entry in entries], "hints": [hint.id for hint in hints]}
        show_record(as_record(intent, zone) | cited)
        return
    rows = [
        ("Goal", intent.goal),
        ("Status", f"{intent.status} ({intent.outcome})" if intent.outcome else intent.status),
        ("When", intent.condition or "not set"),
        *([("Due", clock(intent.due, zone))] if intent.due else []),
        *(("Evidence", f"[{entry.id}] {clock(entry.time, zone)}  {entry.text}") for entry in entries),
        *(("Hint", f"[{hint.id}] {clock(hint.time, zone)}  {hint.text} ({hint.status})") for hint in hints),
    ]
    show("\n".join(f"{name:<9} {value}" for name, value in rows))


@app.command()
def edit(
    intent_id: Id,
    when: Annotated[
        str | None, typer.Option(metavar="WORDS", help='Such as "Friday at 9am" or "when I get in".')
    ] = None,
    goal: Annotated[str | None, typer.Option(metavar="WORDS", help="What to be reminded of.")] = None,
    at: At = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Give a reminder a new time or event, or a new goal."""
    with open_assistant(settings) as assistant:
        intent = assistant.edit_intent(intent_id, when=when, goal=goal, at=time_option(at, "--at", assistant.zone))
    show_intent(intent, assistant.zone, as_json)


@app.command()
def cancel(intent_id: Id, at: At = None, as_json: Json = False, settings: SettingsFile = None) -> None:
    """Close a reminder. The words that it came from stay."""
    with open_assistant(settings) as assistant:
        intent = assistant.cancel_intent(intent_id, time_option(at, "--at", assistant.zone))
    show_intent(intent, assistant.zone, as_json)


def show_intent(intent: "Intent", zone: "tzinfo", as_json: bool) -> None:
    from egocue.runtime.exporting import as_record

    if as_json:
        show_record(as_record(intent, zone))
    else:
        when = intent.condition or "no time or event set"
        show(f"{intent.id}  {intent.status:<8} {intent.goal} ({when})  [{', '.join(intent.evidence)}]")
