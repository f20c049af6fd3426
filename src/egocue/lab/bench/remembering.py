"""The measures of the memory: taking in a history, and stepping with it."""

import itertools
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from unittest.mock import patch

import numpy as np

from egocue.core.events import Event, Observation, Receipt, Scene, Tick
from egocue.core.progress import in_batches
from egocue.lab.bench import videos
from egocue.lab.bench.materials import Materials, Measure
from egocue.models.suite import Models
from egocue.models.text_model import TextModel
from egocue.runtime.assistant import Assistant

STEP_FRAMES, STEP_ROUNDS = 60, 10


def ingest(materials: Materials) -> Iterator[Measure]:
    encoder, texts = Models(materials.settings.models).text_encoder, [text for _, text in materials.year]
    began = time.perf_counter()
    encoder.encode(texts, materials.progress)
    embedding = time.perf_counter() - began
    yield Measure("ingest.entries", len(texts), "")
    yield Measure("ingest.embedding_alone", embedding, "s")
    run = materials.ingest(1)
    yield Measure("ingest.year", run.seconds, "s")
    yield Measure("ingest.over_embedding", run.seconds / embedding, "x")
    yield Measure("ingest.memory", run.peak_bytes / 1e9, "GB")


def steps(materials: Materials) -> Iterator[Measure]:
    yield Measure("step.p95", _step_ms(materials, 1), "ms")


def decade(materials: Materials) -> Iterator[Measure]:
    one, ten = materials.ingest_seconds(1), materials.ingest_seconds(10)
    yield Measure("decade.entries", 10 * len(materials.year), "")
    yield Measure("decade.ingest", ten, "s")
    yield Measure("decade.over_year", ten / one, "x")
    small, large = _step_ms(materials, 1), _step_ms(materials, 10)
    yield Measure("decade.step.p95", large, "ms")
    yield Measure("decade.step.over_year", large / small, "x")


def _step_ms(materials: Materials, years: int) -> float:
    """Each second brings a tick, a frame, and a scene or a narration to store. Time inside the models is taken off."""
    models, in_models, real_run, costs = Models(materials.settings.models), [0.0], TextModel.run, []

    def timed_run(*arguments: Any) -> Iterator[Any]:
        began = time.perf_counter()
        results = list(real_run(*arguments))
        in_models[0] += time.perf_counter() - began
        return iter(results)

    views = models.image_encoder.views_of_each(list(itertools.islice(videos.moving(materials.footage, 1), STEP_FRAMES)))
    narrations = itertools.cycle(text for _, text in materials.year[::7] if len(text) < 80)
    with materials.home(years) as home, Assistant(home, settings=materials.settings, models=models) as assistant:
        for for_video in (True, False):
            assistant.prepare(materials.start, for_video=for_video)
        with patch.object(TextModel, "run", timed_run):
            for [t] in in_batches(range(STEP_FRAMES * STEP_ROUNDS), 1, "Timing steps", materials.progress):
                now, frame = materials.start + timedelta(seconds=t), views[t % STEP_FRAMES]
                things = tuple(models.image_encoder.things_in(frame, 0, 4))
                stored = Scene("", things, frame, now) if t % 2 else Observation(next(narrations, "look around"))
                events: list[Event] = [Tick(), Observation(views=frame), stored]
                for event in events:
                    in_models[0], began = 0.0, time.perf_counter()
                    hint = assistant.step(event, now, t).hint
                    if not isinstance(event, Tick):  # Ticks cost nothing, and would flatter the figure.
                        costs.append(time.perf_counter() - began - in_models[0])
                    if hint:
                        assistant.step(Receipt(hint.id), now, t)
    return 1000 * float(np.percentile(costs, 95))
