"""All the intents of one wearer, kept in step with the store."""

import bisect
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from datetime import datetime, tzinfo
from typing import Self

from egocue.core.errors import NotFoundError
from egocue.core.intents import Request, Revision
from egocue.memory_graph.intents.state import IntentState, fold
from egocue.store.store import Store

View = Callable[[Revision], Revision | None]
"""Changes or hides revisions, for an experiment."""


class Book:
    """States come by request id. Only what has changed since the last call is read and folded again."""

    def __init__(self, store: Store, zone: tzinfo, view: View = lambda revision: revision) -> None:
        self._store, self._zone, self._view = store, zone, view
        self._erasure: str | None = None
        self._clear()

    def _clear(self) -> None:
        self._requests: dict[str, Request] = {}
        self._revisions: dict[str, list[Revision]] = {}
        self._states: dict[str, IntentState] = {}
        self._dates: list[datetime] = []
        self._past: tuple[int, dict[str, IntentState]] | None = None
        self._keys, self._is_draft = (0, 0), False

    def through(self, view: View) -> "Book":
        return Book(self._store, self._zone, view)

    def standing(self, now: datetime) -> Mapping[str, IntentState]:
        """What decisions rest on. Words count from their time on, but a delivery counts whatever its time.

        Otherwise a file that is watched twice would repeat its reminders.
        """
        self._refresh()
        passed = bisect.bisect(self._dates, now)
        if passed == len(self._dates):
            return self._states
        if self._past is None or self._past[0] != passed:
            known = (key for key, request in self._requests.items() if request.time <= now)
            self._past = passed, {key: self._until(key, now) for key in known}
        return self._past[1]

    def as_of(self, time: datetime | None) -> Mapping[str, IntentState]:
        """As things stood then. None means all that is stored."""
        self._refresh()
        if time is None:
            return self._states
        known = (key for key, request in self._requests.items() if request.time <= time)
        return {key: self._fold(key, lambda revision: revision.time <= time) for key in known}

    def named(self, intent_id: str) -> IntentState:
        found = next((state for state in self.as_of(None).values() if state.id == intent_id), None)
        if found is None:
            raise NotFoundError(f"There is no intent {intent_id!r}; `egocue intents --all` lists them.")
        return found

    def records(self) -> list[tuple[Request, list[Revision]]]:
        self._refresh()
        return [(request, self._revisions[key]) for key, request in self._requests.items()]

    def record(self, revisions: Iterable[Revision]) -> None:
        if revisions := list(revisions):
            self._store.intents.add(revisions=revisions)

    def draft(self) -> Self:
        """A copy to `take` things into that are not stored yet."""
        self._refresh()
        draft = copy(self)
        draft._requests, draft._revisions = dict(self._requests), dict(self._revisions)
        draft._is_draft = True
        return draft

    def take(self, requests: Iterable[Request] = (), revisions: Iterable[Revision] = ()) -> None:
        changed, dates = [], []
        for request in requests:
            self._requests[request.id], self._revisions[request.id] = request, []
            changed.append(request.id)
            dates.append(request.time)
        for revision in filter(None, map(self._view, revisions)):
            if (key := revision.request) in self._requests:
                self._revisions[key] = [*self._revisions[key], revision]
                changed.append(key)
                dates += [revision.time] if _is_dated(revision) else []
        # A new mapping, so that one which was handed out stays as it was, and shows by its identity that it is stale.
        self._states = self._states | {key: self._fold(key, lambda revision: True) for key in dict.fromkeys(changed)}
        self._dates, self._past = sorted(self._dates + dates), None

    def _until(self, key: str, now: datetime) -> IntentState:
        def counts(revision: Revision) -> bool:
            return not _is_dated(revision) or revision.time <= now

        return self._states[key] if all(map(counts, self._revisions[key])) else self._fold(key, counts)

    def _fold(self, key: str, counts: Callable[[Revision], bool]) -> IntentState:
        return fold(self._requests[key], filter(counts, self._revisions[key]), self._zone)

    def _refresh(self) -> None:
        if self._is_draft:
            return
        if (erasure := self._store.meta("erasure")) != self._erasure:
            self._erasure = erasure
            self._clear()
        table = self._store.intents
        if (keys := table.last_keys()) != self._keys:
            self.take(table.requests(self._keys[0], keys[0]), table.revisions(self._keys[1], keys[1]))
            self._keys = keys


def _is_dated(revision: Revision) -> bool:
    return revision.entry is not None or revision.act in ("due", "met", "missed", "lapsed", "expired")
