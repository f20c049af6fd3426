"""The models that one set of settings names."""

from functools import cached_property

from egocue.core.settings import ModelSettings
from egocue.models.captioner import Captioner, SmolVLMCaptioner
from egocue.models.chat import Chat, LocalChat
from egocue.models.hub import model_folder
from egocue.models.image_encoder import ImageEncoder
from egocue.models.intent_reader import IntentReader
from egocue.models.reader import NoteReader
from egocue.models.smolvlm import SmolVLM
from egocue.models.text_encoder import TextEncoder


class Models:
    """Each is loaded on first use. They hold nothing of a wearer, so assistants can share them."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings

    @cached_property
    def text_encoder(self) -> TextEncoder:
        return TextEncoder(model_folder(self._settings.text_encoder), self._settings.threads)

    @cached_property
    def reader(self) -> NoteReader:
        return NoteReader(model_folder(self._settings.reader), self._settings.threads)

    @cached_property
    def intent_reader(self) -> IntentReader:
        return IntentReader(model_folder(self._settings.reader), self._settings.threads)

    @cached_property
    def image_encoder(self) -> ImageEncoder:
        return ImageEncoder(model_folder(self._settings.image_encoder), self._settings.threads)

    @cached_property
    def vision_model(self) -> SmolVLM:
        return SmolVLM(model_folder(self._settings.captioner), self._settings.threads)

    @cached_property
    def captioner(self) -> Captioner:
        return SmolVLMCaptioner(self.vision_model)

    @cached_property
    def language_model(self) -> Chat:
        return LocalChat(model_folder(self._settings.language_model), self._settings.threads)
