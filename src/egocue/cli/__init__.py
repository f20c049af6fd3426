"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys

import typer

from egocue.cli import (
    ask,
    backup,
    bench,
    cases,
    compare,
    controls,
    correct,
    demo,
    doctor,
    evaluate,
    evolve,
    export,
    feedback,
    forget,
    ingest,
    intents,
    log,
    mcp,
    models,
    procedures,
    recall,
    report,
    run,
    serve,
    study,
    tell,
    train,
    why,
)
from egocue.cli.terminal import progress, show_logs, tell_user
from egocue.core.errors import EgocueError

_FREE_TEXT = {"ignore_unknown_options": True}  # The text may start with a hyphen.

app = typer.Typer(
    help="Watches first-person video, remembers, and says one short thing at the moment it helps. "
    "The wearer's data lives in $EGOCUE_HOME.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.command()(ingest.ingest)
app.command(context_settings=_FREE_TEXT)(tell.tell)
app.command(context_settings=_FREE_TEXT)(ask.ask)
app.command()(run.run)
app.command(context_settings=_FREE_TEXT)(recall.recall)
app.add_typer(intents.app, name="intents")
app.command(context_settings=_FREE_TEXT)(report.report)
app.add_typer(procedures.app, name="procedures")
app.command()(log.log)
app.command()(why.why)
app.command()(feedback.feedback)
app.command()(export.export)
app.command(context_settings=_FREE_TEXT)(correct.correct)
app.command()(forget.forget)
app.command()(controls.pause)
app.command()(controls.resume)
app.command()(controls.controls)
app.command()(serve.serve)
app.command()(mcp.mcp)
app.command()(backup.backup)
app.command()(doctor.doctor)
app.add_typer(models.app, name="models")
app.add_typer(cases.app, name="cases")
app.command("eval")(evaluate.evaluate)
app.command()(study.study)
app.command()(compare.compare)
app.add_typer(train.app, name="train")
app.add_typer(evolve.app, name="evolve")
app.command()(bench.bench)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    # After each product, NumPy's threads would spin on the cores that the next model needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Loading torch and transformers makes a million objects, and scanning them again and again takes seconds.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    show_logs()
    atexit.register(progress.clear)
    try:
        app(prog_name="egocue")
    except EgocueError as error:
        tell_user(f"Error: {error}")
        sys.exit(1)
    except ModuleNotFoundError as error:
        tell_user(f"Error: this needs the package {error.name}, which is not installed. An edge install leaves it out.")
        sys.exit(1)
    except OSError as error:
        tell_user(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        sys.exit(1)
