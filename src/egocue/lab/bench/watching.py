"""The measures of whole runs over video."""

import json
import math
import statistics
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import av
import numpy as np

from egocue.core.progress import Progress
from egocue.lab.bench import videos
from egocue.lab.bench.materials import Materials, Measure
from egocue.lab.bench.plain import LANGUAGE_MODEL
from egocue.lab.bench.processes import Job
from egocue.models.hub import model_folder
from egocue.perception.video import VideoFile
from egocue.runtime.assistant import Assistant
from egocue.runtime.demo import DIARY

PLAIN_FRAMES = 8
TRIGGERS = 20
STILL_SECONDS, SETTLING_SECONDS = 45, 15
MINUTES_AVERAGED = 15
REAL_TIME = "x real time"


def throughput(materials: Materials) -> Iterator[Measure]:
    video, seconds = materials.video(), materials.seconds
    began = time.perf_counter()
    with VideoFile(video) as file:
        for _ in file.frames():
            pass
    yield Measure("throughput.floor", seconds / (time.perf_counter() - began), REAL_TIME)
    with materials.home() as home:
        before = _size(home)
        run = materials.watch(video, home).finish()
        growth = _size(home) - before
    yield Measure("throughput.egocue", seconds / run.seconds, REAL_TIME)
    plain = _plain_seconds(materials, video)
    yield Measure("throughput.plain", seconds / plain, REAL_TIME)
    yield Measure("throughput.over_plain", plain / run.seconds, "x")
    yield Measure("sampled_frames", run.notes["counts"].get("frames", 0) / seconds, "/s")
    yield Measure("captions", run.notes["counts"].get("captions", 0) * 60 / seconds, "/min")
    yield Measure("first_decision", run.notes.get("first_decision", math.inf) - run.began, "s")
    yield Measure("store_growth", growth * 3600 / seconds / 1e6, "MB/h")
    yield Measure("memory", run.peak_bytes / 1e9, "GB")
    with materials.home() as home:
        run = materials.watch(video, home, perception={"captions": False}).finish()
    yield Measure("memory.captions_off", run.peak_bytes / 1e9, "GB")


def latency(materials: Materials) -> Iterator[Measure]:
    """From a trigger's first frame going into a pipe to the hint's coming out. The gate lets the hint be repeated."""
    times = videos.trigger_times(TRIGGERS)
    camera = _Camera(materials.trigger_video(times), materials.progress)
    with materials.home() as home:
        with Assistant(home, settings=materials.settings) as assistant:
            cue = assistant.tell(DIARY[0][1], materials.year[-1][0]).id
            assistant.prepare(materials.start, for_video=True)
        policy: dict[str, object] = {"occasion_hours": 0, "gap_seconds": 0, "hints_per_hour": 100_000}
        run = materials.watch("-", home, policy=policy).finish(camera.play)
    said = [run.began + t - camera.began for t, line in run.lines if cue in json.loads(line)["evidence"]]
    longest = videos.TRIGGER_SECONDS + 2
    delays = sorted(next((hint - t for hint in said if 0 < hint - t < longest), math.inf) for t in times)
    yield Measure("trigger_to_hint.median", statistics.median(delays), "s")
    yield Measure("trigger_to_hint.p95", delays[math.ceil(0.95 * len(delays)) - 1], "s")
    yield Measure("first_decision.live", run.notes.get("first_decision", math.inf) - run.began, "s")
    yield Measure("memory.live", run.peak_bytes / 1e9, "GB")


def still(materials: Materials) -> Iterator[Measure]:
    camera = _Camera(materials.still_video(STILL_SECONDS), materials.progress)
    with materials.home() as home:
        run = materials.watch("-", home).finish(camera.play)
    first, last = np.interp([SETTLING_SECONDS, STILL_SECONDS], [t for t, _ in run.cpu], [cpu for _, cpu in run.cpu])
    yield Measure("still_scene", 100 * (last - first) / (STILL_SECONDS - SETTLING_SECONDS), "% of a core")


def day(materials: Materials) -> Iterator[Measure]:
    """Memory in the second quarter of an hour of video, and in the last."""
    video = materials.long_video()
    with materials.home() as home:
        before = _size(home)
        run = materials.watch(video, home).finish()
        growth = _size(home) - before
    sizes = [size / 1e9 for _, size in run.notes["memory"]]
    span = max(1, min(MINUTES_AVERAGED, len(sizes) // 3))
    early, late = statistics.mean(sizes[span : 2 * span] or sizes), statistics.mean(sizes[-span:])
    yield Measure("day.hours", materials.hours, "h")
    yield Measure("day.moving", 100 * materials.moving, "%")
    yield Measure("day.scenes", run.notes["counts"].get("scenes", 0), "")
    yield Measure("day.memory", late, "GB")
    yield Measure("day.memory_growth", 100 * (late / early - 1), "%")
    yield Measure("day.store_growth", growth / materials.hours / 1e6, "MB/h")


class _Camera:
    """Writes a video as MPEG-TS at its own pace."""

    def __init__(self, video: Path, progress: Progress) -> None:
        self._video, self._progress, self.began = video, progress, 0.0

    def play(self, pipe: IO[bytes]) -> None:
        with av.open(f"file:{self._video}") as source, av.open(pipe, "w", format="mpegts") as out:
            stream, self.began = out.add_stream_from_template(source.streams.video[0]), time.time()
            for number, packet in enumerate(packet for packet in source.demux(video=0) if packet.size):
                time.sleep(max(0.0, self.began + number / videos.RATE - time.time()))
                packet.stream = stream
                out.mux(packet)
                pipe.flush()
                self._progress("Playing a video", number + 1, source.streams.video[0].frames)


def _plain_seconds(materials: Materials, video: Path) -> float:
    """It is too slow to see the video out, so its time for the first frames is carried on to the rest."""
    for name in (LANGUAGE_MODEL, materials.settings.models.captioner):
        model_folder(name)
    with materials.home() as home:
        job = Job(["plain", video, PLAIN_FRAMES], home, materials.settings, materials.progress)
        run = replace(job, module="egocue.lab.bench.plain").finish()
    finished, frames = run.notes["finished"], materials.seconds * materials.settings.perception.frames_per_second
    each = (finished[-1] - finished[0]) / max(1, len(finished) - 1)
    return float(finished[0] - run.began + each * (frames - 1))


def _size(home: Path) -> int:
    return sum(path.stat().st_size for path in home.iterdir())
