from pathlib import Path
from typing import Annotated, Literal

import typer

from egocue.cli.common import Json
from egocue.cli.terminal import count, progress, show, show_record


def evaluate(
    cases: Annotated[Path, typer.Argument(help="A case folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where predictions.jsonl and report.json go.")],
    mode: Annotated[Literal["stepwise"], typer.Option(help="The clock waits for each decision.")] = "stepwise",
    as_json: Json = False,
    settings: Annotated[Path | None, typer.Option(metavar="FILE", help="Use these settings, not the defaults.")] = None,
) -> None:
    """Run a case folder. The wearer's own home is not touched."""
    from dataclasses import asdict

    from egocue.core.settings import Settings
    from egocue.datasets.cases import CaseFolder
    from egocue.lab import evaluation

    folder = CaseFolder(cases)
    hints, report = evaluation.evaluate(folder, out, Settings.load(settings) if settings else Settings(), progress)
    predictions = out / evaluation.PREDICTIONS_FILE
    if as_json:
        show_record({"predictions": str(predictions), "hints": hints, **(asdict(report) if report else {})})
        return
    show(f"{count(len(folder.cases), 'case')} gave {count(hints, 'hint')}, written to {predictions}")
    if report:
        if report.strict is not None:
            show(f"strict {report.strict}% of {count(report.speak_cases, 'case')} with a hint due")
        if report.quiet is not None:
            show(f"quiet  {report.quiet}% of {count(report.silent_cases, 'case')} with none due")
        show(", ".join(f"{name} {number}" for name, number in report.outcomes.items()))
