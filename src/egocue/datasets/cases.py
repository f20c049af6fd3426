"""Case folders: histories, sources to watch and, apart from them, labels."""

import hashlib
import random
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.memories import short_id
from egocue.core.settings import first_fault
from egocue.core.text_files import json_lines, read_text
from egocue.core.times import parse_time
from egocue.perception.narrations import is_narration


class Row(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)
    id: str


class Case(Row):
    history: str
    source: str
    start: str
    duration: float | None = Field(default=None, ge=0, le=limits.SOURCE_SECONDS)
    split: str | None = None


class Label(Row):
    kind: str
    window: tuple[float, float] | None
    scenario: str | None = None
    evidence: tuple[str, ...] = ()
    mention: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _opens_first(self) -> Self:
        if self.window and self.window[0] > self.window[1]:
            raise ValueError("the window closes before it opens")
        return self


R = TypeVar("R", bound=Row)


class CaseFolder:
    """Checks on opening that every file is there, so that a long run does not fail near its end.

    `only` keeps the cases with one of these ids, histories or splits, and `sample` a seeded choice of those.
    """

    def __init__(self, path: Path, only: Collection[str] = (), sample: int | None = None, seed: int = 0) -> None:
        self.path = path
        cases = read_rows(path / "cases.jsonl", Case)
        if not cases:
            raise InputError(f"{path / 'cases.jsonl'}: holds no cases")
        if unknown := set(only).difference(*((case.id, case.history, case.split) for case in cases)):
            raise InputError(f"{path / 'cases.jsonl'}: no case has the id, history or split {min(unknown)!r}")
        cases = [case for case in cases if not only or {case.id, case.history, case.split} & set(only)]
        drawn = set(random.Random(seed).sample(cases, min(sample or len(cases), len(cases))))
        self.cases = [case for case in cases if case in drawn]
        for case in self.cases:
            self.history(case)
            if not self.source(case).is_file():
                raise InputError(f"{self.source(case)}: no such file, but it is the source of case {case.id}")

    def source(self, case: Case) -> Path:
        return self.path / case.source

    def start(self, case: Case, zone: tzinfo) -> datetime:
        return parse_time(case.start, zone, f"{self.path / 'cases.jsonl'}, case {case.id}")

    def is_filmed(self, case: Case) -> bool:
        return not is_narration(self.source(case))

    def history(self, case: Case) -> Path:
        plain = self.path / "histories" / f"{case.history}.jsonl"
        for path in (plain, plain.with_name(f"{plain.name}.gz")):
            if path.is_file():
                return path
        raise InputError(f"{plain}: no such file, but it is the history of case {case.id}")

    def digests(self) -> dict[str, str]:
        """For each case, a hash of its times, its history and its source."""
        files = {}
        for path in {*map(self.history, self.cases), *map(self.source, self.cases)}:
            with path.open("rb") as file:
                files[path] = hashlib.file_digest(file, "sha256").hexdigest()
        return {
            case.id: short_id("c", case.start, case.duration, files[self.history(case)], files[self.source(case)])
            for case in self.cases
        }

    def labels(self) -> list[Label] | None:
        """Those of the chosen cases, for the scorer and the oracle controls alone."""
        path, chosen = self.path / "labels.jsonl", {case.id for case in self.cases}
        return [label for label in read_rows(path, Label) if label.id in chosen] if path.is_file() else None


@dataclass(frozen=True, slots=True)
class Labelled:
    folder: CaseFolder
    case: Case
    label: Label


def labelled(path: Path, only: Collection[str] = ()) -> list[Labelled]:
    folder = CaseFolder(path, only)
    if (labels := folder.labels()) is None:
        raise InputError(f"{path / 'labels.jsonl'}: no such file, but without labels there is no reward to train on")
    by_id = {label.id: label for label in labels}
    if lacking := [case.id for case in folder.cases if case.id not in by_id]:
        raise InputError(f"{path / 'labels.jsonl'}: case {lacking[0]} has no label, and so no reward")
    return [Labelled(folder, case, by_id[case.id]) for case in folder.cases]


def read_rows(path: Path, model: type[R]) -> list[R]:
    rows: dict[str, R] = {}
    for place, record in json_lines(read_text(path), path):
        try:
            row = model.model_validate(record)
        except ValidationError as error:
            raise InputError(f"{place}: {first_fault(error)}") from None
        if rows.setdefault(row.id, row) is not row:
            raise InputError(f"{place}: the id {row.id!r} is used twice")
    return list(rows.values())
