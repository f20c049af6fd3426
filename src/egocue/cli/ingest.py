from pathlib import Path
from typing import Annotated, Literal

import typer

from egocue.cli.common import Json, SettingsFile, open_assistant
from egocue.cli.terminal import count, show, show_record


def ingest(
    files: Annotated[list[Path], typer.Argument(help="JSON Lines, CSV, diaries or an export; gzipped or not.")],
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="How to read 03/06/2026 where the file does not settle it.")
    ] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Store a history: all of it, or nothing."""
    from dataclasses import asdict

    with open_assistant(settings) as assistant:
        result = assistant.ingest(*files, date_order=date_order)
    if as_json:
        show_record(asdict(result))
        return
    found = f", with {count(result.cues, 'cue')} and {count(result.requests, 'request')}" if result.added else ""
    known = f" Already stored: {result.known:,}." if result.known else ""
    show(f"Stored {count(result.added, 'new entry', 'new entries')}{found}.{known}")
