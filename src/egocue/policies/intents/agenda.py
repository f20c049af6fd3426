"""The pending intents, indexed so that an event costs little however many there are."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from egocue.core.intents import Sign
from egocue.core.memories import Vectors
from egocue.memory_graph.cues import Watchlist
from egocue.memory_graph.intents.state import IntentState
from egocue.memory_graph.memory import Memory
from egocue.models.intent_reader import premise

Role = Literal["thing", "action", "news", "proviso", "goal"]
ROLES: tuple[Role, ...] = get_args(Role)


@dataclass(frozen=True, slots=True)
class Watch:
    """Something that an event may be: the sign, a proviso or the goal of these intents."""

    role: Role
    words: str
    premise: str
    states: tuple[IntentState, ...]


class _Item:
    """What one pending intent puts on the agenda."""

    def __init__(self, state: IntentState) -> None:
        self.state, goal, signs = state, state.request.goal, state.condition.signs
        self.sought = {sighting_key(state, thing): (state, sign, thing) for sign in signs for thing in sign.things}
        self.notes = [
            replace(state.note, id=key, time=state.worded, triggers=(thing,))
            for key, (_, _, thing) in self.sought.items()
        ]
        # By what makes two signs the same. News may say "it" and leave the rest to the goal.
        self.signs = {
            (sign.kind, sign.words.lower(), sign.things or goal): Watch(
                sign.kind, sign.words, premise(sign.words, sign.things, goal), (state,)
            )
            for sign in signs
            if sign.words
        }
        self.others = [Watch("proviso", words, premise(words, (), goal), (state,)) for words in state.unmet]
        if goal and not state.is_negative:
            first = next(iter(signs), Sign("thing", ""))
            self.others.append(Watch("goal", goal, premise(first.words, first.things, goal), (state,)))


class Agenda:
    """It is built anew whenever an intent has changed, and takes over what it can from the one `before`."""

    def __init__(self, standing: Mapping[str, IntentState], memory: Memory, before: "Agenda | None" = None) -> None:
        self.standing, self._memory = standing, memory
        known = before._items if before else {}
        self._items: dict[str, _Item] = {
            key: item if (item := known.get(key)) and item.state is state else _Item(state)
            for key, state in standing.items()
            if not state.outcome
        }
        pending = [item.state for item in self._items.values()]
        self.timed = sorted(((state.due, state) for state in pending if state.due), key=lambda pair: pair[0])
        self.owed = [state for state in pending if state.owed]
        self.released = [
            (state, awaited)
            for state in pending
            for sign in state.condition.signs
            if (awaited := standing.get(sign.after)) and awaited.finished and awaited.finished > state.since
        ]
        """Each with the intent that it was waiting for, which has been finished."""
        ends = ((w.last_day, state) for state in pending for w in state.condition.windows if not w.exempt)
        self.expiring = sorted((pair for pair in ends if pair[0]), key=lambda pair: pair[0])
        self.sought = {key: found for item in self._items.values() for key, found in item.sought.items()}
        self._listed: set[tuple[str, str, datetime]] = {
            (state.request.id, thing, state.worded) for state, _, thing in self.sought.values()
        }
        self.watchlist: Watchlist
        """It may hold the things of closed intents too, since leaving them out would mean building it again."""
        if before and self._listed <= before._listed and self._remembers(before._listed - self._listed):
            self._listed, self.watchlist = before._listed, before.watchlist
        else:
            self.watchlist = memory.watchlist(note for item in self._items.values() for note in item.notes)

    @cached_property
    def watches(self) -> list[Watch]:
        """Intents that wait for the same sign share a watch, so that the event is judged once for them all."""
        signs: dict[object, Watch] = {}
        for item in self._items.values():
            for key, watch in item.signs.items():
                signs[key] = replace(same, states=same.states + watch.states) if (same := signs.get(key)) else watch
        return [*signs.values(), *(watch for item in self._items.values() for watch in item.others)]

    @cached_property
    def vectors(self) -> Vectors:
        """Two rows for each watch: of its words, and of its whole premise."""
        texts = [text for watch in self.watches for text in (watch.words, watch.premise)]
        return self._memory.phrases.vectors(texts, save=True)

    @cached_property
    def roles(self) -> NDArray[np.intp]:
        """The place of each watch's role among the `ROLES`."""
        return np.array([ROLES.index(watch.role) for watch in self.watches])

    @cached_property
    def left_to_lookout(self) -> list[int]:
        """The watches for a named thing. Asked whether a terse narration shows it, the judge too often says yes."""
        named = (key for key, (_, sign, _) in self.sought.items() if sign.kind == "thing")
        return [row for key in named if (row := self.row_of(key)) is not None]

    def row_of(self, key: str) -> int | None:
        """The place among the watches of the sign that a sought thing belongs to."""
        state, sign, _ = self.sought[key]
        return self._rows.get((state.request.id, sign.words.lower()))

    @cached_property
    def _rows(self) -> dict[tuple[str, str], int]:
        signs = ((row, watch) for row, watch in enumerate(self.watches) if watch.role in ("thing", "action"))
        return {(state.request.id, watch.words.lower()): row for row, watch in signs for state in watch.states}

    def _remembers(self, listed: set[tuple[str, str, datetime]]) -> bool:
        """A watchlist stores what its things look like, so it must not outlive one that the wearer had erased."""
        return all(key in self.standing and thing in self.standing[key].condition.things for key, thing, _ in listed)


def sighting_key(state: IntentState, thing: str) -> str:
    return f"{state.request.id} {thing}"
