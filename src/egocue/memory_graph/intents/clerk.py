"""Makes the changes to the book that words, an export or an edit call for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar
from uuid import uuid4

from egocue.core.errors import InputError
from egocue.core.intents import Request, Revision, Statement
from egocue.core.memories import Entry
from egocue.core.progress import Progress
from egocue.memory_graph.intents.book import Book
from egocue.memory_graph.intents.conditions import Reader
from egocue.memory_graph.intents.interpreter import Changes, Heard, Interpreter
from egocue.memory_graph.intents.state import IntentState
from egocue.memory_graph.intents.statements import read_statement
from egocue.memory_graph.intents.targets import Finder
from egocue.memory_graph.phrases import Phrases
from egocue.models.suite import Models
from egocue.store.store import Store

T = TypeVar("T", Request, Revision)


@dataclass(slots=True)
class Restored:
    """The intents in an export. What was made of its `interpreted` entries is taken from there, and not read anew."""

    requests: list[Request] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)
    interpreted: set[str] = field(default_factory=set)
    deliveries: list[Revision] = field(default_factory=list)
    """From an export that has only hints to show for them."""


class Clerk:
    def __init__(self, store: Store, book: Book, models: Models, phrases: Phrases, reader: Reader) -> None:
        self._store, self._book, self._models, self._phrases, self._reader = store, book, models, phrases, reader

    def changes(self, statements: Sequence[Statement], restored: Restored, progress: Progress) -> Changes:
        """Stores nothing."""
        if not (statements or restored.requests or restored.revisions or restored.deliveries):
            return Changes()
        interpreter, records = self.interpreter(), self._book.records()
        known = {request.id for request, _ in records} | {r.id for _, revisions in records for r in revisions}
        interpreter.add(_unknown(restored.requests, known), _unknown(restored.revisions, known))
        cited = {revision.entry for revision in restored.revisions}
        interpreter.changes.loose += [
            s for s in statements if s.amends and s.entry in restored.interpreted and s.entry not in cited
        ]
        fresh = [statement for statement in statements if statement.entry not in restored.interpreted]
        deliveries = _unknown(restored.deliveries, known | {revision.id for revision in restored.revisions})
        return interpreter.interpret(fresh, deliveries, progress)

    def heard_before(self, entry: Entry) -> list[Heard]:
        """For the same words at the same time, which change nothing."""
        statement = Statement(entry.id, entry.id, entry.time, entry.text, True, "none")
        states = tuple(state for state in self._book.as_of(None).values() if entry.id in state.evidence)
        return [Heard(statement, "repeat", states)] if states else []

    def file(self, changes: Changes) -> None:
        if changes.requests or changes.revisions or changes.loose or changes.tied:
            with self._store.transaction():
                self._store.intents.add(changes.requests, changes.revisions)
                self._store.intents.change_loose_ends(changes.loose, changes.tied)
                if changes.requests:
                    self._phrases.vectors([request.text for request in changes.requests], save=True)

    def edit(self, state: IntentState, now: datetime, *, when: str = "", goal: str = "") -> None:
        """Makes both changes or neither."""
        interpreter, now = self.interpreter(), max(now, state.worded)
        if when:
            [reading], [note_reading] = self._models.intent_reader.read([when]), self._models.reader.read([when])
            read = read_statement(_new_id(), Entry("", now, when, "told"), when, reading, note_reading, act="move")
            heard = interpreter.amend(read if read.signs else replace(read, when=when, provisos=()), [state])
            if heard.question:
                raise InputError(f"{heard.question} Nothing was changed.")
        if goal:
            interpreter.add(revisions=[Revision(_new_id(), state.request.id, now, "reword", detail=goal)])
        self.file(interpreter.changes)

    def cancel(self, state: IntentState, now: datetime) -> None:
        # Words dated after now may have closed it, and yet it could fire before them.
        if not (state.outcome and self._book.standing(now).get(state.request.id, state).outcome):
            self._book.record([Revision(_new_id(), state.request.id, max(now, state.worded), "cancel")])

    def snooze(self, state: IntentState, now: datetime, until: datetime) -> None:
        self._book.record([Revision(_new_id(), state.request.id, now, "snooze", until=until, told=True)])

    def reopen(self, state: IntentState, now: datetime) -> None:
        """It waits for the same occasion as before."""
        self._book.record([Revision(_new_id(), state.request.id, now, "move")])

    def interpreter(self) -> Interpreter:
        finder = Finder(self._models, self._phrases)
        return Interpreter(self._book, finder, self._reader, self._store.intents.loose_ends())


def _unknown(items: Sequence[T], known: Collection[str]) -> list[T]:
    return [item for key, item in {item.id: item for item in items}.items() if key not in known]


def _new_id() -> str:
    return f"r-{uuid4().hex[:12]}"
