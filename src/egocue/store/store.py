"""One wearer's store."""

import logging
from contextlib import suppress
from pathlib import Path

from egocue.core.controls import Controls
from egocue.core.errors import StoreError
from egocue.core.progress import Progress, silent
from egocue.store.database import Database
from egocue.store.entries import Entries
from egocue.store.expiry import ExpiryQueue
from egocue.store.faults import find_faults
from egocue.store.held import HeldLog
from egocue.store.hints import HintLog
from egocue.store.intents import Intents
from egocue.store.journal import Lines
from egocue.store.keys import Keys
from egocue.store.notes import Notes
from egocue.store.privacy import make_private
from egocue.store.procedures import Versions
from egocue.store.sights import Sights
from egocue.store.tables import controls_of

log = logging.getLogger(__name__)

STORE_FILE = "egocue.db"
UNSCRUBBED = "unscrubbed"


class Store:
    def __init__(self, home: Path, *, overlay: bool = False, database: Database | None = None) -> None:
        self._db = database or Database(home / STORE_FILE, overlay=overlay)
        self.path = self._db.path
        self.entries, self.keys = Entries(self._db), Keys(self._db)
        self.notes = Notes(self._db)
        self.intents = Intents(self._db)
        self.sights = Sights(self._db)
        self.expiry = ExpiryQueue(self._db)
        self.hints, self.held = HintLog(self._db), HeldLog(self._db)
        self.versions, self.lines = Versions(self._db), Lines(self._db)
        self.transaction, self.snapshot = self._db.transaction, self._db.snapshot
        self.revision, self.copy_to = self._db.revision, self._db.copy_to
        self.close = self._db.close
        if not (overlay or database):
            make_private(home)
            self._finish_scrubbing()

    def meta(self, name: str) -> str | None:
        value = self._db.value("SELECT value FROM meta WHERE name = ?", name)
        return None if value is None else str(value)

    def set_meta(self, name: str, value: str) -> None:
        self._db.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value)

    def mark_changed(self, *parts: str) -> None:
        """Tells every process that what it derived from these parts is stale. They compare `meta(part)`."""
        for part in parts:
            self._db.rows("INSERT OR REPLACE INTO meta VALUES (?, hex(randomblob(8)))", part)

    @property
    def controls(self) -> Controls:
        return controls_of(self.meta("controls") or "{}")

    def set_controls(self, controls: Controls) -> None:
        self.set_meta("controls", controls.model_dump_json())

    def scrub(self) -> bool:
        """Leaves no erased text in free pages or in the write-ahead log. False if a reader still holds the log."""
        erasure = self.meta("erasure")
        try:
            self._db.rows("VACUUM")
        except StoreError:
            # The erased rows are zeroed in the log. This takes that to the file, and gives the log's room back.
            with suppress(StoreError):
                self._db.empty_log()
            raise
        if not self._db.empty_log():
            return False
        self._db.rows("DELETE FROM meta WHERE name = ? AND value = ?", UNSCRUBBED, erasure)
        return True

    def mark_erasure(self) -> None:
        """Call it in the transaction that erases, so that a scrub which is cut short is made up for."""
        self.mark_changed("erasure")
        self.set_meta(UNSCRUBBED, self.meta("erasure") or "")

    def faults(self, progress: Progress = silent) -> list[str]:
        return find_faults(self._db, progress)

    @property
    def format_version(self) -> int:
        return int(self._db.value("PRAGMA user_version"))

    def _finish_scrubbing(self) -> None:
        try:
            if self.meta(UNSCRUBBED):
                self.scrub()
        except StoreError as error:
            log.warning("Words that were forgotten may still be in the store's file: %s", error)
