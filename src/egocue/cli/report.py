from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile, open_assistant, time_option
from egocue.cli.intents import show_intent
from egocue.cli.terminal import count, tell_user


def report(
    text: Annotated[str, typer.Argument(help="What has happened, such as: Washing machine: cycle finished.")],
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When it happened. Default: now.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Pass on news from another program, which may make reminders due."""
    with open_assistant(settings) as assistant:
        due = assistant.report(text, time_option(at, "--at", assistant.zone))
    for intent in due:
        show_intent(intent, assistant.zone, as_json)
    tell_user(f"{count(len(due), 'reminder')} fell due, for `egocue run` to deliver." if due else "Nothing fell due.")
