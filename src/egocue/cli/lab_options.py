"""The options that the lab's commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from egocue.core.settings import Settings
    from egocue.lab.intervals import Estimate

Cases = Annotated[Path, typer.Argument(help="A case folder.")]
Mode = Annotated[
    Literal["stepwise", "streaming"],
    typer.Option(help="stepwise: the clock waits for each decision. streaming: it runs on while egocue thinks."),
]
Only = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this history, split or case. May be repeated.")
]
Sample = Annotated[int | None, typer.Option(min=1, metavar="N", help="Only so many cases, drawn by --seed.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same draw.")]
Jobs = Annotated[int | None, typer.Option(min=1, max=1024, metavar="N", help="Run so many cases at once.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Spread the cases over this Ray cluster.")]
Endpoint = Annotated[
    str | None, typer.Option(metavar="URL", help="An OpenAI-compatible server, for systems with a language model.")
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="The language model, at --endpoint or local.")]
Restart = Annotated[bool, typer.Option("--restart", help="Discard what an earlier run left in --out.")]
LabSettings = Annotated[Path | None, typer.Option(metavar="FILE", help="Use these settings, not the defaults.")]


def lab_settings(file: Path | None, endpoint: str | None, model: str | None) -> "Settings":
    from pydantic import ValidationError

    from egocue.core.errors import InputError
    from egocue.core.settings import Settings, first_fault

    values = (Settings.load(file) if file else Settings()).model_dump()
    values["endpoint"]["url"] = url = endpoint or values["endpoint"]["url"]
    if model:
        values["endpoint" if url else "models"]["model" if url else "language_model"] = model
    if url and not values["endpoint"]["model"]:
        raise InputError("Name the endpoint's model with --model.")
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise InputError(first_fault(error)) from None


def figure(estimate: "Estimate | None", unit: str = "%") -> str:
    return f"{estimate.value}{unit} [{estimate.interval[0]}, {estimate.interval[1]}]" if estimate else "-"
