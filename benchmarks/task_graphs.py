"""The two protocols of Seminara, Farinella and Furnari: graph F1 on CaptainCook4D, and online mistake detection.

DATA is their folder, with captaincook4d/, assembly101/ and epic-tent/. Both use the shipped learner and checks.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
from recipes import flat

from egocue import Assistant
from egocue.core.journal import JournalRecord, Line
from egocue.core.procedures import Procedure
from egocue.memory_graph.procedures.learning import learn
from egocue.memory_graph.procedures.matcher import Matcher
from egocue.memory_graph.procedures.run import Run

Edges = set[tuple[str, str]]
FOLDS = 13


def recordings(path: Path) -> dict[str, list[list[str]]]:
    """By scenario, each as the names of its steps in the file's order."""
    data, found = json.loads(path.read_text(encoding="utf-8")), defaultdict(list)
    for recording in data["annotations"].values():
        names = data["taxonomy"][recording["scenario"]]
        found[recording["scenario"]].append([names[str(each["step_id"])]["name"] for each in recording["segments"]])
    return found


def line(name: str) -> Line:
    return Line(name, "", datetime.fromtimestamp(0, UTC), JournalRecord(name, step=name), "recording", "shown", name)


def learnt(runs: Iterable[Sequence[str]], matcher: Matcher) -> Procedure:
    return learn(Procedure("task", ()), [list(map(line, run)) for run in runs], matcher)


def graph_scores(steps: Iterable[str], edges: Iterable[tuple[str, str]], truth: Edges) -> tuple[float, float, float]:
    graph = nx.DiGraph(edges)
    graph.add_nodes_from(steps)
    found = set(nx.transitive_reduction(graph).edges)
    found |= {("START", step) for step in graph if not graph.in_degree(step)}
    found |= {(step, "END") for step in graph if not graph.out_degree(step)}
    right = len(found & truth)
    return right / len(found), right / len(truth), 2 * right / (len(found) + len(truth))


def graphs(folder: Path, matcher: Matcher) -> None:
    scores = defaultdict(list)
    for recipe, runs in sorted(recordings(folder / "task_graph_generation_annotations.json").items()):
        given = json.loads((folder / "ground_truth_task_graphs" / f"{recipe}.json").read_text(encoding="utf-8"))
        truth = {(given["steps"][str(a)], given["steps"][str(b)]) for a, b in given["edges"]}
        orders = list(dict.fromkeys(tuple(dict.fromkeys(run)) for run in runs))
        procedure, steps = learnt(orders, matcher), {step for order in orders for step in order}
        always = [(a, b) for a in steps for b in steps if all(b in o and a in o[: o.index(b)] for o in orders)]
        systems = {
            "learnt": procedure.edges,
            "learnt, with duplicate sequences kept": learnt(runs, matcher).edges,
            "flat list": flat(procedure).edges,
            "precedence": always,
        }
        for name, edges in systems.items():
            scores[name].append(graph_scores(steps, edges, truth))
    for name, rows in scores.items():
        (precision, recall, f1), halves = 100 * np.mean(rows, 0), [100 * np.mean(rows[at::2], 0)[2] for at in (0, 1)]
        print(f"CaptainCook4D, {name}: P {precision:.1f}, R {recall:.1f}, F1 {f1:.1f}", end=" ")
        print(f"(odd recipes {halves[0]:.1f}, even {halves[1]:.1f})", flush=True)


def flags(procedure: Procedure, steps: Sequence[str]) -> list[bool]:
    """Each step is judged before the next is seen."""
    run = Run("", procedure)
    lines = (line(step) if step in procedure.by_id else replace(line(step), outcome="stray") for step in steps)
    return [bool(run.take(each)) for each in lines]


def cross_validate(name: str, train: Sequence[list[str]], matcher: Matcher) -> None:
    """The training side has no mistakes, so they are made: each step is brought forward to every earlier turn."""
    alarms, caught = [], []
    for fold in range(FOLDS):
        procedure = learnt([run for number, run in enumerate(train) if number % FOLDS != fold], matcher)
        for run in train[fold::FOLDS]:
            alarms += flags(procedure, run)
            early = ([*run[: run.index(due)], step] for due, step in combinations(dict.fromkeys(run), 2))
            caught += [flags(procedure, steps)[-1] for steps in early]
    print(f"{name}: flags {np.mean(alarms):.1%} of correct steps, and {np.mean(caught):.1%} of early ones", flush=True)


def mistakes(folder: Path, matcher: Matcher, *, train_only: bool) -> None:
    [train] = recordings(folder / "train.json").values()
    if train_only:
        cross_validate(folder.name, train, matcher)
        return
    [test], procedure = recordings(folder / "test.json").values(), learnt(train, matcher)
    unordered = replace(procedure, steps=tuple(replace(step, needs=()) for step in procedure.steps), support=())
    truth = np.array([at == len(run) - 1 for run in test for at in range(len(run))])
    for name, system in (("learnt", procedure), ("flat list", flat(procedure)), ("steps alone", unordered)):
        found = np.array([flag for run in test for flag in flags(system, run)])
        correct, mistake = (200 * (a & b).sum() / (a.sum() + b.sum()) for a, b in ((~truth, ~found), (truth, found)))
        print(
            f"{folder.name}, {name}: average F1 {(correct + mistake) / 2:.1f} (correct {correct:.1f}, mistake", end=" "
        )
        print(f"{mistake:.1f}; {(truth & found).sum()} caught, {(found & ~truth).sum()} false)", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--train-only", action="store_true", help="cross-validate, and read no test recording")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Assistant(home) as assistant:
        judge = Matcher(assistant.memory.models, assistant.memory.phrases)
        if not options.train_only:
            graphs(options.data / "captaincook4d", judge)
        for data_set in ("assembly101", "epic-tent"):
            mistakes(options.data / data_set, judge, train_only=options.train_only)
