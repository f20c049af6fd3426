"""The scenario bank: what a wearer once wrote, and the narrations that should or should not bring it back."""

import re
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from egocue.core.errors import InputError
from egocue.datasets.cases import Row, read_rows

BANK = Path(__file__).parent / "bank"
DUE_KINDS = ("incident", "fact", "hop", "timed", "intent")

Words = tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...]


class Scenario(Row):
    """It is matched by its own lists of words, never by the thesaurus, so that the labels owe nothing to the system."""

    kind: Literal["incident", "fact", "hop", "timed", "intent", "resolved", "cancelled", "other", "harmless", "remark"]
    notes: Words = Field(min_length=1)
    trigger: Words = ()
    near: Words = ()
    mention: Words = ()
    days: tuple[Annotated[int, Field(ge=0, le=6)], ...] = ()
    hours: tuple[float, float] = (0, 24)
    voice: str = ""
    area: str = ""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.kind != "remark" and not self.trigger:
            raise ValueError("a scenario needs a trigger")
        if self.calls_for_hint and not self.mention:
            raise ValueError("a scenario that calls for a hint needs a mention")
        if not 0 <= self.hours[0] < self.hours[1] <= 24:
            raise ValueError("hours must be a start and a later end, from 0 to 24")
        return self

    @property
    def calls_for_hint(self) -> bool:
        return self.kind in DUE_KINDS

    def holds(self, local: datetime) -> bool:
        in_hours = self.hours[0] <= local.hour + local.minute / 60 < self.hours[1]
        return in_hours and (not self.days or local.weekday() in self.days)

    def is_set_off_by(self, narration: str) -> bool:
        return any(match["trigger"] for match in self._pattern.finditer(narration))

    def is_near(self, narration: str) -> bool:
        return bool(self._pattern.search(narration)) and not self.is_set_off_by(narration)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """A near phrase that holds a trigger comes first, so that a rice cooker is no rice."""
        compounds = tuple(phrase for phrase in self.near if any(word in phrase for word in self.trigger))
        choices = f"{_any_of(compounds)}|(?P<trigger>{_any_of(self.trigger)})|{_any_of(self.near)}"
        return re.compile(rf"\b(?:{choices})", re.IGNORECASE)


def _any_of(phrases: Words) -> str:
    forms = {form for phrase in phrases for form in (phrase, re.sub("y$", "i", phrase), re.sub("fe?$", "v", phrase))}
    longest_first = sorted(forms, key=lambda form: (-len(form), form))
    return rf"(?:{'|'.join(map(re.escape, longest_first))})(?:e?s)?\b" if phrases else "(?!)"


def read_bank(path: Path = BANK) -> list[Scenario]:
    """One JSON Lines file, or a folder of them."""
    files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    scenarios = [scenario for file in files for scenario in read_rows(file, Scenario)]
    if len({scenario.id for scenario in scenarios}) < len(scenarios):
        raise InputError(f"{path}: two of its files use the same scenario id")
    if not any(scenario.trigger for scenario in scenarios):
        raise InputError(f"{path}: holds no scenario")
    return scenarios
