"""The commands of `egocue evolve` that manage what it grew."""

import difflib
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from egocue.cli.common import Json, SettingsFile, load_settings
from egocue.cli.terminal import progress, show, show_record, show_table, tell_user
from egocue.core.errors import InputError

if TYPE_CHECKING:
    from egocue.lab.evolve.outcomes import Marks
    from egocue.lab.evolve.tree import Node, Tree

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of `egocue evolve`.")]
Name = Annotated[str, typer.Argument(metavar="[NODE]", help='A number, "root" or "best".')]


def tree(folder: Folder, as_json: Json = False) -> None:
    """Show every version, below its parent."""
    grown = _grown(folder)
    if as_json:
        for node in grown.nodes:
            test = grown.test_marks(node)
            show_record(as_record(node) | {"best": node == grown.best, "test": test and test.model_dump()})
        return

    def rows(node: "Node", lead: str, indent: str) -> Iterator[list[str]]:
        scores = map(_percent, (node.train, node.select, grown.test_marks(node)))
        parent = "-" if node.parent is None else str(node.parent)
        speed = "-" if node.cost.query_ms is None else f"{node.cost.query_ms:.0f} ms"
        yield [f"{lead}{node.number}{' *' if node == grown.best else ''}", parent, *scores, speed, _what(node)]
        children = [child for child in grown.nodes if child.parent == node.number]
        for child in children:
            # The last child stays in line, or a long chain would run off the screen.
            yield from rows(child, *((indent, indent) if child == children[-1] else (f"{indent}├ ", f"{indent}│ ")))

    show_table([["node", "from", "train", "select", "test", "query", "change"], *rows(grown.nodes[0], "", "")])
    show(f"In percent, {grown.plan.measure}. * is the best on the selection side.")


def diff(
    folder: Folder,
    node: Name = "best",
    against: Annotated[str, typer.Option(metavar="NODE", help='Another node, or "parent".')] = "root",
    as_json: Json = False,
) -> None:
    """Show how a version's code differs from the root's."""
    grown = _grown(folder)
    after = grown.named(node)
    before = grown.nodes[after.parent or 0] if against == "parent" else grown.named(against)
    text = _diff(grown.source(before), grown.source(after), f"node {before.number}", f"node {after.number}")
    if as_json:
        show_record({"node": after.number, "against": before.number, "diff": text})
    else:
        show(text or "They are the same.")


def promote(
    folder: Folder,
    node: Name = "best",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Show a version's code and test scores, and ask whether this wearer's assistant is to run it."""
    from egocue.core.settings import default_home
    from egocue.lab.evolve.growing import tested
    from egocue.lab.evolve.transformations import is_assembled
    from egocue.memory_graph.program.choice import Promotion, promotions
    from egocue.memory_graph.program.source import shipped_source
    from egocue.runtime import programs

    grown, home, own_settings = _grown(folder), default_home(), load_settings(settings)
    if (chosen := grown.named(node)).failure:
        raise InputError(f"Node {chosen.number} cannot be promoted: {_what(chosen)}")
    source, running = grown.source(chosen), next((each.source for each in promotions(home)[-1:]), shipped_source())
    if source == running:
        raise InputError(f"Node {chosen.number} is the program that runs already.")
    marks = [tested(grown, each, progress) for each in (grown.nodes[0], chosen)]
    if not (as_json and yes):
        say = tell_user if as_json else show
        say(_diff(running, source, "running now", f"node {chosen.number}"))
        show_test(grown, chosen, say)
    if not (yes or _agrees(f"Run node {chosen.number} in {home}? [y/N] ")):
        raise InputError("Nothing was promoted. Answer y, or pass --yes.")
    origin = f"node {chosen.number} of {folder.resolve()}"
    version = Promotion(source=source, origin=origin, time=datetime.now(UTC), trusted=is_assembled(source))
    rebuilt = programs.promote(home, own_settings, version, progress)
    if as_json:
        show_record({"running": origin, "rebuilt": rebuilt, "test": marks[1].model_dump()})
    else:
        show(f"{_now_running(origin, rebuilt)} `egocue evolve rollback` undoes this.")


def rollback(as_json: Json = False, settings: SettingsFile = None) -> None:
    """Go back to the program that ran before the last promotion."""
    from egocue.core.settings import default_home
    from egocue.runtime.programs import roll_back

    version, rebuilt = roll_back(default_home(), load_settings(settings), progress)
    if as_json:
        show_record({"running": version.origin if version else "shipped", "rebuilt": rebuilt})
    else:
        show(_now_running(version.origin if version else "the shipped program", rebuilt))


def as_record(node: "Node") -> dict[str, object]:
    return node.model_dump(mode="json", exclude={"steps", "digest"})


def round_line(node: "Node") -> str:
    scores = f"train {_percent(node.train)}, select {_percent(node.select)}, {node.cost.query_ms or 0:.0f} ms a query"
    if node.parent is None:
        return f"The root: {scores}"
    return f"Node {node.number}, from {node.parent}: {_what(node)}{'' if node.failure else f': {scores}'}"


def show_test(grown: "Tree", node: "Node", say: Callable[[str], None] = show) -> None:
    named = {"root": grown.nodes[0]} | ({} if node.parent is None else {f"node {node.number}": node})
    if not (marks := {name: found for name, each in named.items() if (found := grown.test_marks(each))}):
        return
    first = next(iter(marks.values()))
    rows = [["", *marks], ["overall", *map(_percent, marks.values())]]
    rows += [[f"  {name}", *(f"{each.by_category[name]:.1f}" for each in marks.values())] for name in first.by_category]
    say(f"On the test side's {first.examples:,} examples, {grown.plan.measure}, in percent:")
    show_table(rows, say)


def _grown(folder: Path) -> "Tree":
    from egocue.lab.evolve.tree import Tree

    return Tree.grown(folder)


def _what(node: "Node") -> str:
    from egocue.core.text_files import printable

    words = [
        "; ".join(node.changes) or ("the root" if node.parent is None else ""),
        node.failure and f"FAILED: {node.failure}",
    ]
    return printable(" ".join(". ".join(filter(None, words)).split()))


def _percent(marks: "Marks | None") -> str:
    return f"{marks.overall:.1f}" if marks else "-"


def _diff(before: str, after: str, old: str, new: str) -> str:
    """Nothing in the code can hide from its reader, or act on their terminal."""
    from egocue.core.text_files import printable

    return printable("\n".join(difflib.unified_diff(before.split("\n"), after.split("\n"), old, new, lineterm="")))


def _agrees(question: str) -> bool:
    print(question, end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline() if sys.stdin else "") or not sys.stdin.isatty():
        tell_user("")
    return answer.strip().lower() in ("y", "yes")


def _now_running(origin: str, rebuilt: bool) -> str:
    return f"Now running {origin}.{' The keys of the stored entries were derived again.' if rebuilt else ''}"
