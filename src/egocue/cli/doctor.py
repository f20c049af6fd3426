from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from egocue.cli.common import Json, SettingsFile, load_settings
from egocue.cli.terminal import count, progress, show, show_record

if TYPE_CHECKING:
    from egocue.runtime.doctor import Check


def doctor(
    download: Annotated[bool, typer.Option("--download", help="Fetch and export any missing model.")] = False,
    repair: Annotated[
        bool, typer.Option("--repair", help="First rebuild the store's indexes from its entries.")
    ] = False,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Check the settings, store, decoders and models."""
    from dataclasses import asdict

    from egocue.core.settings import default_home
    from egocue.runtime.doctor import examine

    def report(check: "Check", **more: object) -> bool:
        if as_json:
            show_record(asdict(check) | more)
        else:
            show(f"{'ok' if check.ok else 'FAIL':<5} {check.name:<14} {check.detail}")
        return check.ok

    healthy = True
    if repair:
        check, more = _repaired(default_home(), settings)
        healthy &= report(check, **more)
    for check in examine(default_home(), settings, download=download, progress=progress):
        healthy &= report(check)
    raise typer.Exit(0 if healthy else 1)


def _repaired(home: Path, settings: Path | None) -> tuple["Check", dict[str, object]]:
    from dataclasses import asdict

    from egocue.runtime.doctor import Check
    from egocue.runtime.repair import repair

    done = repair(home, load_settings(settings), progress)
    detail = f"Rebuilt for {count(done.entries, 'entry', 'entries')}: {', '.join(done.rebuilt)}."
    if done.losses:
        losses = "; ".join(
            f"{x.table} ({f'{x.lost:,}' if x.lost else 'perhaps some'} lost, {x.saved:,} saved)" for x in done.losses
        )
        detail += (
            f" Not all could be read: {losses}. The damaged original is kept in {done.original}, where `forget` does "
            "not reach it; delete it once you no longer need it."
        )
    else:
        detail += " Nothing was lost."
    more: dict[str, object] = {
        "rebuilt": done.rebuilt,
        "lost": [asdict(loss) for loss in done.losses],
        "original": done.original and str(done.original),
    }
    return Check("repair", not done.losses, detail), more
