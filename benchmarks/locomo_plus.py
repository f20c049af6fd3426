"""Cue recall on LoCoMo-Plus: does `recall`, given a later remark, find the earlier one that it should bring to mind?

Each cue is ranked among all the others. Among LoCoMo's own turns, as in the published protocol, its style would give it
away. This is a measure of retrieval, and does not compare with the published scores of replies.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from egocue import Assistant
from egocue.cli.terminal import progress
from egocue.core.text_files import write_json_lines

DEPTHS = (1, 5, 10)


def spoken(dialogue: str) -> str:
    return " ".join(re.sub(r"(?m)^[AB]:", "", dialogue).split())


def main(folder: Path) -> None:
    pairs = json.loads((folder / "locomo_plus.json").read_text(encoding="utf-8"))
    cues = list(dict.fromkeys(spoken(pair["cue_dialogue"]) for pair in pairs))
    ranks = []
    with tempfile.TemporaryDirectory() as scratch, Assistant(scratch, progress=progress) as assistant:
        write_json_lines(history := Path(scratch) / "cues.jsonl", ({"time": "2026-01-01", "text": c} for c in cues))
        assistant.ingest(history, for_video=False)
        for done, pair in enumerate(pairs, 1):
            found = [r.entry.text for r in assistant.recall(spoken(pair["trigger_query"]), max(DEPTHS))]
            ranks.append([*found, spoken(pair["cue_dialogue"])].index(spoken(pair["cue_dialogue"])))
            progress("Asking", done, len(pairs))
    for k in DEPTHS:
        print(f"recall at {k}: {sum(rank < k for rank in ranks) / len(ranks):.1%}, by chance {k / len(cues):.1%}")
    print(f"{len(pairs)} remarks, {len(cues)} cues")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
