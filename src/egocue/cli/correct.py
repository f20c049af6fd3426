from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile, open_assistant
from egocue.cli.terminal import show, show_record
from egocue.core.errors import InputError


def correct(
    entry_id: Annotated[str, typer.Argument(metavar="ID", help="An entry's id, from recall or why.")],
    text: Annotated[str | None, typer.Argument(help="Its new words. The old ones are erased.")] = None,
    triggers: Annotated[
        list[str] | None, typer.Option("--trigger", metavar="THING", help="What should bring it up; may be repeated.")
    ] = None,
    no_hint: Annotated[bool, typer.Option("--no-hint", help="Keep it, but never bring it up.")] = False,
    note: Annotated[str | None, typer.Option(metavar="ID", help="Which cue, where the entry has several.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Put right an entry's words, or what brings it up."""
    from dataclasses import asdict

    if (text is not None) + bool(triggers) + no_hint != 1:
        raise InputError("Give one of: the new words, --trigger THING, or --no-hint.")
    with open_assistant(settings) as assistant:
        if text is None:
            understood = assistant.correct_cue(entry_id, triggers or [], note=note)
        else:
            understood = assistant.correct(entry_id, text)
    if as_json:
        show_record(asdict(understood))
    else:
        show(understood.summary)
