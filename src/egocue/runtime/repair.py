"""Rebuilds all that is derived in a store from what is the truth."""

import logging
import shutil
import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from egocue.core.errors import InputError, ModelError, StoreError
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.memory_graph.program.choice import Choice
from egocue.memory_graph.rederiving import Rederiver
from egocue.models.suite import Models
from egocue.store.draft import Draft, Loss, OvertakenError
from egocue.store.failures import DamagedError
from egocue.store.privacy import make_private, sync
from egocue.store.store import STORE_FILE

log = logging.getLogger(__name__)

TRIES = 3


@dataclass(frozen=True, slots=True)
class Repaired:
    entries: int
    rebuilt: tuple[str, ...]
    losses: tuple[Loss, ...]
    original: Path | None
    """A home with the damaged store, if any of the truth could not be read."""


def repair(home: Path, settings: Settings, progress: Progress = silent, models: Models | None = None) -> Repaired:
    """All or nothing. Other programs may go on using the home: they wait only while the new pages are written."""
    if not (home / STORE_FILE).is_file():
        raise InputError(f"There is no store in {home}, so there is nothing to repair.")
    make_private(home)
    models = models or Models(settings.models)
    for _ in range(TRIES - 1):
        try:
            return _repair(home, settings, models, progress)
        except OvertakenError:
            log.info("Another program has erased something meanwhile, so the repair starts again.")
    return _repair(home, settings, models, progress)


def _repair(home: Path, settings: Settings, models: Models, progress: Progress) -> Repaired:
    try:
        draft = Draft(home)
    except DamagedError as error:
        raise StoreError(
            f"{home / STORE_FILE} cannot be repaired, as even its list of tables is unreadable ({error.fault}). "
            "Nothing was changed. Move it away, and put the one from a backup in its place."
        ) from error
    with closing(draft), closing(Choice(home, settings.memory.program)) as program, ExitStack() as undo:
        deriver, kept = Rederiver(draft.store, models, settings, program, progress), list[Path]()
        rebuilt = ["text indexes", "b-tree indexes", "tallies", "mentions", "keys", "vectors"]

        def derive() -> None:
            entries = deriver.index()
            if draft.are_notes_damaged:
                deriver.read(entries)

        def finish(has_news: bool) -> None:
            if has_news:
                derive()
            if draft.losses:
                kept.append(_folder_beside(home))
                undo.callback(shutil.rmtree, kept[0], ignore_errors=True)
                draft.copy_original(kept[0] / STORE_FILE, lambda *pages: progress("Keeping the original", *pages))
                sync(kept[0], kept[0].parent)

        draft.fill(progress)
        derive()
        if draft.had_looks_besides(models.text_encoder.fingerprint):
            try:
                deriver.learn_looks()
                rebuilt.append("looks")
            except ModelError as error:
                log.warning("What the cues look like will be learnt when a video is next watched. %s", error)
        try:
            draft.install(finish, progress)
        except KeyboardInterrupt:
            undo.pop_all()  # It may have come just after the last page, and then there is no other original.
            for folder in kept:
                log.warning("A copy of the damaged store is left in %s.", folder)
            raise
        undo.pop_all()
        rebuilt += ["notes", "links"] * draft.are_notes_damaged + ["expiry queue"] * ("expiry" in draft.damaged)
        return Repaired(draft.store.entries.count(), tuple(rebuilt), tuple(draft.losses), next(iter(kept), None))


def _folder_beside(home: Path) -> Path:
    """Never inside it, where `forget` promises that erased words are in no file."""
    home = home.resolve()
    places = [place for place in (home.parent, Path.home(), Path(tempfile.gettempdir())) if place.is_dir()]
    for place in places:
        try:
            if not place.resolve().is_relative_to(home):
                return Path(tempfile.mkdtemp(prefix=f"{home.name}-damaged-{datetime.now():%Y-%m-%d}-", dir=place))
        except OSError:
            continue
    raise StoreError(
        f"Some of {home / STORE_FILE} cannot be read, and there is no place outside the home to keep the original. "
        f"Nothing was changed. Make {home.parent} writable, or set TMPDIR."
    )
