"""Homes that hold one ingested history each, kept between evaluation runs."""

import hashlib
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from egocue.core.progress import Progress
from egocue.core.settings import Settings
from egocue.core.text_files import read_text
from egocue.lab.provenance import code_digest, zone_digest
from egocue.memory_graph.program.choice import SHIPPED, Choice, Program, ShippedProgram
from egocue.models.cache import cache_folder
from egocue.models.suite import Models
from egocue.runtime.assistant import Assistant


def cached_home(history: Path, settings: Settings, models: Models, progress: Progress, *, for_video: bool) -> Path:
    text, named, settings = read_text(history), settings, settings.with_program(SHIPPED)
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
    if named.memory.program in (None, SHIPPED):
        return home
    with closing(choice := Choice(home, named.memory.program)), FileLock(f"{home}.lock"):
        return choice.run(lambda program: rebuilt_home(home, program, home.parent, settings, models, progress))


def rebuilt_home(
    home: Path, program: Program, into: Path, settings: Settings, models: Models, progress: Progress
) -> Path:
    """A cached home with this program's keys: itself, or a copy that is kept in the given folder."""
    if program.construction == ShippedProgram().construction:
        return home
    copy = into / f"{home.name}-{program.construction}"
    if not copy.is_dir():
        with tempfile.TemporaryDirectory(dir=into) as scratch:
            draft = Path(shutil.copytree(home, Path(scratch) / "home"))
            with Assistant(draft, settings=settings, models=models, progress=progress, program=program) as assistant:
                assistant.memory.writer.construction.match(program)
            draft.rename(copy)
    return copy


def _key(history: str, settings: Settings) -> str:
    """Covers all that decides what an ingest stores."""
    code = code_digest("core", "store", "models", "perception", "memory_graph")
    encoder = Models(settings.models).export("text_encoder").fingerprint
    reading = f"{zone_digest(settings.zone)} {settings.intents.model_dump_json()}"
    if settings.asks_endpoint_for("cues"):
        reading += f" {settings.endpoint.address} {settings.endpoint.model} {settings.endpoint.prompt_chars}"
    return hashlib.sha256(f"{code} {encoder} {reading} {history}".encode()).hexdigest()[:24]
