from pathlib import Path
from typing import Annotated

import typer

from egocue.cli.common import Json
from egocue.cli.terminal import count, progress, show, show_record


def backup(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder outside the home.")],
    as_json: Json = False,
) -> None:
    """Make a copy of the home, even while it is in use. The copy is a working home."""
    from dataclasses import asdict

    from egocue.core.settings import default_home
    from egocue.store.backup import back_up

    made = back_up(default_home(), folder, progress)
    if as_json:
        show_record(asdict(made) | {"folder": str(made.folder)})
    else:
        entries = count(made.entries, "entry", "entries")
        show(f"Copied {entries} to {made.folder} ({made.bytes / 1e6:,.1f} MB). `forget` does not reach this copy.")
