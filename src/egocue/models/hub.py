"""Finds a model's files: in a local folder, in the Hugging Face cache, or, failing both, on the hub."""

import hashlib
import logging
from functools import cache
from pathlib import Path

from egocue.core.errors import ModelError

log = logging.getLogger(__name__)

_NEEDED = ("config.json", "tokenizer.json")
_SAMPLE_BYTES = 2**20


def cached_folder(name: str) -> Path | None:
    """Where the model is on this machine. Never touches the network."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        from huggingface_hub import try_to_load_from_cache

        try:
            config = try_to_load_from_cache(name, "config.json")
        except ValueError:
            return None
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
    return folder if _is_whole(folder) else None


def model_folder(name: str) -> Path:
    if folder := cached_folder(name):
        return folder
    if Path(name).expanduser().is_dir():
        raise ModelError(f"{name}: a model folder must hold {', '.join(_NEEDED)} and model.safetensors")
    if name.startswith((".", "~")) or Path(name).is_absolute():
        raise ModelError(f"{name}: no such model folder")
    from huggingface_hub import snapshot_download

    log.info("Downloading %s; this happens once.", name)
    try:
        snapshot_download(name, allow_patterns=["*.json", "*.jinja", "model*.safetensors"], ignore_patterns=["*/*"])
        cause = "it lacks a tokenizer.json or safetensors weights, or the download was cut off"
    except Exception as error:  # The hub client raises the errors of whichever HTTP library it uses.
        cause = type(error).__name__
    if folder := cached_folder(name):
        return folder
    raise ModelError(
        f"The model {name} is not on this machine and could not be downloaded ({cause}). With a network, run "
        f"`egocue doctor --download` or `hf download {name}`; or name a local folder under [models] in settings.toml."
    )


@cache
def fingerprint(folder: Path) -> str:
    """Names a model by a sample of its weights, so that it is known again under any name or in any folder."""
    digest = hashlib.sha256()
    for path in sorted(folder.glob("model*.safetensors")):
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in (0, size // 2, max(0, size - _SAMPLE_BYTES)):
                file.seek(offset)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]


def _is_whole(folder: Path) -> bool:
    return all((folder / name).is_file() for name in _NEEDED) and any(folder.glob("model*.safetensors"))
