from typing import Annotated, Literal

import typer

from egocue.cli.common import Json, SettingsFile, open_assistant, time_option
from egocue.cli.terminal import show, show_record

_REACTIONS = "useful, wrong (it did not fit the scene), not-now, or never."


def feedback(
    hint_id: Annotated[str, typer.Argument(metavar="ID", help="A hint's id, from run or log.")],
    reaction: Annotated[
        Literal["useful", "wrong", "not-now", "never"], typer.Argument(metavar="REACTION", help=_REACTIONS)
    ],
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When you said it. Default: now.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Say what you thought of a hint. It holds for that memory at once."""
    with open_assistant(settings) as assistant:
        effect = assistant.feedback(hint_id, reaction, time_option(at, "--at", assistant.zone))
    if as_json:
        show_record({"id": hint_id, "feedback": reaction, "effect": effect})
    else:
        show(effect)
