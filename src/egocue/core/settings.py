"""Settings, read from `settings.toml` in the wearer's home."""

import os
import re
import tomllib
from datetime import tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from egocue.core.decisions import SPEAK
from egocue.core.errors import InputError
from egocue.core.text_files import read_text
from egocue.core.times import DateOrder, system_zone

SETTINGS_FILE = "settings.toml"

_URL = re.compile(r"https?://(?:[^\s/]+@)?(?:[\w.-]+|\[[\w:]+\])(?::\d+)?(?:[/?]\S*)?")


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ModelSettings(_Section):
    """Each model is a Hugging Face name or a local folder."""

    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reader: str = "sentence-transformers/all-mpnet-base-v2"
    image_encoder: str = "google/siglip2-base-patch16-224"
    captioner: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    language_model: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    threads: int = Field(default=0, ge=0, le=1024)


class EndpointSettings(_Section):
    """An OpenAI-compatible server, which then stands in for the language model and the vision model in `eval`."""

    url: str | None = None
    model: str = ""
    timeout_seconds: float = Field(default=120.0, gt=0)

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: str | None) -> str | None:
        if url is not None and not _URL.fullmatch(url):
            raise ValueError("give the server's URL, such as http://localhost:8000/v1")
        return url

    @property
    def address(self) -> str | None:
        """The URL without a password or query, fit to print and to record."""
        return self.url and re.sub(r"(?<=//)[^/]*@|\?.*", "", self.url)


class PerceptionSettings(_Section):
    frames_per_second: float = Field(default=1.0, gt=0, le=60)
    captions: bool = True
    caption_seconds: float = Field(default=30.0, ge=0)


class PolicySettings(_Section):
    min_score: float = Field(default=0.5, ge=0, le=1)
    occasion_hours: float = Field(default=4.0, ge=0, le=24 * 366)
    gap_seconds: float = Field(default=8.0, ge=0, le=24 * 3600)
    hints_per_hour: int = Field(default=6, ge=0)


class IntentSettings(_Section):
    usual_hour: int = Field(default=9, ge=0, le=23)
    snooze_minutes: float = Field(default=10.0, gt=0, le=24 * 60)
    date_order: DateOrder | None = None


class ActionSettings(_Section):
    """Something that the wearer allows egocue to do in place of speaking."""

    webhook: str | None = None
    call: str | None = None
    does: str = ""
    risky: bool = False
    default: bool = False
    timeout_seconds: float = Field(default=10.0, gt=0, le=600)

    @model_validator(mode="after")
    def _is_whole(self) -> "ActionSettings":
        if (self.webhook is None) == (self.call is None):
            raise ValueError("give either a webhook or a call")
        if self.webhook is not None and not _URL.fullmatch(self.webhook):
            raise ValueError("the webhook must be a URL that starts with http:// or https://")
        if not (self.does.strip() or self.default):
            raise ValueError('say what it does, such as does = "turn on the porch light", or set default = true')
        return self


class StageSettings(_Section):
    """Replacements for the stages, each as `module:Class`."""

    retriever: str | None = None
    filter: str | None = None
    gate: str | None = None
    wording: str | None = None
    captioner: str | None = None


class Settings(_Section):
    timezone: str | None = None
    models: ModelSettings = ModelSettings()
    perception: PerceptionSettings = PerceptionSettings()
    policy: PolicySettings = PolicySettings()
    intents: IntentSettings = IntentSettings()
    actions: dict[str, ActionSettings] = {}
    stages: StageSettings = StageSettings()
    endpoint: EndpointSettings = EndpointSettings()

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone; give one such as 'Europe/London'") from None

    @field_validator("actions")
    @classmethod
    def _leaves_speech_alone(cls, actions: dict[str, ActionSettings]) -> dict[str, ActionSettings]:
        if SPEAK in actions:
            raise ValueError(f"the name {SPEAK!r} is taken; choose another")
        return actions

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else system_zone()

    @classmethod
    def load(cls, path: str | Path) -> "Settings":
        try:
            return cls.model_validate(tomllib.loads(read_text(Path(path))))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path}: not valid TOML: {error}") from None
        except ValidationError as error:
            raise InputError(f"{path}: {first_fault(error)}") from None

    @classmethod
    def of_home(cls, home: Path) -> "Settings":
        return cls.load(home / SETTINGS_FILE) if (home / SETTINGS_FILE).is_file() else cls()


def first_fault(error: ValidationError) -> str:
    """A validation error as one line that names the field."""
    fault = error.errors()[0]
    cause = "no such setting" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, fault['loc']))}: {cause}" if fault["loc"] else cause


def default_home() -> Path:
    return Path(os.environ.get("EGOCUE_HOME") or user_data_path("egocue", appauthor=False)).expanduser()
