"""Case folders: histories, sources to watch and, apart from them, labels."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.settings import first_fault
from egocue.core.text_files import json_lines, read_text


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)
    id: str


class Case(_Row):
    history: str
    source: str
    start: str
    duration: float | None = Field(default=None, ge=0, le=limits.SOURCE_SECONDS)


class Label(_Row):
    kind: str
    window: tuple[float, float] | None
    evidence: tuple[str, ...] = ()
    mention: tuple[str, ...] = ()


R = TypeVar("R", bound=_Row)


class CaseFolder:
    """Checks on opening that every file is there, so that a long run does not fail near its end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cases = _rows(path / "cases.jsonl", Case)
        if not self.cases:
            raise InputError(f"{path / 'cases.jsonl'}: holds no cases")
        for case in self.cases:
            self.history(case)
            if not self.source(case).is_file():
                raise InputError(f"{self.source(case)}: no such file, but it is the source of case {case.id}")

    def source(self, case: Case) -> Path:
        return self.path / case.source

    def history(self, case: Case) -> Path:
        plain = self.path / "histories" / f"{case.history}.jsonl"
        for path in (plain, plain.with_name(f"{plain.name}.gz")):
            if path.is_file():
                return path
        raise InputError(f"{plain}: no such file, but it is the history of case {case.id}")

    def labels(self) -> list[Label] | None:
        """For the scorer alone."""
        path = self.path / "labels.jsonl"
        return _rows(path, Label) if path.is_file() else None


def _rows(path: Path, model: type[R]) -> list[R]:
    rows: dict[str, R] = {}
    for place, record in json_lines(read_text(path), path):
        try:
            row = model.model_validate(record)
        except ValidationError as error:
            raise InputError(f"{place}: {first_fault(error)}") from None
        if rows.setdefault(row.id, row) is not row:
            raise InputError(f"{place}: the id {row.id!r} is used twice")
    return list(rows.values())
