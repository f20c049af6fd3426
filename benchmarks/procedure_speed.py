"""What 200 stored procedures add to a step, and how often they speak up in everyday life.

CASES is a case folder of narrations. Its streams are played to a wearer with the procedures and to one without, by
turns. None of the streams follows a stored procedure, so each hint of that kind is unwanted.
"""

import argparse
import json
import shutil
import tempfile
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import skimage.data
from following import stored

from egocue import Assistant, Observation, Receipt, Settings, Tick
from egocue.cli.terminal import progress
from egocue.core.text_files import write_json_lines
from egocue.datasets.cases import CaseFolder
from egocue.lab.history_cache import cached_home
from egocue.models.suite import Models
from egocue.perception.narrations import read_narration

PROCEDURES, FRAMES = 200, 200
MATERIAL = Path(__file__).parents[1] / "training" / "procedures"


def main(folder: CaseFolder, scratch: Path, *, frames: bool) -> None:
    models, start = Models(Settings().models), datetime(2030, 1, 1, 9, tzinfo=UTC)
    history = cached_home(folder.history(folder.cases[0]), Settings(), models, progress, for_video=False)
    lines = [
        line for file in sorted(MATERIAL.glob("*.jsonl")) for line in file.read_text(encoding="utf-8").splitlines()
    ]
    write_json_lines(scratch / "all.jsonl", (stored(json.loads(line)) for line in lines[-PROCEDURES:]))
    for name in ("with", "without"):
        shutil.copytree(history, scratch / name)
    with Assistant(scratch / "with", progress=progress) as having, Assistant(scratch / "without") as lacking:
        having.procedures.add(scratch / "all.jsonl")
        streams = [read_narration(source) for source in dict.fromkeys(map(folder.source, folder.cases))]
        streams.append([(t, Tick()) for t in range(FRAMES)])
        if frames:
            views = [models.image_encoder.views(image) for image in (skimage.data.coffee(), skimage.data.astronaut())]
            streams.append([(t, Observation(views=views[t // 20 % 2], interval=1.0)) for t in range(FRAMES)])
        spent, unwanted = defaultdict(list), []
        for assistant in (having, lacking):
            assistant.prepare(start, for_video=frames)
        for day, stream in enumerate(streams):
            for t, event in stream:
                kind = "tick" if isinstance(event, Tick) else "narration" if getattr(event, "text", "") else "frame"
                for assistant in (having, lacking):
                    # The two share their models, and the second would find the first's last answer.
                    models.text_encoder.encode(["anything"])
                    now, began = start + timedelta(days=day, seconds=t), time.perf_counter()
                    hint = assistant.step(event, now).hint
                    spent[kind, assistant is having].append(1000 * (time.perf_counter() - began))
                    if hint:
                        assistant.step(Receipt(hint.id), now)
                        unwanted += [hint.text] * (hint.kind == "procedure")
            progress("Streams", day + 1, len(streams))
    for kind in dict.fromkeys(kind for kind, _ in spent):
        added = np.subtract(spent[kind, True], spent[kind, False])
        print(
            f"{kind}: {len(added):,} steps of {np.mean(spent[kind, False]):.1f} ms; added: mean {added.mean():.1f} ms,",
            end=" ",
        )
        print(f"median {np.median(added):.1f}, 95th percentile {np.percentile(added, 95):.1f}")
    hours = sum(stream[-1][0] for stream in streams[: -1 - frames]) / 3600
    print(f"{len(unwanted)} unwanted hints in {hours:.1f} hours", *unwanted, sep="\n  ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--only", required=True, help="the history whose cases are played")
    parser.add_argument(
        "--frames", action="store_true", help="time frames too, after learning what each step looks like"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(CaseFolder(options.cases, [options.only]), Path(temporary), frames=options.frames)
