from pathlib import Path
from typing import Annotated

import typer

from egocue.cli import lab_options as options
from egocue.cli.common import Json
from egocue.cli.lab_options import figure
from egocue.cli.terminal import progress, show, show_record, show_table, tell_user


def study(
    cases: options.Cases,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Each system's run goes into a folder here.")],
    mode: options.Mode = "stepwise",
    system: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="May be repeated. Default: all but properagent.")
    ] = None,
    skip: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Leave this system out.")] = None,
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
    """Run the baselines, oracle controls and ablations beside the default system."""
    from dataclasses import asdict

    from egocue.core.errors import InputError
    from egocue.datasets.cases import CaseFolder
    from egocue.lab.comparison import compare
    from egocue.lab.evaluation import Workers, evaluate
    from egocue.lab.player import Setup
    from egocue.lab.systems.catalogue import SYSTEMS, system_named
    from egocue.models.suite import Models

    for name in [*(system or ()), *(skip or ())]:
        system_named(name)
    wanted = [name for name in system or SYSTEMS if (system or name != "properagent") and name not in (skip or ())]
    folder, chosen = CaseFolder(cases, only or (), sample, seed), options.lab_settings(settings, endpoint, model)
    if not folder.labels():
        raise InputError(f"{cases / 'labels.jsonl'}: a study needs labels")
    models, workers = Models(chosen.models), Workers(jobs, ray)
    rows = [("system", "strict", "quiet", "unwanted an hour", "strict less default's", "")]
    for name in dict.fromkeys(["default", *wanted]):
        tell_user(f"Running {name}")
        setup = Setup(name, mode, chosen)
        run = evaluate(folder, out / name, setup, progress, workers=workers, restart=restart, models=models)
        assert run.report
        changes = {difference.measure: difference.change for difference in compare(out / "default", out / name)}
        if as_json:
            measures = {key: value for key, value in asdict(run.report).items() if key not in ("cases", "curve")}
            versus = {measure: asdict(change) for measure, change in changes.items()}
            show_record({"system": name, "input": run.input, "tokens": run.tokens, **measures, "change": versus})
        rates = (figure(run.report.strict), figure(run.report.quiet), figure(run.report.unwanted_per_hour, ""))
        rows.append(
            (name, *rates, figure(None if name == "default" else changes.get("strict"), ""), SYSTEMS[name].about)
        )
    if not as_json:
        show_table(rows)
        show(f"On {run.input}. Brackets hold 95% intervals. Each system's report is in its folder in {out}")
