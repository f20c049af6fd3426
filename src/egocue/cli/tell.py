from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile, open_assistant, time_option
from egocue.cli.terminal import show, show_record


def tell(
    text: Annotated[str, typer.Argument(help="A note, a request, a change of plan, or that something has ended.")],
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When it was said. Default: now.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Say something to egocue, and see what it understood."""
    from dataclasses import asdict

    with open_assistant(settings) as assistant:
        understood = assistant.tell(text, time_option(at, "--at", assistant.zone))
    if as_json:
        show_record(asdict(understood))
    else:
        show("\n".join(filter(None, [understood.summary, understood.question])))
