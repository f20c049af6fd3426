"""Checks the settings, models, decoders and store."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import av
import numpy as np

from egocue.core.errors import EgocueError, ModelError, StoreError
from egocue.core.program import Episode
from egocue.core.progress import Progress, silent
from egocue.core.settings import SETTINGS_FILE, Settings
from egocue.memory_graph.program.choice import SHIPPED, Choice, promotions
from egocue.memory_graph.program.sandbox import why_no_sandbox
from egocue.memory_graph.program.tools import LanguageTools
from egocue.models.hub import cached_folder
from egocue.models.onnx_cache import export_folder
from egocue.models.suite import Models
from egocue.policies.learnt.policy import load_policy, policy_path
from egocue.runtime.delivery import function_named
from egocue.runtime.remote import check_server
from egocue.runtime.stages import replacement
from egocue.store.failures import DamagedError
from egocue.store.store import STORE_FILE, Store

DECODERS = ("h264", "hevc", "vp9", "av1", "mpeg4", "mjpeg", "gif")
FAULTS_NAMED = 3

_OPTIONAL = {"step_reader": "only procedures need it", "reranker": "search works without it, but finds less"}
_BLANK = np.zeros((64, 64, 3), np.uint8)
_TRIALS: dict[str, Callable[[Models], object]] = {
    "text_encoder": lambda models: models.text_encoder.encode(["a trial"]),
    "reranker": lambda models: models.reranker.relevance("a trial", ["a trial"]),
    "reader": lambda models: models.reader.read(["a trial"]),
    "intent_reader": lambda models: models.intent_reader.read(["a trial"]),
    "step_reader": lambda models: models.step_reader.read(["a trial"]),
    "image_encoder": lambda models: (models.image_encoder.views(_BLANK), models.image_encoder.looks(["a trial"])),
    "captioner": lambda models: models.captioner.caption(_BLANK),
}


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    ok: bool
    detail: str


def examine(home: Path, settings_file: Path | None, *, download: bool, progress: Progress = silent) -> Iterator[Check]:
    """Runs each model once. Only with `download` is a missing one fetched."""
    settings, path = Settings(), settings_file or home / SETTINGS_FILE
    try:
        settings = Settings.load(settings_file) if settings_file else Settings.of_home(home)
        for stage, named in settings.stages:
            replacement(stage, None, named)
        for action in settings.actions.values():
            if action.call:
                function_named(action.call)
        yield Check("settings", True, f"{path if path.is_file() else 'the defaults'}; time zone {_zone(settings)}")
    except EgocueError as error:
        yield Check("settings", False, str(error))
    yield _check("store", partial(check_store, home, progress))
    yield _check("memory program", partial(_program, home, settings))
    yield _check("decoders", _decoders)
    for part in _TRIALS:
        if part != "captioner" or (settings.perception.captions and not settings.stages.captioner):
            yield _check(part.replace("_", " "), partial(_model, part, settings, download))
    if policy := policy_path(settings.policy.use, home):
        yield _check("policy", partial(_policy, policy, settings))
    if settings.models.profile == "endpoint":
        yield _check("endpoint", partial(check_server, settings))
    if download and find_spec("piper"):
        from egocue.runtime.voice import fetch_voice_models

        yield _check("voice", partial(fetch_voice_models, settings))


def _program(home: Path, settings: Settings) -> str:
    with closing(Choice(home, settings.memory.program)) as choice:
        choice.run(lambda program: program.construct(Episode("", datetime.now(), "A trial.", "told"), LanguageTools()))
    promoted = [version.origin for version in promotions(home)] if not settings.memory.program else []
    name = next(reversed(promoted), settings.memory.program or SHIPPED)
    return (
        "the shipped one runs"
        if name == SHIPPED
        else f"{name} runs {'without a' if why_no_sandbox() else 'in the'} sandbox"
    )


def _policy(path: Path, settings: Settings) -> str:
    return f"{path} decides for: {', '.join(load_policy(path, Models(settings.models)).domains)}"


def _check(name: str, trial: Callable[[], str]) -> Check:
    try:
        return Check(name, True, trial())
    except EgocueError as error:
        return Check(name, False, str(error))


def _zone(settings: Settings) -> str:
    return settings.timezone or f"{datetime.now(settings.zone):%Z}, the system's"


def check_store(home: Path, progress: Progress = silent) -> str:
    if not (home / STORE_FILE).exists():
        with closing(sqlite3.connect(":memory:")) as probe:
            if ("ENABLE_FTS5",) not in probe.execute("PRAGMA compile_options").fetchall():
                raise StoreError("this Python's SQLite was built without FTS5")
        return f"none yet; it will be made in {home}"
    with closing(Store(home)) as store:
        if faults := store.faults(progress):
            more = f"; and {len(faults) - FAULTS_NAMED} more" if faults[FAULTS_NAMED:] else ""
            raise DamagedError("; ".join(faults[:FAULTS_NAMED]) + more, store.path)
        counts = (
            f"{store.entries.count():,} entries, {len(store.notes.all()):,} notes, {len(store.hints.all()):,} hints"
        )
        return f"{store.path}; format {store.format_version}; {counts}"


def _decoders() -> str:
    def available(name: str) -> bool:
        try:
            return av.Codec(name, "r").is_decoder
        except ValueError:
            return False

    if missing := [name for name in DECODERS if not available(name)]:
        raise EgocueError(f"PyAV {av.__version__} has no decoder for {', '.join(missing)}")
    return f"PyAV {av.__version__}: {', '.join(DECODERS)}"


def _model(part: str, settings: Settings, download: bool) -> str:
    models = Models(settings.models)
    name = str(Path(settings.models.folder, part)) if settings.models.folder else models.name_of(part)
    if part in _OPTIONAL and settings.models.folder and not Path(name).expanduser().exists():
        return f"{_OPTIONAL[part]}; to add it, make the folder again with `egocue models export`"
    if not (download or settings.models.folder):
        if (folder := cached_folder(name)) is None:
            lack = f"{name} is not on this machine; run `egocue doctor --download`"
            if part == "reranker":
                return f"{_OPTIONAL[part]}. {lack}"
            raise ModelError(lack)
        is_exported = part != "captioner" or settings.models.profile != "workstation"
        if is_exported and not export_folder(part, folder).is_dir():
            return f"{name} is here, and will be exported to ONNX on first use"
    _TRIALS[part](models)
    return f"{name}{f' on {models.backend}' if part == 'image_encoder' else ''} runs"
