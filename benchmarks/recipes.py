"""Learns each recipe from CaptainCook4D's training recordings, and replays the test side through `run`.

DATA holds annotation_json/ and data_splits/. Steps are narrated in the recipe's own words, at their annotated starts.
All 24 recipes are stored at once, and nothing tells a recording's recipe. A question counts as a warning.
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from egocue import Assistant, Procedure
from egocue.cli.terminal import progress
from egocue.core.text_files import write_json_lines
from egocue.memory_graph.procedures.run import Run
from egocue.policies.procedures.notices import memory_of
from egocue.runtime.exporting import as_record

ORDER, MISSING = "Order Error", "Missing Step"
START = "2026-06-01 09:00"


@dataclass(frozen=True)
class Recording:
    id: str
    recipe: str
    is_correct: bool
    steps: list[dict[str, Any]]
    """Those that never happened too, with a start of -1."""

    @property
    def performed(self) -> list[dict[str, Any]]:
        return sorted((step for step in self.steps if step["start_time"] >= 0), key=lambda step: step["start_time"])

    def tagged(self, tag: str) -> set[str]:
        return {step["description"] for step in self.steps if any(e["tag"] == tag for e in step.get("errors", ()))}


def recordings(data: Path, side: str) -> list[Recording]:
    def read(name: str) -> Any:
        return json.loads((data / name).read_text(encoding="utf-8"))

    wanted, named = (
        read("data_splits/recordings_data_split_combined.json")[side],
        read("annotation_json/complete_step_annotations.json"),
    )
    found = [each for each in read("annotation_json/error_annotations.json") if each["recording_id"] in wanted]
    return [
        Recording(key := r["recording_id"], named[key]["activity_name"], not r["is_error"], r["step_annotations"])
        for r in found
    ]


def learn_recipes(assistant: Assistant, training: list[Recording], folder: Path) -> None:
    """A step that was annotated as out of order, or as missing, is given as failed, and so is not verified."""
    files = defaultdict(list)
    for recording in training:
        wrong = recording.tagged(ORDER) | recording.tagged(MISSING)
        rows = [
            {"t": max(0, step["start_time"])}
            | ({"action": words, "result": "failed"} if (words := step["description"]) in wrong else {"text": words})
            for step in recording.steps
            if step["start_time"] >= 0 or step["description"] in wrong
        ]
        write_json_lines(path := folder / f"{recording.id}.jsonl", rows)
        files[recording.recipe].append(path)
    for done, (recipe, paths) in enumerate(files.items(), 1):
        assert assistant.procedures.learn(recipe, *paths).accepted
        progress("Learning", done, len(files))


def flat(procedure: Procedure) -> Procedure:
    """The same steps as a list in their usual order, each needing the one before."""
    first, *_ = steps = procedure.in_order
    chain = (replace(step, needs=(before.id,)) for before, step in pairwise(steps))
    return replace(procedure, steps=(first, *chain), support=())


def replay(home: Path, tested: list[Recording], name: str) -> None:
    counts = Counter[str]()
    for done, recording in enumerate(tested, 1):
        rows = [{"t": step["start_time"], "text": step["description"]} for step in recording.performed]
        write_json_lines(path := home / "narration.jsonl", rows)
        with Assistant(home, overlay=True) as assistant:
            hints = assistant.run(path, START)
            runs: list[Run] = assistant.memory.procedures.journal.runs_of(assistant.procedures.journal())
        spoken = [
            (run, f) for run in runs for f in run.findings if memory_of(f, run) in {hint.memory for hint in hints}
        ]
        named = {run.procedure.by_id[key].text for run, finding in spoken for key in finding.divergence.steps}
        at = {finding.line.record.action for _, finding in spoken}
        order, missing = ({" ".join(text.split()) for text in recording.tagged(tag)} for tag in (ORDER, MISSING))
        counts.update(
            order=len(order),
            missing=len(missing),
            order_caught=len(order & (named | at)),
            missing_caught=len(missing & named),
        )
        counts.update(flawed=bool(order | missing), flawed_warned=bool((order | missing) & (named | at)))
        counts.update(correct=recording.is_correct, false=recording.is_correct * len(hints))
        progress("Replaying", done, len(tested))

    def share(part: str, whole: str) -> str:
        return f"{counts[part] / counts[whole]:.1%} ({counts[part]} of {counts[whole]})"

    print(f"{name}: order errors {share('order_caught', 'order')}, missing steps {share('missing_caught', 'missing')},")
    print(
        f"  recordings with one of them named {share('flawed_warned', 'flawed')}, warnings per correct recording",
        end=" ",
    )
    print(f"{counts['false'] / counts['correct']:.2f} ({counts['false']} in {counts['correct']})", flush=True)


def main(data: Path, side: str, folder: Path) -> None:
    with Assistant(folder / "graphs") as learner, Assistant(folder / "lists") as lister:
        learn_recipes(learner, recordings(data, "train"), folder)
        lists = [as_record(flat(version.procedure), learner.zone) for version in learner.procedures.all()]
        write_json_lines(folder / "lists.jsonl", lists)
        lister.procedures.add(folder / "lists.jsonl")
        for name in ("graphs", "lists"):
            replay(folder / name, recordings(data, side), name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--side", choices=["val", "test"], default="test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.data, options.side, Path(scratch))
