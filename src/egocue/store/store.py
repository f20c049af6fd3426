"""One wearer's store."""

from pathlib import Path

from egocue.store.database import Database
from egocue.store.entries import Entries
from egocue.store.expiry import ExpiryQueue
from egocue.store.hints import HintLog
from egocue.store.intents import Intents
from egocue.store.journal import Lines
from egocue.store.keys import Keys
from egocue.store.notes import Notes
from egocue.store.procedures import Versions
from egocue.store.sights import Sights

STORE_FILE = "egocue.db"


class Store:
    def __init__(self, home: Path, *, overlay: bool = False) -> None:
        self._db = Database(home / STORE_FILE, overlay=overlay)
        self.path = self._db.path
        self.entries, self.keys = Entries(self._db), Keys(self._db)
        self.notes = Notes(self._db)
        self.intents = Intents(self._db)
        self.sights = Sights(self._db)
        self.expiry = ExpiryQueue(self._db)
        self.hints = HintLog(self._db)
        self.versions, self.lines = Versions(self._db), Lines(self._db)
        self.transaction, self.snapshot = self._db.transaction, self._db.snapshot
        self.revision = self._db.revision
        self.close = self._db.close

    def meta(self, name: str) -> str | None:
        value = self._db.value("SELECT value FROM meta WHERE name = ?", name)
        return None if value is None else str(value)

    def set_meta(self, name: str, value: str) -> None:
        self._db.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value)

    def mark_changed(self, *parts: str) -> None:
        """Tells every process that what it derived from these parts is stale. They compare `meta(part)`."""
        for part in parts:
            self._db.rows("INSERT OR REPLACE INTO meta VALUES (?, hex(randomblob(8)))", part)

    def scrub(self) -> bool:
        """Leaves no erased text in free pages or in the write-ahead log. False if a reader still holds the log."""
        self._db.rows("VACUUM")
        return not self._db.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def faults(self) -> list[str]:
        return [fault for (fault,) in self._db.rows("PRAGMA quick_check") if fault != "ok"]

    @property
    def format_version(self) -> int:
        return int(self._db.value("PRAGMA user_version"))
