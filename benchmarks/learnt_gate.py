"""The learnt gate beside the rules and a supervised fit, over three seeds, on cases that none was trained on.

python benchmarks/learnt_gate.py CASES... --test NAME [--test NAME] [--settings FILE] [--keep DIR]
"""

import argparse
import itertools
import tempfile
from pathlib import Path
from statistics import fmean, stdev

from egocue import Settings
from egocue.cli.terminal import progress, show, show_table
from egocue.lab.rl.gate_training import GateTrainer
from egocue.lab.rl.grpo import Recipe
from egocue.lab.rl.measures import Measures, by_policy, measure
from egocue.lab.rl.splits import split

SEEDS = (0, 1, 2)
COLUMNS = {
    "reward": lambda found: 100 * found.reward,
    "strict": lambda found: found.strict,
    "quiet": lambda found: found.quiet,
    "early, repeat or extra": lambda found: found.untimely,
    "hits": lambda found: found.hints.get("hit", 0),
    "other hints": lambda found: sum(found.hints.values()) - found.hints.get("hit", 0),
}


def row(name: str, runs: list[Measures]) -> list[str]:
    """Each figure as its mean and, over several seeds, its standard deviation."""
    figures = [[of(found) for found in runs] for of in COLUMNS.values()]
    return [name, *(f"{fmean(values):.1f}" + (f" ± {stdev(values):.1f}" if runs[1:] else "") for values in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--test", action="append", required=True)
    parser.add_argument("--settings", type=Path)
    parser.add_argument("--keep", type=Path, help="Where to leave the policies.")
    given = parser.parse_args()
    settings = (Settings.load(given.settings) if given.settings else Settings()).with_policy("rules")
    sides = split(given.cases, given.test)
    trainer = GateTrainer(sides, settings, progress)
    baselines, tuned = trainer.baselines()
    gates = {name: [playing] for name, playing in baselines.items()}
    with tempfile.TemporaryDirectory() as scratch:
        for method, seed in itertools.product(("supervised", "grpo"), SEEDS):
            out = (given.keep or Path(scratch)) / f"{method}-{seed}.onnx"
            policy, _ = trainer.train(out, Recipe(seed, method), restart=True)
            gates.setdefault(method, []).append(by_policy(policy, settings))
    show(f"Trained on {len(sides.train)} cases. The reward is that of 100 cases. Tuned: {tuned}")
    for folder, group in itertools.groupby(zip(sides.test, trainer.test_side, strict=True), lambda p: p[0].folder.path):
        tasks = [task for _, task in group]
        show(f"\n{folder}: {len(tasks)} cases, {sum(bool(task.label.window) for task in tasks)} with a hint due")
        rows = [row(name, [measure(tasks, playing) for playing in runs]) for name, runs in gates.items()]
        show_table([["gate", *COLUMNS], *rows])


if __name__ == "__main__":
    main()
