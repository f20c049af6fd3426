"""Opens a model on ONNX Runtime, and shares out the cores."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from egocue.core.errors import ModelError

NICENESS = 10


def open_session(model: Path | bytes, threads: int, device: str = "cpu") -> Any:
    """A CUDA device is used only where the GPU build of ONNX Runtime is installed."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or available_cores()
    options.log_severity_level = 3
    # Models and decoders share a few cores, and a thread that spins while it waits slows those at work.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers: list[Any] = ["CPUExecutionProvider"]
    if device.startswith("cuda") and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        providers.insert(0, ("CUDAExecutionProvider", {"device_id": int(device.partition(":")[2] or 0)}))
    try:
        return onnxruntime.InferenceSession(model, options, providers=providers)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        name = model if isinstance(model, Path) else "The model"
        raise ModelError(f"{name} is damaged; delete its folder to have it made again ({error})") from None


def yield_the_cores() -> None:
    """On Linux it holds for this thread alone, and for those that a model starts when this one loads it."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(NICENESS)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
