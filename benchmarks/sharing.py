"""`run`, `serve` and `tell` on one home, which holds a year: how soon a request arrives, and hints under load.

First this process tells reminders that are due already, and `egocue run` prints them. Then a camera posts the footage
to the server, cut now and then to a cat that a note warns of, while eight clients listen for hints and send requests
without a pause. `run` stays up, and the gate is set to let the hint repeat.
"""

import argparse
import asyncio
import itertools
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Any

import cv2
import httpx

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
from corpus import unmarked
from intent_corpus import read_threads

from egocue import Assistant, Settings
from egocue.cli.terminal import progress
from egocue.lab.bench import videos
from egocue.lab.bench.materials import Materials
from egocue.runtime.demo import DIARY

CLIENTS, TELLS, FRAMES_PER_SECOND = 8, 10, 5
SETTINGS = "[policy]\noccasion_hours = 0\ngap_seconds = 0\nhints_per_hour = 100000\n"
THINGS = ("kettle", "passport", "onion", "keys", "frying pan", "milk", "charger", "rice")
MIX = {"recall": 3, "ask": 2, "timeline": 3, "intents": 2, "state": 3, "entry": 2, "narration": 2, "tell": 1}


@contextmanager
def started(home: Path, *arguments: str) -> Iterator[IO[str]]:
    command, environment = (
        [sys.executable, "-m", "egocue", *arguments, "--json"],
        os.environ | {"EGOCUE_HOME": str(home)},
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout
        yield process.stdout
        process.terminate()


def arrival_seconds(home: Path, run: IO[str]) -> Iterator[float]:
    """From the moment that it is stored to the line that `run` prints."""
    rng = random.Random(0)
    with Assistant(home) as assistant:
        for number in range(TELLS):
            progress("Telling", number, TELLS)
            time.sleep(rng.random())
            errand = f"buy {THINGS[number]}" if number < len(THINGS) else f"phone flat {number}"
            told = assistant.tell(f"remind me in one minute to {errand}", datetime.now(UTC) - timedelta(minutes=2))
            stored = time.monotonic()
            while told.id not in json.loads(run.readline())["evidence"]:
                pass
            yield time.monotonic() - stored


class Load:
    def __init__(self, api: httpx.AsyncClient, cue: str, mix: dict[str, int]) -> None:
        self.api, self.cue, self.mix, self.is_over = api, cue, mix, False
        self.hinted: list[list[float]] = [[] for _ in range(CLIENTS)]
        self.seconds, self.errors = defaultdict[str, list[float]](list), Counter[str]()
        asked = [unmarked(thread.matters[0].marked) for thread in read_threads() if thread.matters[0].act == "request"]
        self._requests = iter(random.Random(0).sample(asked, len(asked)))

    async def send(self, name: str, method: str, path: str, **options: Any) -> httpx.Response | None:
        began = time.monotonic()
        try:
            return (await self.api.request(method, f"/api{path}", **options)).raise_for_status()
        except httpx.HTTPError as error:
            self.errors[f"{name}: {error!r}"[:120]] += 1
            return None
        finally:
            self.seconds[name].append(time.monotonic() - began)

    async def film(self, frames: list[bytes]) -> float:
        began = time.monotonic()
        for number, frame in enumerate(frames):
            await asyncio.sleep(began + number / FRAMES_PER_SECOND - time.monotonic())
            await self.send("frame", "POST", "/frames", content=frame)
            progress("Filming", number + 1, len(frames))
        self.is_over = True
        return began

    async def listen(self, client: int) -> None:
        async with self.api.stream("GET", "/api/events") as stream:
            async for line in stream.raise_for_status().aiter_lines():
                if line.startswith("data: ") and "evidence" in (hint := json.loads(line[6:])):
                    self.hinted[client] += [time.monotonic()] if self.cue in hint["evidence"] else []
                    if client == 0:
                        await self.send("receipt", "POST", "/receipts", json={"hint_id": hint["id"]})
        self.errors["a stream of events ended"] += 1

    async def work(self, rng: random.Random) -> None:
        while any(self.mix.values()) and not self.is_over:
            [name], thing = rng.choices(list(self.mix), list(self.mix.values())), rng.choice(THINGS)
            method, path, options = {
                "recall": ("GET", "/recall", {"params": {"query": f"what happened with the {thing}?"}}),
                "ask": ("POST", "/ask", {"json": {"question": f"where is my {thing}?"}}),
                "entry": ("GET", f"/entries/{self.cue}", {}),
                "narration": ("POST", "/narrations", {"json": {"text": f"pick up the {thing}"}}),
                "tell": ("POST", "/tell", {"json": {"text": next(self._requests) if name == "tell" else ""}}),
                "forget": ("POST", "/forget", {"json": {"search": f"pick up the {thing}", "confirm": True}}),
            }.get(name, ("GET", f"/{name}", {}))
            await self.send(name, method, path, **options)


async def under_load(url: str, token: str, cue: str, frames: list[bytes], mix: dict[str, int]) -> tuple[Load, float]:
    async with httpx.AsyncClient(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120) as api:
        load = Load(api, cue, mix)
        listeners = [asyncio.create_task(load.listen(client)) for client in range(CLIENTS)]
        began, *_ = await asyncio.gather(load.film(frames), *(load.work(random.Random(n)) for n in range(CLIENTS)))
        for listener in listeners:
            if not listener.cancel() and listener.exception():
                load.errors[repr(listener.exception())] += 1
    return load, began


def jpegs(footage: list[Path], times: list[float], seconds: float) -> list[bytes]:
    shown = itertools.islice(videos.with_cat(videos.moving(footage), times), round(seconds * videos.RATE))
    frames = itertools.islice(shown, 0, None, videos.RATE // FRAMES_PER_SECOND)
    return [cv2.imencode(".jpg", cv2.resize(frame, (768, 432))[..., ::-1])[1].tobytes() for frame in frames]


def spread(seconds: list[float]) -> str:
    slow = sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1]
    return f"{len(seconds)}; median {statistics.median(seconds):.2f} s, 95% {slow:.2f} s, longest {max(seconds):.2f} s"


def main(options: argparse.Namespace) -> None:
    longest = videos.TRIGGER_SECONDS + 2
    times = [t for t in videos.trigger_times(1000) if t + longest < options.seconds]
    frames = jpegs(options.footage, times, options.seconds)
    mix = {name: share for name, share in (MIX | {"forget": options.forget}).items() if name not in options.without}
    with ExitStack() as stack:
        work = options.work or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        materials = Materials(work, options.footage, options.history, 0, 0, 0, Settings(), progress)
        home = stack.enter_context(materials.home())
        (home / "settings.toml").write_text(SETTINGS)
        with Assistant(home) as assistant:
            cue = assistant.tell(DIARY[0][1], datetime.now(UTC) - timedelta(days=1)).id
        run, serve = (stack.enter_context(started(home, *words)) for words in (["run"], ["serve", "--port", "0"]))
        address = json.loads(serve.readline())
        print(f"Requests that reached run: {spread(list(arrival_seconds(home, run)))}")
        load, began = asyncio.run(under_load(address["url"], address["token"], cue, frames, mix))
    delays = [
        max(next((at - began - t for at in own if 0 < at - began - t < longest), math.inf) for own in load.hinted)
        for t in times
    ]
    print(f"Triggers, to the last client: {spread(delays)}; over 2 s: {sum(delay > 2 for delay in delays)}")
    print(f"Requests: {sum(map(len, load.seconds.values())):,}; errors: {dict(load.errors) or 'none'}")
    for name, seconds in sorted(load.seconds.items()):
        print(f"  {name}: {spread(seconds)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", nargs="*", type=Path)
    parser.add_argument("--history", type=Path)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--work", type=Path, help="keeps the ingested year, as for `egocue bench`")
    parser.add_argument("--without", nargs="*", choices=MIX, default=[], help="requests that the clients leave out")
    parser.add_argument("--forget", action="store_true", help="one request in twenty erases something")
    main(parser.parse_args())
