from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from egocue.cli import lab_options as options
from egocue.cli.common import Json, Policy, Program
from egocue.cli.lab_options import figure
from egocue.cli.terminal import count, progress, show, show_record, show_table

if TYPE_CHECKING:
    from egocue.lab.scoring import Report

_SYSTEMS = (
    "default, silent, nearest, nearest-llm, properagent, given-memory, given-moment, no-graph, no-filter, no-log, "
    "no-evidence-links, no-closing"
)


def evaluate(
    cases: options.Cases,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the predictions and the report go.")],
    mode: options.Mode = "stepwise",
    system: Annotated[str, typer.Option(metavar="NAME", help=f"One of: {_SYSTEMS}.")] = "default",
    policy: Policy = None,
    program: Program = None,
    only: options.Only = None,
    sample: options.Sample = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    ray: options.Ray = None,
    endpoint: options.Endpoint = None,
    model: options.Model = None,
    restart: options.Restart = False,
    as_json: Json = False,
    settings: options.LabSettings = None,
) -> None:
    """Run a case folder. An interrupted run resumes, and the wearer's own home is not touched."""
    from dataclasses import asdict

    from egocue.datasets.cases import CaseFolder
    from egocue.lab import evaluation, run_folder
    from egocue.lab.player import Setup

    folder = CaseFolder(cases, only or (), sample, seed)
    setup = Setup(
        system, mode, options.lab_settings(settings, endpoint, model).with_policy(policy).with_program(program)
    )
    run = evaluation.evaluate(folder, out, setup, progress, workers=evaluation.Workers(jobs, ray), restart=restart)
    predictions = out / run_folder.PREDICTIONS
    if as_json:
        summary = {"predictions": str(predictions), "hints": run.hints, "input": run.input, "tokens": run.tokens}
        show_record(summary | (asdict(run.report) if run.report else {}))
        return
    show(f"{count(len(folder.cases), 'case')} on {run.input} gave {count(run.hints, 'hint')}, in {predictions}")
    if run.tokens["calls"]:
        show("The language models took {calls:,} calls, {prompt:,} tokens in, {completion:,} out.".format(**run.tokens))
    if run.report:
        _show_report(run.report)
        show(f"Brackets hold 95% intervals. The failed cases are in {out / run_folder.PAGE}")


def _show_report(report: "Report") -> None:
    rates = {"strict": report.strict, "quiet": report.quiet} | {f"  {k}": v for k, v in report.by_kind.items()}
    rows = [(name, figure(rate), count(rate.cases, "case")) for name, rate in rates.items() if rate]
    rows += [("unwanted", figure(report.unwanted_per_hour, ""), "hints an hour")]
    rows += [("evidence recall", figure(report.evidence_recall), "")] if report.evidence_recall else []
    rows += [("time to decide", "{median} ms".format(**report.latency_ms), "median")] if report.latency_ms else []
    show_table(rows)
    show(", ".join(f"{name.replace('_', ' ')} {number}" for name, number in report.outcomes.items()))
