"""Writes the model folder that an edge device runs from."""

import shutil
import tempfile
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.progress import Progress, in_batches
from egocue.core.settings import Settings
from egocue.models.onnx_cache import MANIFEST
from egocue.models.suite import PARTS, Models


def write_model_folder(folder: Path, settings: Settings, progress: Progress, *, voice: bool) -> int:
    """Replaces an earlier export and touches nothing else. Returns the folder's size in bytes."""
    settings = settings.changed("models", folder=None)
    parts = [part for part in PARTS if part != "captioner" or settings.perception.captions]
    for part in parts:
        if (folder / part).exists() and not (folder / part / MANIFEST).is_file():
            raise InputError(f"{folder / part}: is in the way, and egocue did not make it; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    models = Models(settings.models)
    for [part] in in_batches(parts, 1, "Exporting models", progress):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            # Without the cache's modes, some of which would keep a service's user out.
            draft = shutil.copytree(models.export(part).folder, Path(scratch) / part, copy_function=shutil.copyfile)
            shutil.rmtree(folder / part, ignore_errors=True)
            draft.rename(folder / part)
    if voice:
        from egocue.runtime.voice import fetch_voice_models

        fetch_voice_models(settings, folder)
    return sum(path.stat().st_size for part in (*parts, "voice") for path in (folder / part).rglob("*"))
