"""Changes the memory program of a home. Its entries stay as they are, and their keys are derived again."""

from contextlib import closing
from pathlib import Path

from filelock import FileLock

from egocue.core.errors import InputError, ProgramError
from egocue.core.events import Observation
from egocue.core.progress import Progress
from egocue.core.settings import Settings
from egocue.memory_graph.program.choice import PROMOTED_FILE, Promotion, open_program, promotions, save_promotions
from egocue.runtime.assistant import Assistant


def promote(home: Path, settings: Settings, version: Promotion, progress: Progress) -> bool:
    """Tells whether the keys were derived again. A program that fails on this home changes nothing."""
    with _turn(home, settings), closing(open_program(version.source, trusted=version.trusted)) as program:
        earlier = promotions(home)
        try:
            with Assistant(home, settings=settings, progress=progress, program=program) as assistant:
                rebuilt = assistant.memory.writer.construction.match(program)
                assistant.recall("where is the kettle?")
                assistant.memory.retrieval.bring_up(Observation("fill the kettle"), {}, version.time)
        except ProgramError as error:
            _rebuild(home, settings, progress)
            raise ProgramError(f"It fails on this home, so nothing was changed: {error}") from None
        save_promotions(home, [*earlier, version])
    return rebuilt


def roll_back(home: Path, settings: Settings, progress: Progress) -> tuple[Promotion | None, bool]:
    """Returns the version that runs now, which is None for the shipped one, and whether the keys were derived again."""
    with _turn(home, settings):
        if not (versions := promotions(home)):
            raise InputError("No version has been promoted, so the shipped program runs already.")
        save_promotions(home, versions[:-1])
        return next(reversed(versions[:-1]), None), _rebuild(home, settings, progress)


def _rebuild(home: Path, settings: Settings, progress: Progress) -> bool:
    with Assistant(home, settings=settings, progress=progress) as assistant:
        return assistant.memory.program.run(assistant.memory.writer.construction.match)


def _turn(home: Path, settings: Settings) -> FileLock:
    if settings.memory.program:
        raise InputError("The settings name a program under [memory], which overrides any promotion; remove that line.")
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    return FileLock(home / f"{PROMOTED_FILE}.lock", mode=0o600)
