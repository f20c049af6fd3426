"""Which program a memory runs: the one that the settings name, the last promoted in its home, or the shipped one."""

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from egocue.core.errors import InputError, ProgramError
from egocue.core.program import Episode, Key, Language, Query, Scores, Tools
from egocue.core.settings import first_fault
from egocue.core.text_files import read_text
from egocue.memory_graph.program import shipped
from egocue.memory_graph.program.source import construction_of, shipped_source
from egocue.store.privacy import write_private

log = logging.getLogger(__name__)

T = TypeVar("T")

SHIPPED, PROMOTED_FILE = "shipped", "programs.json"


class Program(Protocol):
    source: str
    construction: str

    @property
    def prompts(self) -> Mapping[str, str]: ...

    def construct(self, entry: Episode, tools: Language) -> list[Key]: ...

    def retrieve(self, query: Query, tools: Tools) -> Scores: ...

    def close(self) -> None: ...


class ShippedProgram:
    """The only one that runs in this process."""

    prompts = shipped.PROMPTS
    construct, retrieve = staticmethod(shipped.construct), staticmethod(shipped.retrieve)

    def __init__(self) -> None:
        self.source = shipped_source()
        self.construction = construction_of(self.source)

    def close(self) -> None:
        """There is nothing to stop."""


class Promotion(BaseModel):
    source: str
    origin: str
    time: datetime
    trusted: bool
    """Whether egocue's own transformations wrote all of it."""


class _Promotions(BaseModel):
    format: int = 1
    versions: list[Promotion]


def promotions(home: Path) -> list[Promotion]:
    """Oldest first."""
    if not (path := home / PROMOTED_FILE).exists():
        return []
    try:
        stored = _Promotions.model_validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(f"{path}: is damaged ({first_fault(error)}); delete it to run the shipped program") from None
    if stored.format != 1:
        raise InputError(f"{path}: written by a newer egocue. Upgrade egocue.")
    return stored.versions


def save_promotions(home: Path, versions: Sequence[Promotion]) -> None:
    write_private(home / PROMOTED_FILE, _Promotions(versions=list(versions)).model_dump_json(indent=2).encode())


def open_program(source: str | None, *, trusted: bool = False) -> Program:
    if source is None:
        return ShippedProgram()
    from egocue.memory_graph.program.confined import ConfinedProgram

    return ConfinedProgram(source, trusted=trusted)


class Choice:
    """It follows a promotion or a rollback by another process. Unless `strict`, a failure costs only a warning."""

    def __init__(self, home: Path, named: str | None, *, strict: bool = True, given: Program | None = None) -> None:
        self._home, self.strict, self._given = home, strict, given
        self._file = None if named in (None, SHIPPED) else Path(str(named)).expanduser()
        self._source = read_text(self._file) if self._file and not given else None
        self._follows_home, self._stamp = named is None, object()
        self._opened: Program | None = None
        self.has_fallen_back = False

    def run(self, work: Callable[[Program], T]) -> T:
        if self._given:
            return work(self._given)
        try:
            return work(self._current())
        except ProgramError as error:
            whose = f"{self._file}: the memory program" if self._file else "The promoted memory program"
            if self.strict:
                raise ProgramError(f"{whose} failed: {error}") from None
            remedy = "" if self._file else " `egocue evolve rollback` removes it."
            log.warning("%s failed, so the shipped one runs instead: %s.%s", whose, error, remedy)
            self.close()
            self._opened, self.has_fallen_back = ShippedProgram(), True
            return work(self._opened)

    def close(self) -> None:
        if self._opened:
            self._opened.close()
        self._opened, self.has_fallen_back = None, False

    def _current(self) -> Program:
        if self._follows_home and (stamp := _stamp(self._home / PROMOTED_FILE)) != self._stamp:
            self.close()
            self._stamp = stamp
        if not self._opened:
            try:
                last = promotions(self._home)[-1:] if self._follows_home else []
            except InputError as error:
                raise ProgramError(str(error)) from None
            self._opened = open_program(last[0].source, trusted=last[0].trusted) if last else open_program(self._source)
        return self._opened


def _stamp(path: Path) -> object:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size
