"""Remembered scenes, and what each watched phrase looks like to a model. Pixels are kept only on request."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from egocue.core.memories import Vectors
from egocue.store.columns import pack, pack_views, seconds, unpack, unpack_views
from egocue.store.database import Database
from egocue.store.failures import NoRoomError, decoder

_PAGE = 512
views_of = decoder("a scene")(unpack_views)

StoredScene = tuple[str, Vectors] | tuple[str, Vectors, bytes | None]
"""An image model and its views, and from an export perhaps the frame."""


class Sights:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add_scene(self, entry_id: str, model: str, views: Vectors, jpeg: bytes | None = None) -> None:
        self._db.rows(
            "INSERT OR IGNORE INTO scenes VALUES (?, ?, ?, ?)", entry_id, model, len(views), pack_views(views)
        )
        if jpeg:
            self.add_frame(entry_id, jpeg)

    def scene(self, entry_id: str) -> tuple[str, Vectors] | None:
        """The image model and the views of the frame behind an entry."""
        rows = self._db.rows("SELECT model, regions, views FROM scenes WHERE entry = ?", entry_id)
        return next(((model, views_of(blob, regions)) for model, regions, blob in rows), None)

    def add_frame(self, entry_id: str, jpeg: bytes) -> None:
        self._db.rows("INSERT OR IGNORE INTO frames VALUES (?, ?)", entry_id, jpeg)

    def frame(self, entry_id: str) -> bytes | None:
        """The JPEG behind an entry, if it was kept."""
        jpeg: bytes | None = self._db.value("SELECT jpeg FROM frames WHERE entry = ?", entry_id)
        return jpeg

    def has_scenes(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM scenes LIMIT 1"))

    def scenes(self, as_of: datetime | None = None) -> Iterator[tuple[str, str, Vectors]]:
        """The entry id, image model and views of each scene, read a page at a time."""
        last = 0
        while rows := self._db.rows(
            "SELECT scenes.rowid, entry, model, regions, views FROM scenes JOIN entries ON id = entry "
            "WHERE scenes.rowid > ? AND +time <= ? ORDER BY scenes.rowid LIMIT ?",
            last,
            seconds(as_of),
            _PAGE,
        ):
            last = rows[-1][0]
            yield from ((entry, model, views_of(blob, regions)) for _, entry, model, regions, blob in rows)

    def looks(self, model: str) -> dict[str, Vectors]:
        rows = self._db.rows("SELECT phrase, vector FROM looks WHERE model = ?", model)
        return dict(zip((row[0] for row in rows), unpack([row[1] for row in rows]), strict=True))

    def add_looks(self, model: str, looks: Mapping[str, Vectors]) -> None:
        """They only save time, so a full disk is no error, unless it undoes a larger change."""
        rows = ((model, phrase, pack(vector)) for phrase, vector in looks.items())
        try:
            self._db.write_many("INSERT OR IGNORE INTO looks VALUES (?, ?, ?)", rows)
        except NoRoomError:
            if self._db.is_writing:
                raise

    def keep_looks(self, phrases: set[str]) -> None:
        unused = [row for row in self._db.rows("SELECT phrase FROM looks") if row[0] not in phrases]
        self._db.write_many("DELETE FROM looks WHERE phrase = ?", unused)
