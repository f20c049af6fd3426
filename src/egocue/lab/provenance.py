"""All that decides a run's predictions, so that it can be told from another run and repeated."""

import hashlib
from datetime import datetime, tzinfo
from functools import cache
from importlib.metadata import version
from pathlib import Path

from egocue.core.memories import short_id
from egocue.core.policy_files import RULES
from egocue.core.settings import ModelSettings, Settings
from egocue.core.text_files import Record
from egocue.datasets.cases import CaseFolder
from egocue.lab.player import Setup
from egocue.lab.systems.catalogue import CAPTION_PROMPT, system_named
from egocue.memory_graph.program.choice import SHIPPED
from egocue.models.hub import fingerprint, model_folder
from egocue.models.suite import Models
from egocue.runtime.remote import remote_prompts

PACKAGE = Path(__file__).parents[1]


@cache
def code_digest(*packages: str) -> str:
    """A hash of the code, weights and data in these subpackages, or in all. Line ends do not count."""
    digest = hashlib.sha256()
    for package in packages or ("",):
        files = {path.relative_to(PACKAGE).as_posix(): path for path in (PACKAGE / package).rglob("*")}
        for _, path in sorted(files.items()):
            if path.suffix in (".py", ".txt", ".safetensors"):
                digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def zone_digest(zone: tzinfo) -> str:
    """The system's zone may have no name, so it is known by its offsets."""
    offsets = [zone.utcoffset(datetime(year, month, 20)) for year in range(2000, 2040) for month in range(1, 13)]
    return hashlib.sha256(str(offsets).encode()).hexdigest()[:8]


def describe(folder: CaseFolder, setup: Setup) -> Record:
    settings, system = setup.settings, system_named(setup.system)
    filmed = sum(map(folder.is_filmed, folder.cases))
    parts = ["text_encoder", "reader"]
    parts += ["image_encoder"] if filmed else []
    parts += ["captioner"] if filmed and settings.perception.captions and not settings.stages.captioner else []
    parts += ["language_model"] if system.prompts and not settings.endpoint.url else []
    each = folder.digests()
    return {
        "egocue": {"version": version("egocue"), "code": code_digest()},
        "system": setup.system,
        "policy": hashlib.sha256(setup.policy.read_bytes()).hexdigest()[:16] if setup.policy else RULES,
        "program": short_id("p", setup.program) if setup.program else SHIPPED,
        "mode": setup.mode,
        "input": "narrations" if not filmed else "pixels" if filmed == len(folder.cases) else "pixels and narrations",
        "settings": settings.model_dump(mode="json") | {"endpoint": _endpoint(settings)},
        "zone": zone_digest(settings.zone),
        "models": {part: _revision(settings.models, part) for part in parts},
        "backend": Models(settings.models).backend if filmed else None,
        "prompts": system.prompts | (CAPTION_PROMPT if filmed else {}) | remote_prompts(settings),
        "cases": {"hash": short_id("c", each, folder.labels() if system.is_oracle else ""), "each": each},
    }


def _endpoint(settings: Settings) -> Record:
    """Timeouts are left out: they change no prediction, and a run that one has stopped must resume with a longer."""
    endpoint = settings.endpoint
    record: Record = {"url": endpoint.address, "model": endpoint.model}
    if settings.models.profile == "endpoint":
        record |= {"uses": sorted(set(endpoint.uses)), "prompt_chars": endpoint.prompt_chars}
    return record


def _revision(settings: ModelSettings, part: str) -> Record:
    name = getattr(settings, part)
    if settings.folder and part != "language_model":
        return {"name": settings.folder, "revision": None, "weights": Models(settings).export(part).fingerprint}
    folder = model_folder(name)
    commit = folder.name if folder.parent.name == "snapshots" else None
    return {"name": name, "revision": commit, "weights": fingerprint(folder)}
