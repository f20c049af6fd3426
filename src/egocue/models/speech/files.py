"""Finds the speech models' files: in an exported folder, on this machine or, failing both, on the hub."""

import logging
import re
import shutil
from pathlib import Path

from egocue.core.errors import ModelError
from egocue.core.settings import Settings
from egocue.models.cache import cache_folder, convert, make_once
from egocue.models.hub import fingerprint, model_folder
from egocue.models.speech.extra import library

log = logging.getLogger(__name__)

_VOICES = "rhasspy/piper-voices"
_VOICE_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]+)_[A-Z]+)-(?P<person>\w+)-(?P<quality>\w+)")
_SUBFOLDER, _RECOGNISER, _SPEAKER = "voice", "recogniser", "speaker.onnx"
# Given a folder with no tokenizer, faster-whisper would fetch one from the hub.
_CONVERTED = ("model.bin", "tokenizer.json")


def recogniser_folder(settings: Settings) -> Path:
    if exported := exported_folder(settings):
        return _whole(exported / _RECOGNISER, *_CONVERTED)
    folder = Path(settings.voice.recogniser).expanduser()
    if (folder / "model.bin").is_file():
        return _whole(folder, *_CONVERTED)
    return _converted(model_folder(settings.voice.recogniser))


def speaker_file(settings: Settings) -> Path:
    """The voice's ONNX file. Its configuration lies beside it."""
    if exported := exported_folder(settings):
        path = exported / _SPEAKER
    elif name := _VOICE_NAME.fullmatch(settings.voice.speaker):
        path = _downloaded(name)
    else:
        path = Path(settings.voice.speaker).expanduser()
        if not path.is_file():
            raise ModelError(f"{path}: neither a file nor the name of a Piper voice, such as en_US-john-medium")
    _whole(path.parent, path.name, configuration_of(path).name)
    return path


def configuration_of(speaker: Path) -> Path:
    return speaker.with_name(f"{speaker.name}.json")


def copy_models(settings: Settings, into: Path) -> None:
    recogniser, speaker, target = recogniser_folder(settings), speaker_file(settings), into / _SUBFOLDER
    if target.resolve() == recogniser.parent.resolve():
        return
    try:
        shutil.copytree(recogniser, target / _RECOGNISER, copy_function=shutil.copyfile, dirs_exist_ok=True)
        shutil.copyfile(speaker, target / _SPEAKER)
        shutil.copyfile(configuration_of(speaker), configuration_of(target / _SPEAKER))
    except OSError as error:
        raise ModelError(f"{target}: the speech models cannot be written ({error.strerror or error})") from None


def exported_folder(settings: Settings) -> Path | None:
    folder = Path(settings.models.folder).expanduser() / _SUBFOLDER if settings.models.folder else None
    return folder if folder and folder.is_dir() else None


def _whole(folder: Path, *names: str) -> Path:
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise ModelError(f"{folder}: lacks {' and '.join(missing)}")
    return folder


def _converted(model: Path) -> Path:
    def make(out: Path) -> None:
        library("ctranslate2")
        log.info("Converting the speech recogniser; this happens once.")
        convert(["egocue.models.speech.convert"], model, out, "speech recogniser")

    make_once(target := cache_folder() / "ctranslate2" / f"recogniser-{fingerprint(model)}", make)
    return _whole(target, *_CONVERTED)


def _downloaded(name: re.Match[str]) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    model = f"{name['language']}/{name['locale']}/{name['person']}/{name['quality']}/{name[0]}.onnx"
    cached = try_to_load_from_cache(_VOICES, model)
    if isinstance(cached, str) and configuration_of(Path(cached)).is_file():
        return Path(cached)
    log.info("Downloading the voice %s; this happens once.", name[0])
    try:
        hf_hub_download(_VOICES, f"{model}.json")
        return Path(hf_hub_download(_VOICES, model))
    except Exception as error:  # The hub client raises the errors of whichever HTTP library it uses.
        raise ModelError(
            f"The voice {name[0]} is not on this machine and could not be downloaded ({type(error).__name__}). With a "
            "network, run `egocue doctor --download`; or name an .onnx file as speaker under [voice] in settings.toml."
        ) from None
