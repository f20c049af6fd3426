"""Every version of every procedure, and the words of the current ones."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from egocue.core.procedures import Check, Version
from egocue.store import glance
from egocue.store.database import Database, Row
from egocue.store.failures import decoder

VERSION = TypeAdapter(Version)


class Versions:
    """Rows are only added, until their entry is erased."""

    def __init__(self, database: Database) -> None:
        self._db, self._check_words = database, glance.at_words(database, "step_words")

    def add(self, version: Version) -> None:
        row = (version.entry, version.procedure.key, version.number, version.accepted)
        with self._db.transaction():
            self._db.rows("INSERT INTO versions VALUES (?, ?, ?, ?, ?)", *row, VERSION.dump_json(version).decode())
            self.index(version.procedure.key)

    def all(self) -> list[Version]:
        return self._select("ORDER BY task, number")

    def of(self, task: str) -> list[Version]:
        return self._select("WHERE task = ? ORDER BY number", task)

    def current(self) -> list[Version]:
        return self._select("WHERE (task, number) IN current_versions ORDER BY task")

    def index(self, task: str) -> None:
        """Makes the searchable words those of the task's current version."""
        self._db.rows("DELETE FROM step_words WHERE task = ?", task)
        for version in self._select("WHERE task = ? AND (task, number) IN current_versions", task):
            self._db.insert_many("INSERT INTO step_words", step_words(version))

    def with_words(self, words: Sequence[str], limit: int) -> list[tuple[str, str]]:
        """The tasks and steps that have any of them, best first by BM25. The step of a task's own words is empty."""
        self._check_words()
        query = " OR ".join(f'"{word}"' for word in dict.fromkeys(re.findall(r"[^\W_]+", " ".join(words))))
        sql = "SELECT task, step FROM step_words WHERE step_words MATCH ? ORDER BY rank LIMIT ?"
        return self._db.rows(sql, query, limit) if query else []

    def tasks_of(self, entry_ids: Sequence[str]) -> list[str]:
        sql = "SELECT DISTINCT task FROM versions WHERE entry IN (SELECT value FROM json_each(?))"
        return [task for (task,) in self._db.rows(sql, json.dumps(list(entry_ids)))]

    def clear_after_erasure(self, tasks: Sequence[str]) -> None:
        """A task that has lost its last version loses its journal too."""
        for task in tasks:
            self.index(task)
            for version in (left := self.of(task)):
                checks = tuple(_without_lost_words(check, left) for check in version.checks)
                body = VERSION.dump_json(replace(version, checks=checks)).decode()
                self._db.rows("UPDATE versions SET body = ? WHERE entry = ?", body, version.entry)
            self._db.rows("DELETE FROM journal WHERE task = ?1 AND ?1 NOT IN (SELECT task FROM versions)", task)
        if tasks:
            self._db.rows("INSERT INTO step_words (step_words) VALUES ('optimize')")

    def _select(self, where: str, *parameters: object) -> list[Version]:
        return [version_of(body) for (body,) in self._db.rows(f"SELECT body FROM versions {where}", *parameters)]


def _without_lost_words(check: Check, left: Sequence[Version]) -> Check:
    """The safety check quotes what a version has dropped, which may now stand in no other."""
    known = {text for version in left for text in version.procedure.texts}
    quoted = re.findall(r'"(.*?)"(?=\)|;|,| and the |$)', check.reason) if check.name == "safety" else []
    return check if known.issuperset(quoted) else replace(check, reason="it drops part of a version that is forgotten")


def step_words(version: Version) -> list[Row]:
    procedure = version.procedure
    rows = [("", f"{procedure.name}. {procedure.when}"), *((step.id, step.text) for step in procedure.steps)]
    return [(procedure.key, *row) for row in rows]


@decoder("a procedure")
def version_of(body: str) -> Version:
    return VERSION.validate_json(body)
