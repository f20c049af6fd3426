"""Settings, read from `settings.toml` in the wearer's home."""

import os
import re
import tomllib
from datetime import tzinfo
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from egocue.core.addresses import host_of
from egocue.core.decisions import SPEAK
from egocue.core.errors import InputError
from egocue.core.text_files import read_text
from egocue.core.times import DateOrder, system_zone

SETTINGS_FILE = "settings.toml"

_URL = re.compile(r"https?://(?:[^\s/]+@)?(?:[\w.-]+|\[[\w:]+\])(?::\d+)?(?:[/?]\S*)?")


Profile = Literal["edge", "workstation", "endpoint"]
Backend = Literal["onnx-int8", "onnx-fp32", "torch-bf16", "torch-fp16", "torch-fp32"]
EndpointUse = Literal["captions", "cues", "verification"]
Rotation = Literal[0, 90, 180, 270]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ModelSettings(_Section):
    """Each model is a Hugging Face name or a local folder."""

    profile: Profile = "edge"
    folder: str | None = None
    """What `egocue models export` made. It stands in for the hub and the cache."""
    backend: Backend | None = None
    """Of the image encoder. By default it is picked by measuring."""
    device: str = Field(default="cuda", pattern=r"^(cpu|mps|cuda(:\d+)?)$")
    batch: int = Field(default=16, ge=1, le=1024)
    """This and `device` are the workstation profile's."""
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    reader: str = "sentence-transformers/all-mpnet-base-v2"
    step_reader: str = "sentence-transformers/all-MiniLM-L6-v2"
    image_encoder: str = "google/siglip2-base-patch16-224"
    captioner: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    language_model: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    threads: int = Field(default=0, ge=0, le=1024)


class EndpointSettings(_Section):
    """An OpenAI-compatible server. The default system sends it nothing unless the profile is "endpoint"."""

    url: str | None = None
    model: str = ""
    timeout_seconds: float = Field(default=120.0, gt=0)
    uses: tuple[EndpointUse, ...] = ("captions", "cues", "verification")
    verify_seconds: float = Field(default=5.0, gt=0)
    """How long a hint may wait for the server's opinion."""
    prompt_chars: int = Field(default=6000, ge=1000)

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
    live_frames_per_second: float = Field(default=1.5, gt=0, le=60)
    """A sighting takes two frames, and at one a second that could be over two seconds."""
    captions: bool = True
    caption_seconds: float = Field(default=30.0, ge=0)
    rotate: Rotation = 0
    """Degrees clockwise that make a frame upright."""
    stall_seconds: float = Field(default=5.0, gt=0, le=600)


class VoiceSettings(_Section):
    wake_word: str = Field(default="okay assistant", pattern=r"[^\W_]", max_length=60)
    recogniser: str = "openai/whisper-base"
    speaker: str = "en_US-ljspeech-medium"
    microphone: str | int | None = None
    loudspeaker: str | int | None = None
    stream_delay_seconds: float = Field(default=1.0, ge=0, le=60)
    """How late a live source's sound arrives. It is ignored for that long after egocue has spoken."""


class RetentionSettings(_Section):
    """Only what the camera saw expires. What the wearer wrote or said stays until it is forgotten."""

    scene_megabytes: float = Field(default=4000.0, gt=0, allow_inf_nan=True)
    scene_days: float | None = Field(default=None, gt=0, le=36_600)
    keep_frames: bool = False


class MemorySettings(_Section):
    program: str | None = Field(default=None, min_length=1)
    """A memory program's file, or "shipped". By default it is the one promoted in the home, or else the shipped one."""


class PolicySettings(_Section):
    use: str | None = Field(default=None, min_length=1)
    """A policy file, or "rules". By default it is the home's own policy, or else the rules."""
    min_score: float = Field(default=0.5, ge=0, le=1)
    min_confidence: float = Field(default=0.55, ge=0, le=1)
    ever_present: float = Field(default=0.05, ge=0, le=1)
    """The share of the wearer's episodes above which a thing is no sign of anything."""
    looseness_cost: float = Field(default=2.5, ge=0, le=100)
    """The looser the match, the rarer the thing must be: at 2.5, ten times rarer for each 0.4 of score it lacks."""
    occasion_hours: float = Field(default=4.0, ge=0, le=24 * 366)
    gap_seconds: float = Field(default=8.0, ge=0, le=24 * 3600)
    hints_per_hour: int = Field(default=6, ge=0)


class IntentSettings(_Section):
    usual_hour: int = Field(default=9, ge=0, le=23)
    snooze_minutes: float = Field(default=10.0, gt=0, le=24 * 60)
    date_order: DateOrder | None = None


class ProcedureSettings(_Section):
    idle_hours: float = Field(default=6.0, gt=0, le=24 * 366)
    """A run that has had no step for so long has lapsed."""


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


class ConsoleSettings(_Section):
    """For `egocue serve`."""

    source: str | None = Field(default=None, min_length=1)
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8765, ge=0, le=65_535)
    names: tuple[str, ...] = ()
    """By which browsers may reach it, besides its address."""
    tls: bool | None = None
    """By default it is on with a certificate, or where other machines can connect."""
    certificate: str | None = None
    key: str | None = None
    requests_per_second: float = Field(default=200.0, gt=0, le=100_000)

    @field_validator("source", mode="before")
    @classmethod
    def _camera_by_number(cls, source: object) -> object:
        return str(source) if type(source) is int else source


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
    voice: VoiceSettings = VoiceSettings()
    retention: RetentionSettings = RetentionSettings()
    memory: MemorySettings = MemorySettings()
    policy: PolicySettings = PolicySettings()
    intents: IntentSettings = IntentSettings()
    procedures: ProcedureSettings = ProcedureSettings()
    actions: dict[str, ActionSettings] = {}
    stages: StageSettings = StageSettings()
    endpoint: EndpointSettings = EndpointSettings()
    console: ConsoleSettings = ConsoleSettings()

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

    @model_validator(mode="after")
    def _has_its_server(self) -> "Settings":
        if self.models.profile == "endpoint" and not self.endpoint.url:
            raise ValueError('models.profile = "endpoint" needs a url under [endpoint]')
        return self

    def asks_endpoint_for(self, use: EndpointUse) -> bool:
        return self.models.profile == "endpoint" and use in self.endpoint.uses

    @property
    def outlets(self) -> list[str]:
        """Each way in which the wearer's data may leave egocue, in words. A URL's path may be a secret."""
        sent = {"captions": "frames", "cues": "your notes", "verification": "frames with the notes that they match"}
        uses = ", ".join(sent[use] for use in self.endpoint.uses if self.asks_endpoint_for(use))
        return [
            *([f"The model server at {host_of(self.endpoint.url or '')} is sent {uses}."] if uses else []),
            *(
                f'The webhook "{name}" at {host_of(action.webhook)} is sent the reminders that it delivers.'
                if action.webhook
                else f'The function {action.call} is given the reminders that "{name}" delivers.'
                for name, action in self.actions.items()
            ),
            *(f"The {stage} is {named}, whose code may do anything." for stage, named in self.stages if named),
        ]

    def changed(self, section: str, **values: object) -> "Settings":
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})

    def with_policy(self, use: str | None) -> "Settings":
        """None changes nothing."""
        return self.changed("policy", use=use) if use else self

    def with_program(self, program: str | None) -> "Settings":
        """None changes nothing."""
        return self.changed("memory", program=program) if program else self

    @property
    def replaces_deciding(self) -> bool:
        """Whether a stage that a learnt policy rests on is another than those it is trained with."""
        stages = self.stages
        return bool(stages.retriever or stages.filter or stages.gate) or self.asks_endpoint_for("verification")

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
    plainer = {"extra_forbidden": "no such setting", "tuple_type": "give a list, in square brackets"}
    cause = plainer.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return f"{'.'.join(map(str, fault['loc']))}: {cause}" if fault["loc"] else cause


def default_home() -> Path:
    return Path(os.environ.get("EGOCUE_HOME") or user_data_path("egocue", appauthor=False)).expanduser()
