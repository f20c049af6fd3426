from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile, open_assistant, time_option
from egocue.cli.terminal import show, show_record


def ask(
    question: Annotated[str, typer.Argument(help="Such as 'where are my keys?' or 'did I lock the door?'.")],
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When it was asked. Default: now.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Get an answer from memory. Nothing is stored."""
    from egocue.runtime.exporting import as_record

    with open_assistant(settings) as assistant:
        answer = assistant.ask(question, time_option(at, "--at", assistant.zone))
    if as_json:
        show_record(as_record(answer, assistant.zone))
    else:
        show(f"{answer.text}  [{', '.join(answer.evidence)}]" if answer.evidence else answer.text)
