"""From an empty home, watches a folder of clips and asks where each thing was last seen.

FOOTAGE holds clips/ and clips.jsonl (`clip`, `shows`). The questions are made from the descriptions: one for each thing
that they name in few clips. The right clip is the last of those to be watched.
"""

import argparse
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from egocue import Assistant
from egocue.cli.terminal import progress
from egocue.core.text_files import json_lines, read_text
from egocue.models.thesaurus import thesaurus

START, APART = datetime(2026, 6, 1, 8, tzinfo=UTC), timedelta(minutes=10)
FEW = 3


def questions(descriptions: list[str]) -> dict[str, list[int]]:
    """Each thing as it is first called, with the clips that show it."""
    clips, called = defaultdict(set), {}
    for number, description in enumerate(descriptions):
        for mention in thesaurus().mentions(description):
            clips[called.setdefault(mention.thing, mention.words.lower())].add(number)
    return {name: sorted(shown) for name, shown in clips.items() if len(shown) <= FEW}


def main(footage: Path, home: Path) -> None:
    rows = [row for _, row in json_lines(read_text(footage / "clips.jsonl"), footage)]
    asked, latest, any_clip = questions([row["shows"] for row in rows]), 0, 0
    with Assistant(home) as assistant:
        for number, row in enumerate([] if assistant.recall("anything") else rows):
            assistant.run(footage / "clips" / row["clip"], START + number * APART)
            progress("Clips", number + 1, len(rows))
        for name, shown in asked.items():
            found = [(r.entry.time - START) // APART for r in assistant.recall(f"where did I last see the {name}?", 3)]
            latest += shown[-1] in found
            any_clip += not set(shown).isdisjoint(found)
            if shown[-1] not in found:
                print(f"missed: {name}")
    print(f"{len(asked)} questions. In the top three: the right clip {latest / len(asked):.1%}", end="")
    print(f", any clip that shows the thing {any_clip / len(asked):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--home", type=Path, help="keep the home here; if it has been filled, only ask")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.footage, options.home or Path(scratch))
