"""ONNX copies of the models, made once and shared by all wearers."""

import hashlib
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from egocue.core.errors import ModelError
from egocue.models.cache import cache_folder, convert, make_once
from egocue.models.hub import fingerprint
from egocue.models.thesaurus import THINGS

log = logging.getLogger(__name__)

PACKAGE = Path(__file__).parent
READER_WEIGHTS = PACKAGE / "weights" / "reader.safetensors"
INTENT_WEIGHTS = PACKAGE / "weights" / "intents.safetensors"
SCREEN_WEIGHTS = PACKAGE / "weights" / "screen.safetensors"
STEP_WEIGHTS = PACKAGE / "weights" / "steps.safetensors"
STEP_READER_WEIGHTS = PACKAGE / "weights" / "step_reader.safetensors"
BACKDROP = PACKAGE / "data" / "backdrop.txt"

EXPORT_VERSION = 3
MANIFEST = "export.json"
_BUILT_IN = {
    "text_encoder": (),
    "reranker": (),
    "reader": (READER_WEIGHTS, THINGS),
    "intent_reader": (INTENT_WEIGHTS, THINGS),
    "step_reader": (STEP_READER_WEIGHTS,),
    "image_encoder": (BACKDROP,),
    "captioner": (),
}


@dataclass(frozen=True, slots=True)
class Export:
    """A folder with all that it takes to run one part. It works wherever it is copied."""

    folder: Path
    fingerprint: str
    """Of the weights that it was made from."""
    details: dict[str, Any]


def recipe(part: str) -> str:
    """Changes when a release would export the same weights otherwise."""
    digest = hashlib.sha256(str(EXPORT_VERSION).encode())
    for path in _BUILT_IN[part]:
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]


def export_folder(part: str, model: Path) -> Path:
    return cache_folder() / "onnx" / f"{part}-{fingerprint(model)}-{recipe(part)}"


def write_manifest(part: str, model: Path, out: Path, details: dict[str, object]) -> None:
    manifest = {"recipe": recipe(part), "fingerprint": fingerprint(model), "details": details}
    (out / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")


def read_export(part: str, folder: Path, remedy: str) -> Export:
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        export, made_by = Export(folder, manifest["fingerprint"], manifest["details"]), manifest["recipe"]
    except (OSError, ValueError, LookupError, TypeError):
        raise ModelError(f"{folder}: holds no exported {part.replace('_', ' ')}; {remedy}") from None
    if made_by != recipe(part):
        raise ModelError(f"{folder}: was exported by another version of egocue; {remedy}")
    return export


def exported(part: str, model: Path) -> Export:
    def export(out: Path) -> None:
        role = part.replace("_", " ")
        log.info("Exporting the %s to ONNX; this happens once, and takes a minute or so.", role)
        out.mkdir()
        convert(["egocue.models.export", part], model, out, role)

    make_once(target := export_folder(part, model), export)
    return read_export(part, target, "delete the folder to have it made again")
