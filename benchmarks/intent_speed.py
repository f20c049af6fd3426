"""The time that 1,000 pending intents add to a step.

The requests are the intent reader's training lines, of every kind, and many are about kitchens. The narrations, which
are too, come from a case folder. Two assistants, one with no intents, take each event in turn, and every hint gets its
receipt. The intents are topped up, so that 1,000 are always pending.
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import skimage.data

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
from corpus import unmarked
from intent_corpus import read_threads

from egocue import Assistant, Observation, Receipt, Settings, Tick
from egocue.cli.terminal import progress
from egocue.core.events import Event
from egocue.models.suite import Models
from egocue.perception.narrations import read_narration
from egocue.runtime.demo import pan

PENDING, STEPS = 1000, 600
START = datetime(2026, 6, 1, 10, 7)


def top_up(assistant: Assistant, requests: Iterator[str], now: datetime) -> None:
    while (pending := sum(not state.outcome for state in assistant.memory.book.as_of(None).values())) < PENDING:
        progress("Telling", pending, PENDING)
        assistant.tell(next(requests), now)


def timed(assistant: Assistant, event: Event, now: datetime) -> float:
    began = time.perf_counter()
    hint = assistant.step(event, now).hint
    spent = time.perf_counter() - began
    if hint:
        assistant.step(Receipt(hint.id), now)
    return 1000 * spent


def main(cases: Path) -> None:
    rng, models = random.Random(0), Models(Settings().models)
    asked = [unmarked(thread.matters[0].marked) for thread in read_threads() if thread.matters[0].act == "request"]
    requests, streams = iter(rng.sample(asked, len(asked))), sorted((cases / "streams").iterdir())
    narrations = [event for path in rng.sample(streams, 40) for _, event in read_narration(path)]
    photographs = [getattr(skimage.data, name)() for name in ("coffee", "chelsea", "brick")]
    views = [models.image_encoder.views(pan(photograph, n / 10)) for photograph in photographs for n in range(10)]
    events = {
        "tick": [Tick()] * STEPS,
        "narration": narrations[:STEPS],
        "frame": [Observation(views=frame) for frame in views] * (STEPS // len(views)),
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        Assistant(Path(scratch) / "idle", models=models) as idle,
        Assistant(Path(scratch) / "busy", models=models, progress=progress) as laden,
    ):
        now = START
        for kind, stream in events.items():
            added = []
            for done, event in enumerate(stream):
                top_up(laden, requests, now)
                if done == 0:
                    for assistant in (idle, laden):
                        assistant.prepare(now, for_video=kind == "frame")
                now += timedelta(seconds=1)
                spent = {who: timed(who, fresh(event, models), now) for who in rng.sample([idle, laden], 2)}
                added.append(spent[laden] - spent[idle])
                progress(kind, done + 1, len(stream))
            median, slow = statistics.median(added), statistics.quantiles(added, n=20)[-1]
            print(
                f"{kind}: median {median:.2f} ms, mean {statistics.mean(added):.2f} ms, 95th percentile {slow:.2f} ms"
            )


def fresh(event: Event, models: Models) -> Event:
    """The encoder keeps its last text, which would spare the second assistant the work."""
    models.text_encoder.encode(["something else"])
    return event


if __name__ == "__main__":
    main(Path(sys.argv[1]))
