"""The commands of `egocue procedures` that concern runs."""

from typing import TYPE_CHECKING, Annotated

import typer

from egocue.cli.common import Json, SettingsFile, clock, open_assistant, time_option
from egocue.cli.terminal import show, show_record, show_table, tell_user

if TYPE_CHECKING:
    from datetime import tzinfo

    from egocue.core.journal import Divergence, Line

_OUTCOMES = {"shown": "done", "claimed": "said to be done", "glimpsed": "perhaps done", "stray": "no step"}


def status(
    everything: Annotated[bool, typer.Option("--all", help="Also the runs that are over.")] = False,
    actor: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the corrections that affect this actor.")
    ] = None,
    context: Annotated[bool, typer.Option("--context", help="Print what a model is shown of each run.")] = False,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Default: the time of the journal's last line.")
    ] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Where was I? Show each run in progress: what is done, what comes next, and what has to be put right."""
    from egocue.runtime.exporting import as_record

    with open_assistant(settings) as assistant:
        zone = assistant.zone
        found = assistant.procedures.status(time_option(at, "--at", zone), everything=everything, actor=actor)
    for run in found:
        if as_json:
            show_record(as_record(run, zone))
        elif context:
            show(run.context)
        else:
            show(f"{run.summary}  [{run.state}; last at {clock(run.time, zone)}]")
            show_table(
                [(f"  {step.state}", step.text, "" if step.actor == "wearer" else step.actor) for step in run.steps]
            )
            for divergence in run.corrections:
                _show_divergence(divergence)
    if not found:
        tell_user("No runs yet." if everything else "No procedure is in progress.")


def record(
    action: Annotated[str, typer.Argument(metavar="ACTION", help="What was done, in any words, or a step's id.")] = "",
    actor: Annotated[str, typer.Option(metavar="NAME", help="Who did it. Default: the wearer.")] = "",
    task: Annotated[str, typer.Option(metavar="NAME", help="Default: the procedure in progress.")] = "",
    observation: Annotated[str, typer.Option(metavar="TEXT", help="What was seen or measured: the evidence.")] = "",
    result: Annotated[str, typer.Option(metavar="TEXT", help="Any words; or begun, failed, stopped, misapplied.")] = "",
    error: Annotated[str, typer.Option(metavar="TEXT", help="What went wrong.")] = "",
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Default: now.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Write in the journal, and see any divergence that is found."""
    from egocue.core.journal import JournalRecord
    from egocue.runtime.exporting import as_record

    with open_assistant(settings) as assistant:
        written, zone = JournalRecord(action, actor, task, observation, result, error), assistant.zone
        line, found = assistant.procedures.record(written, when := time_option(at, "--at", zone))
        runs = assistant.procedures.status(when or line.time, actor=line.actor)
    waiting = [each for run in runs if run.run == line.run for each in run.corrections if each not in found]
    if as_json:
        listed = {"divergences": found, "corrections": waiting}
        show_record(
            _record(line, zone) | {name: [as_record(each, zone) for each in items] for name, items in listed.items()}
        )
        return
    show(f"{line.record.task}: {_outcome(line)}.  [{line.entry}]")
    for divergence in (*found, *waiting):
        _show_divergence(divergence)


def journal(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Default: every task.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """List what was seen and written, in the order of writing."""
    with open_assistant(settings) as assistant:
        lines = assistant.procedures.journal(name)
    for line in lines:
        if as_json:
            show_record(_record(line, assistant.zone))
        else:
            words = "seen in the frames" if line.via == "frames" else line.record.text
            show(f"{clock(line.time, assistant.zone)}  {line.record.task}  {words}  [{_outcome(line)}]")
    if not lines:
        tell_user("The journal is empty.")


def _outcome(line: "Line") -> str:
    return f"{f'step {line.step}, ' if line.step else ''}{_OUTCOMES.get(line.outcome, line.outcome)}"


def _show_divergence(found: "Divergence") -> None:
    show(f"  Divergence of {found.kind}, for {', '.join(found.actors)}: {found.problem} {found.correction}")


def _record(line: "Line", zone: "tzinfo") -> dict[str, object]:
    from egocue.runtime.exporting import as_record

    record = as_record(line, zone)
    written: dict[str, object] = record["record"]
    return written | {name: record[name] for name in ("id", "run", "time", "step", "outcome", "via", "entry")}
