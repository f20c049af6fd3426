"""Picks the image encoder's back end by trying each on this machine, once."""

import json
import logging
import platform
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np

from egocue.core.memories import short_id
from egocue.core.settings import Backend, ModelSettings
from egocue.models.cache import cache_folder
from egocue.models.hardware import Hardware
from egocue.models.onnx_cache import Export, recipe
from egocue.models.sessions import available_cores
from egocue.models.towers import Tower

log = logging.getLogger(__name__)

MIN_COSINE = 0.99
ROUNDS = 2


@dataclass(frozen=True, slots=True)
class Trial:
    backend: Backend
    seconds: float
    cosine: float
    """The worst, to the original in torch and float32."""


def candidates(settings: ModelSettings) -> list[Backend]:
    """The edge profile does without torch, which takes longer to import than a run may take to start."""
    on_onnx: list[Backend] = ["onnx-int8", "onnx-fp32"]
    if settings.profile != "workstation":
        return on_onnx
    if settings.device != "cpu":
        return ["torch-fp16", "torch-fp32"] if settings.device == "mps" else ["torch-fp16", "torch-bf16", "torch-fp32"]
    return [*on_onnx, "torch-bf16" if Hardware.of(settings).has_bfloat() else "torch-fp32"]


def pick(export: Export, backends: Sequence[Backend], hardware: Hardware, load: Callable[[Backend], Tower]) -> Backend:
    key = short_id("b", export.fingerprint, recipe("image_encoder"), backends, hardware, _machine())
    record = cache_folder() / "backends" / f"{key}.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        return backends[backends.index(json.loads(record.read_text(encoding="utf-8"))["picked"])]
    log.info("Timing the image encoder's back ends; this happens once.")
    trials = [_try(backend, load(backend), export) for backend in backends]
    picked = best(trials)
    with suppress(OSError):  # On a read-only system it is measured at each start.
        record.parent.mkdir(parents=True, exist_ok=True)
        figures = {trial.backend: [trial.seconds, trial.cosine] for trial in trials}
        record.write_text(json.dumps({"picked": picked, "trials": figures}), encoding="utf-8")
    return picked


def best(trials: Sequence[Trial]) -> Backend:
    """The fastest that is true to the original, or else the truest."""
    if true := [trial for trial in trials if trial.cosine >= MIN_COSINE]:
        return min(true, key=lambda trial: trial.seconds).backend
    return max(trials, key=lambda trial: np.nan_to_num(trial.cosine)).backend


def _try(backend: Backend, tower: Tower, export: Export) -> Trial:
    with np.load(export.folder / "trial.npz") as trial:
        pixels, vectors = trial["pixels"], trial["vectors"]
    cosine, seconds = float((tower(pixels)[:, 0] * vectors).sum(axis=1).min()), []
    for frame in [*pixels] * ROUNDS:
        began = time.perf_counter()
        tower(frame[None])
        seconds.append(time.perf_counter() - began)
    return Trial(backend, min(seconds), cosine)


def _machine() -> list[object]:
    facts: list[object] = [platform.machine(), platform.system(), available_cores()]
    with suppress(OSError):
        lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").split("\n\n")[0].splitlines()
        facts += [line for line in lines if line.startswith(("model name", "flags", "Features", "CPU part"))]
    for package in ("onnxruntime", "torch"):
        with suppress(PackageNotFoundError):
            facts.append(version(package))
    return facts
