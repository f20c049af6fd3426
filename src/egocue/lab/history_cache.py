"""Homes that hold one ingested history each, kept between evaluation runs."""

import hashlib
import tempfile
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from egocue.core.progress import Progress
from egocue.core.settings import Settings
from egocue.core.text_files import read_text
from egocue.memory_graph import compiler
from egocue.models.hub import fingerprint, model_folder
from egocue.models.onnx_cache import READER_WEIGHTS, SCREEN_WEIGHTS, cache_folder
from egocue.models.suite import Models
from egocue.models.thesaurus import THINGS
from egocue.runtime.assistant import Assistant


def cached_home(history: Path, settings: Settings, models: Models, progress: Progress, *, for_video: bool) -> Path:
    text = read_text(history)
    home = cache_folder() / "histories" / _key(text, settings)
    home.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(f"{home}.lock"):
        if not home.is_dir():
            with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
                draft = Path(scratch) / "home"
                with Assistant(draft, settings=settings, models=models, progress=progress) as assistant:
                    if text.strip():
                        assistant.ingest(history, for_video=False)
                draft.rename(home)
        if for_video:
            with Assistant(home, settings=settings, models=models, progress=progress) as assistant:
                assistant.memory.writer.add_looks(list(assistant.memory.graph.notes.values()))
    return home


def _key(history: str, settings: Settings) -> str:
    """Covers all that decides what an ingest stores."""
    offsets = [
        settings.zone.utcoffset(datetime(year, month, 20)) for year in range(2000, 2040) for month in range(1, 13)
    ]
    encoder = fingerprint(model_folder(settings.models.text_encoder))
    digest = hashlib.sha256(f"{compiler.VERSION} {encoder} {offsets} {history}".encode())
    for path in (READER_WEIGHTS, SCREEN_WEIGHTS, THINGS):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:24]
