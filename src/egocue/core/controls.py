"""What the wearer may switch at any time. Unlike the settings, it reaches every program on the home at once."""

from collections.abc import Mapping
from datetime import time
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from egocue.core.errors import InputError
from egocue.core.settings import first_fault

Talkativeness = Literal["low", "normal", "high"]

_CLOCK = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]"
QuietHours = Annotated[str, Field(pattern=rf"^(?:{_CLOCK}-{_CLOCK})?$", examples=["22:00-07:00"])]


class Controls(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    paused: bool = False
    quiet_hours: QuietHours = ""
    talkativeness: Talkativeness = "normal"
    only_when_asked: bool = False

    def changed(self, changes: Mapping[str, object]) -> "Controls":
        if unknown := changes.keys() - Controls.model_fields.keys():
            raise InputError(f"There is no control {min(unknown)!r}.")
        try:
            return Controls.model_validate({**self.model_dump(), **changes})
        except ValidationError as error:
            is_hours = error.errors()[0]["loc"] == ("quiet_hours",)
            raise InputError("Give quiet hours as 22:00-07:00." if is_hours else first_fault(error)) from None

    def is_quiet_at(self, local: time) -> bool:
        """Hours that end when they start last all day."""
        if not self.quiet_hours:
            return False
        start, end = map(time.fromisoformat, self.quiet_hours.split("-"))
        return start <= local < end if start < end else not end <= local < start
