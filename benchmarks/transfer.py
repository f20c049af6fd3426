"""Transfer between two data sets: chooses the least score on one run's cases, and applies it to the other's.

Each argument is the --out folder of an `egocue eval`. No weights are trained on either data set, so that threshold
(`min_score`) is all that there is to carry over.
"""

import itertools
import json
import sys
from pathlib import Path


def main(runs: list[Path]) -> None:
    curves = {run.name: json.loads((run / "report.json").read_text(encoding="utf-8"))["curve"] for run in runs}
    for source, target in itertools.product(curves, repeat=2):
        # Of equally good thresholds the highest is taken: those below the run's own change nothing.
        best = max(curves[source], key=lambda point: (point["strict"] + point["quiet"], point["threshold"]))
        there = next(point for point in curves[target] if point["threshold"] == best["threshold"])
        print(f"{best['threshold']} from {source}, on {target}: strict {there['strict']}%, quiet {there['quiet']}%")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
