from pathlib import Path
from typing import Annotated

import typer

from egocue.cli.common import Json
from egocue.cli.lab_options import LabSettings
from egocue.cli.terminal import progress, show, show_record, tell_user

_GROUPS = "ingest, steps, throughput, latency, still, encoder; and, only if named, decade and day"


def bench(
    footage: Annotated[
        list[Path] | None, typer.Argument(help="Videos to make the test video from. Default: panned photographs.")
    ] = None,
    history: Annotated[Path | None, typer.Option(metavar="FILE", help="A year. Default: a made-up one.")] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="GROUP", help=f"Repeatable: {_GROUPS}.")] = None,
    seconds: Annotated[float, typer.Option(min=2, max=3600, help="The length of the test video.")] = 120,
    hours: Annotated[float, typer.Option(min=0.01, max=168, help="The length of the day's video.")] = 8,
    moving: Annotated[float, typer.Option(min=0.05, max=1, help="The share of the day that is not still.")] = 0.2,
    work: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep videos and stores here, to use again.")] = None,
    as_json: Json = False,
    settings: LabSettings = None,
) -> None:
    """Measure speed and memory, beside the plain pipeline and decoding alone. The wearer's home is not touched."""
    import math
    import tempfile

    from egocue.core.settings import Settings
    from egocue.lab.bench.materials import Materials
    from egocue.lab.bench.suites import measures

    chosen = Settings.load(settings) if settings else Settings()
    with tempfile.TemporaryDirectory() as scratch:
        materials = Materials(work or Path(scratch), footage or [], history, seconds, hours, moving, chosen, progress)
        tell_user("Measuring; keep the machine idle. The usual groups take about 15 minutes on two cores.")
        if not footage:
            tell_user("No footage was given, so the video is made from photographs.")
        for measure in measures(materials, only or []):
            value = round(measure.value, 4) if math.isfinite(measure.value) else None
            if as_json:
                show_record({"name": measure.name, "value": value, "unit": measure.unit})
            else:
                figure = "never" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
                show(f"{measure.name:<26}{figure:>8} {measure.unit}".rstrip())
