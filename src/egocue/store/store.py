"""One wearer's store."""

import logging
from functools import lru_cache
from pathlib import Path

from egocue.core.controls import Controls
from egocue.core.errors import StoreError
from egocue.store.database import Database
from egocue.store.entries import Entries
from egocue.store.expiry import ExpiryQueue
from egocue.store.held import HeldLog
from egocue.store.hints import HintLog
from egocue.store.intents import Intents
from egocue.store.journal import Lines
from egocue.store.keys import Keys
from egocue.store.notes import Notes
from egocue.store.privacy import make_private
from egocue.store.procedures import Versions
from egocue.store.sights import Sights

log = logging.getLogger(__name__)

STORE_FILE = "egocue.db"
UNSCRUBBED = "unscrubbed"


class Store:
    def __init__(self, home: Path, *, overlay: bool = False) -> None:
        self._db = Database(home / STORE_FILE, overlay=overlay)
        self.path = self._db.path
        self.entries, self.keys = Entries(self._db), Keys(self._db)
        self.notes = Notes(self._db)
        self.intents = Intents(self._db)
        self.sights = Sights(self._db)
        self.expiry = ExpiryQueue(self._db)
        self.hints, self.held = HintLog(self._db), HeldLog(self._db)
        self.versions, self.lines = Versions(self._db), Lines(self._db)
        self.transaction, self.snapshot = self._db.transaction, self._db.snapshot
        self.revision = self._db.revision
        self.close = self._db.close
        if not overlay:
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
        return _controls(self.meta("controls") or "{}")

    def set_controls(self, controls: Controls) -> None:
        self.set_meta("controls", controls.model_dump_json())

    def scrub(self) -> bool:
        """Leaves no erased text in free pages or in the write-ahead log. False if a reader still holds the log."""
        erasure = self.meta("erasure")
        self._db.rows("VACUUM")
        if self._db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            return False
        self._db.rows("DELETE FROM meta WHERE name = ? AND value = ?", UNSCRUBBED, erasure)
        return True

    def mark_erasure(self) -> None:
        """Call it in the transaction that erases, so that a scrub which is cut short is made up for."""
        self.mark_changed("erasure")
        self.set_meta(UNSCRUBBED, self.meta("erasure") or "")

    def faults(self) -> list[str]:
        return [fault for (fault,) in self._db.rows("PRAGMA quick_check") if fault != "ok"]

    @property
    def format_version(self) -> int:
        return int(self._db.value("PRAGMA user_version"))

    def _finish_scrubbing(self) -> None:
        try:
            if self.meta(UNSCRUBBED):
                self.scrub()
        except StoreError as error:
            log.warning("Words that were forgotten may still be in the store's file: %s", error)


@lru_cache(maxsize=4)
def _controls(stored: str) -> Controls:
    return Controls.model_validate_json(stored)
