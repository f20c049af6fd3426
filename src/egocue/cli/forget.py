from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile, open_assistant
from egocue.cli.terminal import count, show, show_record
from egocue.core.errors import InputError


def forget(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Entry ids, from recall or export.")],
    yes: Annotated[bool, typer.Option("--yes", help="Confirm; it cannot be undone.")] = False,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Erase entries and all that was derived from them."""
    if not yes:
        raise InputError("Forgetting cannot be undone; add --yes to go ahead.")
    with open_assistant(settings) as assistant:
        assistant.forget(*ids)
    if as_json:
        show_record({"erased": len(set(ids))})
    else:
        show(f"Erased {count(len(set(ids)), 'entry', 'entries')}.")
