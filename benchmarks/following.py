"""Follows procedures that are narrated in other words, among other things being done.

FILE is one of training/procedures, and all its procedures are stored at once. Each is run in random valid orders:
whole, with a needed step left out, and interleaved with the next one. It also tries their proofs and exclusions.
"""

import argparse
import json
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from egocue import Assistant, Hint, JournalRecord, Observation, Receipt
from egocue.core.text_files import write_json_lines
from egocue.policies.procedures.notices import memory_of

Procedure = dict[str, Any]
STYLES = ("own words", "terse", "reworded", "synonyms")
APART = timedelta(seconds=15)


def stored(procedure: Procedure) -> Procedure:
    steps = [{name: step[name] for name in ("id", "text", "needs", "proof")} for step in procedure["steps"]]
    return {"name": procedure["name"], "when": procedure["when"], "unless": procedure["unless"]["text"], "steps": steps}


def narrated(procedure: Procedure, style: int, rng: random.Random, without: str = "") -> list[str]:
    """Half of the steps come after their things are handled, and a third after something unrelated."""
    left, told = list(procedure["steps"]), []
    while ready := [step for step in left if not {other["id"] for other in left}.intersection(step["needs"])]:
        left.remove(step := rng.choice(ready))
        told += [rng.choice(procedure["others"])] * (rng.random() < 1 / 3)
        if step["id"] != without:
            told += [rng.choice(step["near"])] * (rng.random() < 1 / 2)
            told += [[step["text"], *step["doing"]][style]]
    return told


def interleaved(one: list[str], other: list[str], rng: random.Random) -> list[str]:
    turns = [iter(one)] * len(one) + [iter(other)] * len(other)
    return [next(source) for source in rng.sample(turns, len(turns))]


def play(assistant: Assistant, told: list[str], start: datetime) -> list[Hint]:
    hints = []
    for number, words in enumerate(told):
        if hint := assistant.step(Observation(words), now := start + number * APART).hint:
            assistant.step(Receipt(hint.id), now)
            hints.append(hint)
    return hints


def follow(assistant: Assistant, procedures: list[Procedure], days: Iterator[datetime]) -> None:
    rng, journal = random.Random(0), assistant.memory.procedures.journal
    for style, name in enumerate(STYLES):
        counts = Counter[str]()
        for procedure, following in zip(procedures, [*procedures[1:], procedures[0]], strict=True):
            task = procedure["name"].casefold()
            counts["false"] += len(play(assistant, narrated(procedure, style, rng), day := next(days)))
            run = journal.current(day + timedelta(minutes=5)).get(task)
            counts.update(steps=len(procedure["steps"]), found=len(run.done) if run else 0)
            both = interleaved(narrated(procedure, style, rng), narrated(following, style, rng), rng)
            counts["interleaved"] += len(play(assistant, both, next(days)))
            skipped = rng.choice(sorted({need for step in procedure["steps"] for need in step["needs"]}))
            hints = play(assistant, narrated(procedure, style, rng, skipped), day := next(days))
            said = {hint.memory for hint in hints}
            if run := journal.current(day + timedelta(minutes=5)).get(task):
                counts["named"] += any(
                    skipped in f.divergence.steps and memory_of(f, run) in said for f in run.findings
                )
        named, false, mixed = (counts[key] / len(procedures) for key in ("named", "false", "interleaved"))
        print(f"{name}: steps found {counts['found'] / counts['steps']:.0%}, skipped step named {named:.0%},", end=" ")
        print(f"warnings per correct run {false:.2f}, per two interleaved {mixed:.2f}", flush=True)


def judge(assistant: Assistant, procedures: list[Procedure], days: Iterator[datetime]) -> None:
    outcomes, matcher = defaultdict[str, list[bool]](list), assistant.memory.procedures.matcher
    for given in procedures:
        task, procedure = given["name"], assistant.procedures.history(given["name"])[-1].procedure
        for kind in ("shown", "denied"):
            day = next(days)
            for number, step in enumerate(given["steps"]):
                now = next(days) if kind == "denied" else day + number * APART
                line, found = assistant.procedures.record(JournalRecord(step["id"], "Sam", task, step[kind]), now)
                outcomes[f"{kind}, taken as evidence"].append(line.outcome == "shown")
                outcomes[f"{kind}, named as a divergence of facts"].append(any(each.kind == "facts" for each in found))
        for kind in ("seen", "near"):
            outcomes[f"exclusion {kind}, taken to hold"].append(
                bool(matcher.conditions(procedure, given["unless"][kind]))
            )
        doings = (words for step in given["steps"] for words in step["doing"])
        outcomes["steps, taken for the exclusion"] += [bool(matcher.conditions(procedure, words)) for words in doings]
    for name, found in outcomes.items():
        print(f"{name}: {sum(found) / len(found):.1%} of {len(found)}")


def main(file: Path, home: Path) -> None:
    procedures = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    days = (datetime(2020, 1, 1, 9, tzinfo=UTC) + timedelta(days=day) for day in count())
    with Assistant(home) as assistant:
        write_json_lines(home / "procedures.jsonl", map(stored, procedures))
        assistant.procedures.add(home / "procedures.jsonl")
        follow(assistant, procedures, days)
        judge(assistant, procedures, days)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().file, Path(scratch))
