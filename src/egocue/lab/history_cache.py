"""Homes that hold one ingested history each, kept between evaluation runs."""

import hashlib
import tempfile
from pathlib import Path

from filelock import FileLock

from egocue.core.progress import Progress
from egocue.core.settings import Settings
from egocue.core.text_files import read_text
from egocue.lab.provenance import code_digest, zone_digest
from egocue.models.onnx_cache import cache_folder
from egocue.models.suite import Models
from egocue.runtime.assistant import Assistant


def cached_home(history: Path, settings: Settings, models: Models, progress: Progress, *, for_video: bool) -> Path:
    text = read_text(history)
    home = cache_folder() / "histories" / _key(text, settings)
    home.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(f"{home}.lock"):
        if not home.is_dir():
            with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
                draft = Path(scratch) / "home"
                with Assistant(draft, settings=settings, models=models, progress=progress, strict=True) as assistant:
                    if text.strip():
                        assistant.ingest(history, for_video=False)
                draft.rename(home)
        if for_video:
            with Assistant(home, settings=settings, models=models, progress=progress) as assistant:
                memory = assistant.memory
                memory.writer.add_looks([*memory.graph.watched(), *memory.cues(None)])
    return home


def _key(history: str, settings: Settings) -> str:
    """Covers all that decides what an ingest stores."""
    code = code_digest("core", "store", "models", "perception", "memory_graph")
    encoder = Models(settings.models).export("text_encoder").fingerprint
    reading = f"{zone_digest(settings.zone)} {settings.intents.model_dump_json()}"
    if settings.asks_endpoint_for("cues"):
        reading += f" {settings.endpoint.address} {settings.endpoint.model} {settings.endpoint.prompt_chars}"
    return hashlib.sha256(f"{code} {encoder} {reading} {history}".encode()).hexdigest()[:24]
