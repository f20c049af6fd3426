"""ONNX copies of the models, made once and shared by all wearers."""

import hashlib
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from egocue.core.errors import ModelError
from egocue.models.hub import fingerprint
from egocue.models.thesaurus import THINGS

log = logging.getLogger(__name__)

PACKAGE = Path(__file__).parent
READER_WEIGHTS = PACKAGE / "weights" / "reader.safetensors"
INTENT_WEIGHTS = PACKAGE / "weights" / "intents.safetensors"
SCREEN_WEIGHTS = PACKAGE / "weights" / "screen.safetensors"
BACKDROP = PACKAGE / "data" / "backdrop.txt"

EXPORT_VERSION = 2
_BUILT_IN = {
    "text_encoder": (),
    "reader": (READER_WEIGHTS, THINGS),
    "intent_reader": (INTENT_WEIGHTS, THINGS),
    "image_encoder": (BACKDROP,),
}


def cache_folder() -> Path:
    return Path(os.environ.get("EGOCUE_CACHE") or user_cache_path("egocue", appauthor=False)).expanduser()


def export_folder(part: str, model: Path) -> Path:
    digest = hashlib.sha256(f"{EXPORT_VERSION} {fingerprint(model)}".encode())
    for path in _BUILT_IN[part]:
        digest.update(path.read_bytes())
    return cache_folder() / "onnx" / f"{part}-{digest.hexdigest()[:16]}"


def exported(part: str, model: Path) -> Path:
    """The folder with this part's ONNX files. The export runs in a process of its own, which frees torch after it."""
    target = export_folder(part, model)
    if target.is_dir():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if not target.is_dir():
            log.info("Exporting the %s to ONNX; this happens once, and takes a minute or so.", part.replace("_", " "))
            draft = Path(scratch) / "export"
            draft.mkdir()
            command = [sys.executable, "-P", "-m", "egocue.models.export", part, str(model), str(draft)]
            result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
            if result.returncode:
                cause = (result.stderr.strip().splitlines() or [f"exit status {result.returncode}"])[-1]
                raise ModelError(f"{model}: cannot be used as the {part.replace('_', ' ')} ({cause})")
            draft.rename(target)
    return target


def open_session(path: Path, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or available_cores()
    options.log_severity_level = 3
    # Several models share a few cores; one that spins while idle slows the one at work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise ModelError(f"{path} is damaged; delete its folder to have it made again ({error})") from None


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
