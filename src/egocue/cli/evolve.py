from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from egocue.cli import lab_options as options
from egocue.cli import versions
from egocue.cli.common import Json
from egocue.cli.terminal import progress, show, show_record
from egocue.core.errors import InputError

if TYPE_CHECKING:
    from egocue.core.settings import Settings
    from egocue.lab.evolve.draft import Evolver
    from egocue.lab.evolve.tree import Node

COMMAND_SECONDS = 1800


class _GrowsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_task = args and args[0] not in (*self.commands, "--help")
        return super().parse_args(ctx, ["grow", *args] if is_task else args)


app = typer.Typer(
    cls=_GrowsByDefault,
    help="Evolve the memory program. `egocue evolve TASK --out DIR` is short for `egocue evolve grow TASK --out DIR`.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def grow(
    task: Annotated[Path, typer.Argument(help="LoCoMo's file or folder, or a labelled case folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the tree goes.")],
    rounds: Annotated[int, typer.Option(min=0, max=500, metavar="N", help="The most versions after the root.")] = 15,
    minutes: Annotated[int, typer.Option(min=0, metavar="N", help="The most time for them all.")] = 60,
    query_ms: Annotated[int, typer.Option(min=1, max=10**6, metavar="N", help="A slower version fails.")] = 300,
    endpoint: Annotated[str | None, typer.Option(metavar="URL", help="Have a model there write the code.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model at --endpoint.")] = None,
    prompt_chars: Annotated[int | None, typer.Option(min=1, metavar="N", help="The most to send it at once.")] = None,
    command: Annotated[str | None, typer.Option(metavar="LINE", help="Have this command edit each version.")] = None,
    constants_only: Annotated[bool, typer.Option("--constants-only", help="Change no stage.")] = False,
    chain: Annotated[bool, typer.Option("--chain", help="Always go on from the last version.")] = False,
    root: Annotated[Path | None, typer.Option(metavar="FILE", help="Start from this, not the shipped program.")] = None,
    only: options.Only = None,
    seed: options.Seed = 0,
    restart: options.Restart = False,
    as_json: Json = False,
    settings: options.LabSettings = None,
) -> None:
    """Grow a tree of versions. An interrupted run resumes, and nothing is promoted."""
    from egocue.core.text_files import read_text
    from egocue.lab.evolve.growing import Request, evolve

    if sum(map(bool, (endpoint, command is not None, constants_only))) > 1 or (model and not endpoint):
        raise InputError("Give one of --endpoint with --model, --command and --constants-only, or none.")
    chosen = options.lab_settings(settings, endpoint, model)
    source = read_text(root) if root else None
    budget = rounds, minutes, query_ms
    request = Request(task, out, chosen, tuple(only or ()), source, *budget, chain, seed, restart)
    evolver = _evolver(chosen if endpoint else None, prompt_chars, command, constants_only, [task, out])

    def on_node(node: "Node") -> None:
        if as_json:
            show_record(versions.as_record(node))
        else:
            show(versions.round_line(node))

    tree = evolve(request, evolver, progress, on_node)
    if as_json:
        marks = {"root": tree.test_marks(tree.nodes[0]), "best": tree.test_marks(tree.best)}
        show_record({"best": tree.best.number, "test": {k: v and v.model_dump() for k, v in marks.items()}})
        return
    versions.show_test(tree, tree.best)
    if tree.best.parent is None:
        show("No version beat the root on the selection side.")
    else:
        show(f"See it with `egocue evolve diff {out}`, and use it with `egocue evolve promote {out}`.")


def _evolver(
    served: "Settings | None", prompt_chars: int | None, command: str | None, constants_only: bool, hidden: list[Path]
) -> "Evolver":
    from egocue.core.settings import default_home
    from egocue.lab.evolve.command_evolver import CommandEvolver
    from egocue.lab.evolve.model_evolver import ModelEvolver
    from egocue.lab.evolve.transforming import TransformingEvolver
    from egocue.models.cache import cache_folder
    from egocue.models.endpoint import EndpointChat

    if served:
        return ModelEvolver(EndpointChat(served.endpoint), served.endpoint.model, prompt_chars)
    if command is not None:
        cached = cache_folder() / "histories", cache_folder() / "tapes"  # Tapes quote the notes of histories.
        return CommandEvolver(command, [*hidden, default_home(), *cached], COMMAND_SECONDS)
    return TransformingEvolver(constants_only=constants_only)


for managing in (versions.tree, versions.diff, versions.promote, versions.rollback):
    app.command()(managing)
