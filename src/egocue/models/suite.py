"""The models that one set of settings names, on the back ends of its profile."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from egocue.core.errors import ModelError
from egocue.core.settings import Backend, ModelSettings
from egocue.models import picking
from egocue.models.any_vlm import AnyVLM
from egocue.models.captioner import PromptedCaptioner
from egocue.models.chat import Chat, LocalChat
from egocue.models.hardware import Hardware
from egocue.models.hub import fingerprint, model_folder
from egocue.models.image_encoder import ImageEncoder
from egocue.models.intent_reader import IntentReader
from egocue.models.onnx_cache import Export, exported, read_export
from egocue.models.onnx_vlm import OnnxSmolVLM
from egocue.models.reader import NoteReader
from egocue.models.reranker import Reranker
from egocue.models.smolvlm import FAMILY, SmolVLM
from egocue.models.step_reader import StepReader
from egocue.models.text_encoder import TextEncoder
from egocue.models.towers import OnnxTower, TorchTower, Tower

if TYPE_CHECKING:
    from egocue.models.remote.cue_finder import CueFinder

T = TypeVar("T")

PARTS = ("text_encoder", "reranker", "reader", "intent_reader", "step_reader", "image_encoder", "captioner")
_MPNET = "87864417d9f3dd1c", "the readers' adapters fit sentence-transformers/all-mpnet-base-v2 only"
_MINILM = "a560ec877c673312", "the step reader's adapters fit sentence-transformers/all-MiniLM-L6-v2 only"
_BACKBONES = {"reader": _MPNET, "intent_reader": _MPNET, "step_reader": _MINILM}
"""The fingerprint of the model that a part's adapters were trained on, and what to say of any other."""


class _Shelf:
    """Loads each model once, however many threads ask, and keeps none waiting for another model."""

    def __init__(self) -> None:
        self._loaded: dict[str, Any] = {}
        self._locks = defaultdict[str, threading.Lock](threading.Lock)

    def get(self, name: str, load: Callable[[], T]) -> T:
        with self._locks[name]:
            if name not in self._loaded:
                self._loaded[name] = load()
            model: T = self._loaded[name]
        return model


_SHELVES = WeakValueDictionary[ModelSettings, _Shelf]()
_SHELVING = threading.Lock()


class Models:
    """Each is loaded on first use. All in a process that have the same settings share them, while any is in use."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings, self.hardware = settings, Hardware.of(settings)
        self.cue_finder: CueFinder | None = None
        with _SHELVING:
            self._shelf = _SHELVES.setdefault(settings, _Shelf())

    @property
    def text_encoder(self) -> TextEncoder:
        return self._shelf.get("text_encoder", lambda: TextEncoder(self.export("text_encoder"), self.hardware))

    @property
    def reranker(self) -> Reranker:
        return self._shelf.get("reranker", lambda: Reranker(self.export("reranker"), self.hardware))

    @property
    def reader(self) -> NoteReader:
        return self._shelf.get("reader", lambda: NoteReader(self.export("reader"), self.hardware))

    @property
    def intent_reader(self) -> IntentReader:
        return self._shelf.get("intent_reader", lambda: IntentReader(self.export("intent_reader"), self.hardware))

    @property
    def step_reader(self) -> StepReader:
        return self._shelf.get("step_reader", lambda: StepReader(self.export("step_reader"), self.hardware))

    @property
    def image_encoder(self) -> ImageEncoder:
        def load() -> ImageEncoder:
            # The shelf must not hold on to this object, or it would never be let go.
            settings = self.settings
            return ImageEncoder(self.export("image_encoder"), self.hardware, lambda: Models(settings).tower())

        return self._shelf.get("image_encoder", load)

    @property
    def vision_model(self) -> SmolVLM:
        return self._shelf.get("vision_model", lambda: SmolVLM(model_folder(self.settings.captioner), self.hardware))

    @property
    def captioner(self) -> PromptedCaptioner:
        return self._shelf.get("captioner", self._captioner)

    @property
    def language_model(self) -> Chat:
        name = self.settings.language_model
        return self._shelf.get("language_model", lambda: LocalChat(model_folder(name), self.hardware))

    @property
    def backend(self) -> Backend:
        """Of the image encoder."""
        return self.settings.backend or picking.pick(
            self.export("image_encoder"), picking.candidates(self.settings), self.hardware, self.tower
        )

    def tower(self, backend: Backend | None = None) -> Tower:
        runtime, precision = (backend or self.backend).split("-")
        if runtime == "onnx":
            return OnnxTower(self.export("image_encoder").folder, precision, self.hardware)
        return TorchTower(model_folder(self.settings.image_encoder), precision, self.hardware)

    def fetch_captioner(self) -> None:
        """Downloads and exports it if need be, without loading it."""
        if self.settings.profile == "workstation":
            model_folder(self.settings.captioner)
        else:
            self.export("captioner")

    def name_of(self, part: str) -> str:
        return str(getattr(self.settings, part.removeprefix("intent_")))

    def export(self, part: str) -> Export:
        if self.settings.folder:
            folder = Path(self.settings.folder).expanduser() / part
            return read_export(part, folder, "make the model folder with `egocue models export`")
        model = model_folder(self.name_of(part))
        if part in _BACKBONES:
            trained_on, refusal = _BACKBONES[part]
            if fingerprint(model) != trained_on:
                raise ModelError(f"{model}: {refusal}")
        return exported(part, model)

    def _captioner(self) -> PromptedCaptioner:
        if self.settings.profile != "workstation":
            return PromptedCaptioner(OnnxSmolVLM(self.export("captioner"), self.hardware.threads))
        folder = model_folder(self.settings.captioner)
        family = json.loads((folder / "config.json").read_text(encoding="utf-8")).get("model_type")
        return PromptedCaptioner(self.vision_model if family in FAMILY else AnyVLM(folder, self.hardware))
