"""Evolves the memory program on LoCoMo three ways at one budget.

The root is the program as it was before any evolution, which is the shipped one with the evolved changes undone.
"""

import argparse
from pathlib import Path

from egocue import Settings
from egocue.cli.terminal import progress, show_logs, show_table, tell_user
from egocue.cli.versions import round_line
from egocue.lab.evolve.growing import Request, evolve
from egocue.lab.evolve.transformations import Move, applied
from egocue.lab.evolve.transforming import TransformingEvolver
from egocue.lab.evolve.tree import Node, Tree
from egocue.memory_graph.program.source import shipped_source

RUNS = ("tree", "constants", "chain")


def unevolved() -> str:
    source = applied(Move("replace", "rank fusion"), shipped_source())
    for stage in ("periods", "neighbours", "sittings", "subjects", "reranking"):
        source = applied(Move("remove", stage), source)
    return source


def row(name: str, tree: Tree, node: Node) -> list[str]:
    test = tree.test_marks(node)
    assert node.train and node.select and test
    scores = [node.train.overall, node.select.overall, test.overall, *test.by_category.values(), node.cost.query_ms]
    minutes = sum(each.cost.seconds for each in tree.nodes) / 60
    return [name, str(node.number), *(f"{score:.1f}" for score in scores), str(len(tree.nodes) - 1), f"{minutes:.0f}"]


def main(locomo: Path, out: Path, runs: list[str], seed: int) -> None:
    trees = {}
    for name in runs:
        request = Request(locomo, out / name, Settings(), root=unevolved(), chain=name == "chain", seed=seed)
        evolver = TransformingEvolver(constants_only=name == "constants")
        trees[name] = evolve(request, evolver, progress, lambda node: tell_user(round_line(node)))
    first = trees[runs[0]]
    categories = first.nodes[0].train.by_category if first.nodes[0].train else {}
    header = ["", "node", "train", "select", "test", *categories, "query ms", "rounds", "minutes"]
    show_table([header, row("root", first, first.nodes[0]), *(row(name, t, t.best) for name, t in trees.items())])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="the trees go here, and resume")
    parser.add_argument("--only", action="append", choices=RUNS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    show_logs()
    main(options.locomo, options.out, options.only or list(RUNS), options.seed)
