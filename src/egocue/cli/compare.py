from pathlib import Path
from typing import Annotated

import typer

from egocue.cli.common import Json
from egocue.cli.lab_options import figure
from egocue.cli.terminal import show, show_record, show_table


def compare(
    a: Annotated[Path, typer.Argument(help="The --out folder of one run.")],
    b: Annotated[Path, typer.Argument(help="That of another, on the same cases.")],
    as_json: Json = False,
) -> None:
    """Compare two runs case by case, with paired intervals."""
    from dataclasses import asdict

    from egocue.lab import comparison

    differences = comparison.compare(a, b)
    if as_json:
        for difference in differences:
            show_record(asdict(difference))
        return
    rows = [
        (d.measure, str(d.change.cases), f"{d.a}%", f"{d.b}%", figure(d.change, ""), str(d.won), str(d.lost))
        for d in differences
    ]
    show_table([("", "cases", "A", "B", "B less A", "B won", "B lost"), *rows])
    show("Brackets hold 95% intervals over the cases that both ran. One that spans 0 shows no clear difference.")
