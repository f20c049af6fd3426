from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from egocue.cli import runs
from egocue.cli.common import Json, SettingsFile, clock, open_assistant
from egocue.cli.terminal import count, show, show_record, show_table, tell_user
from egocue.core.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Sequence
    from datetime import tzinfo

    from egocue.core.procedures import Procedure, Version

app = typer.Typer(help="Add, learn and follow how tasks are done.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(metavar="NAME", help="A procedure's name, or a part of it.")]


@app.command()
def add(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="JSON, YAML, or a recipe with numbered steps.")
    ],
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="A step's id or a warning's text that is meant to go. May be repeated."),
    ] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Store a procedure, or a new version of one."""
    with open_assistant(settings) as assistant:
        known = assistant.procedures.all()
        versions = assistant.procedures.add(*files, drop=drop or ())
    _show_proposed(versions, known, assistant.zone, as_json)


@app.command()
def learn(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The task.")],
    files: Annotated[list[Path] | None, typer.Argument(metavar="RUN...", help="A narration file for each run.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Build a procedure, or its next version, from these runs and those in the journal."""
    if Path(name).suffix and Path(name).is_file():
        raise InputError(f"Give the task's name first, and then the files: egocue procedures learn NAME {name} ...")
    with open_assistant(settings) as assistant:
        known = assistant.procedures.all()
        version = assistant.procedures.learn(name, *files or ())
    _show_proposed([version], known, assistant.zone, as_json)


@app.command("list")
def list_all(
    situation: Annotated[str | None, typer.Argument(metavar="SITUATION", help="List only those that fit it.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """List the procedures, or find those for a situation."""
    with open_assistant(settings) as assistant:
        found = assistant.procedures.find(situation) if situation else [(v, "") for v in assistant.procedures.all()]
    if not found:
        tell_user("No procedure fits that." if situation else "No procedures yet; see `egocue procedures add --help`.")
    elif as_json:
        for version, exclusion in found:
            show_record(_record(version, assistant.zone) | {"excluded_by": exclusion or None})
    else:
        show_table(
            [
                (
                    v.procedure.name,
                    f"version {v.number}",
                    count(len(v.procedure.steps), "step"),
                    f"does not apply: {why}" if why else v.procedure.when,
                )
                for v, why in found
            ]
        )


@app.command("show")
def show_one(
    name: Name,
    version: Annotated[int | None, typer.Option(metavar="N", help="Default: the current one.")] = None,
    picture: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it, as .svg or .png.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Show a procedure. With --json, `add` takes it back."""
    with open_assistant(settings) as assistant:
        versions = assistant.procedures.history(name)
    if not (fitting := [v for v in versions if v.number == version or (version is None and v.accepted)]):
        raise InputError(f"{versions[0].procedure.name} has no such version; `egocue procedures history` lists them.")
    if picture:
        from egocue.runtime.diagram import draw

        draw(fitting[-1].procedure, picture)
        tell_user(f"Wrote {picture}")
    if as_json:
        show_record(_record(fitting[-1], assistant.zone))
    elif not picture:
        show(f"{fitting[-1].procedure.name}, version {fitting[-1].number}  [{fitting[-1].entry}]")
        _show_procedure(fitting[-1].procedure)


@app.command()
def history(name: Name, as_json: Json = False, settings: SettingsFile = None) -> None:
    """List a procedure's versions, with the reasons for accepting or refusing each."""
    with open_assistant(settings) as assistant:
        versions = assistant.procedures.history(name)
    current = next((version for version in reversed(versions) if version.accepted), None)
    for version in versions:
        if as_json:
            show_record(_record(version, assistant.zone) | {"current": version is current})
            continue
        state = "current" if version is current else "accepted" if version.accepted else "refused"
        show(
            f"Version {version.number}  {clock(version.time, assistant.zone)}  {version.origin} {version.note}".rstrip()
            + f"  ({state})"
        )
        _show_checks(version)


@app.command()
def rollback(
    name: Name,
    to: Annotated[int | None, typer.Option(metavar="N", help="Default: the version before.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Go back to an earlier version. The later ones stay in the history."""
    with open_assistant(settings) as assistant:
        version = assistant.procedures.rollback(name, to)
    if as_json:
        show_record(_record(version, assistant.zone))
    else:
        show(f"{version.procedure.name} is {version.note}, as version {version.number}.")


@app.command()
def remove(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm; it cannot be undone.")] = False,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Erase a procedure with its versions, journal and hints."""
    with open_assistant(settings) as assistant:
        whole = assistant.procedures.history(name)[-1].procedure.name
        if not yes:
            raise InputError(f"Removing {whole} cannot be undone; add --yes to go ahead.")
        assistant.procedures.remove(name)
    if as_json:
        show_record({"removed": whole})
    else:
        show(f"Erased {whole}.")


app.command()(runs.status)
app.command()(runs.record)
app.command()(runs.journal)


def _show_proposed(versions: "Sequence[Version]", known: "Sequence[Version]", zone: "tzinfo", as_json: bool) -> None:
    for version in versions:
        name = version.procedure.name
        if as_json:
            show_record(_record(version, zone))
        elif version in known:
            show(f"{name} is unchanged, at version {version.number}.")
        elif version.accepted:
            show(f"Stored {name}, version {version.number}, with {count(len(version.procedure.steps), 'step')}.")
            if len(versions) == 1:
                _show_procedure(version.procedure)
    faults = [
        f"Version {v.number} of {v.procedure.name} fails the {c.name} check: {c.reason}."
        for v in versions
        for c in v.checks
        if not c.passed
    ]
    if faults:
        raise InputError("\n".join([*faults, "It is kept in the history, and is not followed."]))


def _show_procedure(procedure: "Procedure") -> None:
    def needs(step: str, keys: "Sequence[str]", firm: bool) -> str:
        evidence = [(key, procedure.supports.get((key, step))) for key in keys if procedure.is_firm(key, step) == firm]
        return ", ".join(f"{key} ({seen.runs} of {seen.of} runs)" if seen else key for key, seen in evidence)

    rows = [("When", procedure.when), *(("Unless", words) for words in procedure.unless)]
    for step in procedure.in_order:
        details = {
            "needs": needs(step.id, step.needs, True),
            "usually after": needs(step.id, step.needs, False),
            "by": step.actor,
            "proof:": step.proof,
        }
        notes = [
            *(["optional"] if step.optional else []),
            *(f"{name} {text}" for name, text in details.items() if text),
        ]
        rows.append((step.id, step.text + (f"  [{'; '.join(notes)}]" if notes else "")))
    for warning in procedure.warnings:
        scope = [f"{name} {text}" for name, text in (("at", warning.step), ("when", warning.when)) if text]
        rows.append(("Warning", warning.text + (f"  [{'; '.join(scope)}]" if scope else "")))
    show_table([(f"  {name}", text) for name, text in rows if text])


def _show_checks(version: "Version") -> None:
    if version.origin != "rollback" and version.checks:
        show_table([(f"  {c.name}", "passed" if c.passed else "FAILED", c.reason) for c in version.checks])


def _record(version: "Version", zone: "tzinfo") -> dict[str, object]:
    from egocue.runtime.exporting import as_record

    record = as_record(version, zone)
    procedure: dict[str, object] = record.pop("procedure")
    return procedure | {"version": record.pop("number"), "accepted": version.accepted} | record
