"""What the commands share."""

from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from egocue.cli.terminal import progress

if TYPE_CHECKING:
    from egocue.core.decisions import Hint
    from egocue.core.memories import Entry
    from egocue.core.settings import Settings
    from egocue.runtime.assistant import Assistant

Json = Annotated[bool, typer.Option("--json", help="Write JSON Lines.")]
SettingsFile = Annotated[
    Path | None, typer.Option("--settings", metavar="FILE", help="Use this file, not the home's settings.toml.")
]
Policy = Annotated[
    str | None,
    typer.Option("--policy", metavar="POLICY", help='A file from `egocue train`, or "rules" for the untrained gate.'),
]
Microphone = Annotated[bool, typer.Option("--microphone", help="Take requests from a microphone.")]
Program = Annotated[
    str | None,
    typer.Option("--program", metavar="FILE", help="A memory program, such as a node's from `egocue evolve`."),
]


def load_settings(settings_file: Path | None) -> "Settings":
    from egocue.core.settings import Settings, default_home

    return Settings.load(settings_file) if settings_file else Settings.of_home(default_home())


def open_assistant(
    settings_file: Path | None, perception: dict[str, object] | None = None, policy: str | None = None
) -> "Assistant":
    from egocue.runtime.assistant import Assistant

    settings = load_settings(settings_file).with_policy(policy)
    return Assistant(settings=settings.changed("perception", **perception or {}), progress=progress)


def time_option(value: str | None, option: str, zone: tzinfo) -> datetime | None:
    from egocue.core.times import parse_time

    return None if value is None else parse_time(value, zone, option)


def hint_record(hint: "Hint", zone: tzinfo) -> dict[str, object]:
    from egocue.runtime.exporting import as_record

    record = as_record(hint, zone)
    return {name: record[name] for name in ("id", "t", "time", "kind", "text", "evidence")}


def entry_line(entry: "Entry", zone: tzinfo, remark: str = "") -> str:
    return f"{clock(entry.time, zone)}  {' '.join(entry.text.split())}  [{entry.id}{remark}]"


def clock(time: datetime, zone: tzinfo) -> str:
    from egocue.core.times import local_iso

    return local_iso(time.replace(microsecond=0), zone)
