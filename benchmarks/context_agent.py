"""The speak or stay silent decision on ContextAgentBench's test split, with nothing trained or tuned on it.

Each item's personas are the history, and its context is the one observation. egocue speaks if that gives a hint.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from egocue import Assistant, Observation, Settings
from egocue.cli.terminal import progress
from egocue.core.text_files import write_json_lines
from egocue.models.suite import Models

CALLS_FOR_HELP = 3


def speaks(item: dict, models: Models) -> bool:
    personas = [item["Personas"]] if isinstance(item["Personas"], str) else item["Personas"]
    with tempfile.TemporaryDirectory() as scratch, Assistant(scratch, models=models) as assistant:
        if rows := [{"time": "2026-01-01", "text": text} for text in personas if text.strip() not in ("", "None")]:
            write_json_lines(history := Path(scratch) / "personas.jsonl", rows)
            assistant.ingest(history, for_video=False)
        return bool(assistant.step(Observation(item["Context information"]), "2026-06-01 12:00").hint)


def main(folder: Path) -> None:
    items = json.loads((folder / "cab_test.json").read_text(encoding="utf-8")).values()
    models, counts = Models(Settings().models), Counter()
    for done, item in enumerate(items, 1):
        counts[int(item["Proactive score"]) >= CALLS_FOR_HELP, speaks(item, models)] += 1
        progress("Items", done, len(items))
    missed, false = counts[True, False] / len(items), counts[False, True] / len(items)
    print(f"{len(items)} items: accuracy {1 - missed - false:.1%}, missed {missed:.1%}, false {false:.1%}")
    print(f"It spoke on {counts[True, True] + counts[False, True]}, of which {counts[True, True]} called for help.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
