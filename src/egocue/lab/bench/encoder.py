"""The image encoder's back ends against the model as transformers runs it."""

import itertools
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from egocue.core.memories import Vectors
from egocue.core.progress import in_batches
from egocue.lab.bench import videos
from egocue.lab.bench.materials import Materials, Measure
from egocue.models import picking
from egocue.models.hub import model_folder
from egocue.models.pixels import to_pixels
from egocue.models.suite import Models

FRAMES, SECONDS_APART = 30, 12
PAUSE_SECONDS = 0.05
"""For the threads of the back end before to stop spinning."""


def encoder(materials: Materials) -> Iterator[Measure]:
    models = Models(materials.settings.models)
    has_bfloat = models.hardware.has_bfloat()
    import torch
    from transformers import SiglipVisionModel

    original = SiglipVisionModel.from_pretrained(model_folder(models.settings.image_encoder), dtype=torch.float32)
    original = original.to(models.hardware.device).eval()

    def as_published(pixels: Vectors) -> Vectors:
        with torch.inference_mode():
            pooled = original(pixel_values=torch.from_numpy(pixels).to(original.device)).pooler_output
            return np.asarray(torch.nn.functional.normalize(pooled, dim=-1).cpu())[None]

    backends = {*picking.candidates(models.settings), models.backend} - {"torch-fp32"}
    runs: dict[str, Callable[[Vectors], Vectors]] = {"torch-fp32": as_published}
    runs |= {name: models.tower(name) for name in sorted(backends)}
    runs |= {"torch-bf16": models.tower("torch-bf16")} if has_bfloat and "torch-bf16" not in runs else {}
    images = list(itertools.islice(videos.moving(materials.footage, 1), 0, FRAMES * SECONDS_APART, SECONDS_APART))
    seconds, vectors = defaultdict[str, list[float]](list), defaultdict[str, list[Vectors]](list)
    for [image] in in_batches(images, 1, "Timing the image encoder", materials.progress):
        pixels = to_pixels(image, original.config.image_size)
        for name, run in runs.items():
            time.sleep(PAUSE_SECONDS)
            began = time.perf_counter()
            vectors[name].append(run(pixels)[0, 0])
            seconds[name].append(time.perf_counter() - began)
    for name in runs:
        yield Measure(f"encoder.{name}", 1000 * statistics.median(seconds[name]), "ms")
    picked = models.backend
    yield Measure("encoder.speedup", statistics.median(seconds["torch-fp32"]) / statistics.median(seconds[picked]), "x")
    cosines = (np.array(vectors[picked]) * vectors["torch-fp32"]).sum(axis=1)
    yield Measure("encoder.least_cosine", float(cosines.min()), "")
