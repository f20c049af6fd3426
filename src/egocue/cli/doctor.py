from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile
from egocue.cli.terminal import show, show_record


def doctor(
    download: Annotated[bool, typer.Option("--download", help="Fetch and export any missing model.")] = False,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Check the settings, store, decoders and models."""
    from dataclasses import asdict

    from egocue.core.settings import default_home
    from egocue.runtime.doctor import examine

    healthy = True
    for check in examine(default_home(), settings, download=download):
        healthy &= check.ok
        if as_json:
            show_record(asdict(check))
        else:
            show(f"{'ok' if check.ok else 'FAIL':<5} {check.name:<14} {check.detail}")
    raise typer.Exit(0 if healthy else 1)
