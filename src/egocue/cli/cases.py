from pathlib import Path
from typing import Annotated, Literal

import typer

from egocue.cli.common import Json
from egocue.cli.lab_options import Seed
from egocue.cli.terminal import count, progress, show, show_record

app = typer.Typer(help="Make case folders for `eval`.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def build(
    data: Annotated[Path, typer.Argument(help="A folder of EPIC-KITCHENS-100 or Ego4D annotations.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The case folder to make.")],
    annotations: Annotated[
        Literal["epic-kitchens", "ego4d-narrations", "ego4d-goalstep"] | None,
        typer.Option(help="Which to use. Default: the first of these that is there."),
    ] = None,
    videos: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the downloader wrote. Default: DATA.")
    ] = None,
    video: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only this video. May be repeated.")] = None,
    narrations: Annotated[bool, typer.Option("--narrations", help="Use narrations, even if there are videos.")] = False,
    bank: Annotated[Path | None, typer.Option(metavar="PATH", help="Scenarios of your own: a file or folder.")] = None,
    wearers: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Each has a history and cases.")] = 4,
    scenarios: Annotated[int, typer.Option(min=1, metavar="N", help="The most for each wearer.")] = 30,
    entries: Annotated[int, typer.Option(min=0, max=1_000_000, metavar="N", help="In each history.")] = 19_500,
    quiet_hours: Annotated[
        float, typer.Option(min=0, max=24, metavar="H", help="Add a narrated case this long, with no trigger in it.")
    ] = 0,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Plant scenarios in a year of history, and cut cases for them from real recordings."""
    from dataclasses import asdict

    from egocue.datasets.building import Recipe, build_cases
    from egocue.datasets.loading import load_dataset
    from egocue.datasets.scenarios import BANK, read_bank

    offered = read_bank(bank or BANK)
    dataset = load_dataset(data, annotations, videos, video or (), progress)
    recipe = Recipe(seed, wearers, scenarios, entries, quiet_hours, pixels=not narrations)
    built = build_cases(dataset, offered, out, recipe, progress)
    if as_json:
        show_record({"dataset": dataset.name, "skipped": dataset.skipped, **asdict(built)})
        return
    made = f"{count(sum(built.kinds.values()), 'case')} on {'pixels' if built.pixels else 'narrations'}"
    show(f"Made {made} for {count(wearers, 'wearer')} from {dataset.name}, in {out}")
    for title, numbers in (("Kinds", built.kinds), ("Areas", built.areas)):
        show(f"{title}: {', '.join(f'{name} {number}' for name, number in numbers.items()) or 'none'}")
