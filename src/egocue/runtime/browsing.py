"""`Assistant.browse`: the store as the wearer looks through it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from egocue.core.decisions import Held, Hint
from egocue.core.errors import NotFoundError
from egocue.core.memories import FAINT, Entry, Note
from egocue.memory_graph.cues import is_cue
from egocue.memory_graph.graph import WEIGHTS, Node
from egocue.memory_graph.memory import Memory
from egocue.store.store import Store

Shelf = Literal["latest", "cues", "facts"]

NEIGHBOURS = 16
_RELATIONS = WEIGHTS.keys() - {"precedes"}


@dataclass(frozen=True, slots=True)
class Edge:
    """From a node to one that is a step further from the entry. Unless `forward`, the relation reads the other way."""

    near: Node
    far: Node
    relation: str
    forward: bool


class Browser:
    def __init__(self, store: Store, memory: Memory, turn: AbstractContextManager[object]) -> None:
        self._store, self._memory, self._turn = store, memory, turn

    def timeline(self, limit: int, before: datetime | None, *, with_held: bool) -> list[Hint | Held]:
        """Newest first. It runs over the limit rather than part those of one moment, which the next page would lose."""
        with self._turn:
            hints = self._store.hints.latest(2 * limit + 100, before)
            held = self._store.held.latest(before) if with_held else []
        found: list[Hint | Held] = [*hints, *held]
        found.sort(key=lambda item: item.time, reverse=True)
        page = found[:limit]
        return page + [item for item in found[limit:] if item.time == page[-1].time]

    def hint(self, hint_id: str) -> Hint:
        with self._turn:
            return self._store.hints.named(hint_id)

    def entry(self, entry_id: str) -> Entry:
        if not (found := self.entries((entry_id,))):
            raise NotFoundError(f"There is no entry {entry_id!r}.")
        return found[0]

    def entries(self, ids: tuple[str, ...]) -> list[Entry]:
        with self._turn:
            return self._store.entries.each_of(ids, None)

    def shelf(self, shelf: Shelf, limit: int) -> list[Entry]:
        """Newest first."""
        with self._turn:
            if shelf == "latest":
                return self._store.entries.latest(limit)
            notes = reversed(self._memory.graph.notes.values())
            kept = (note for note in notes if note.confidence >= FAINT and is_cue(note) == (shelf == "cues"))
            return self.entries(tuple(dict.fromkeys(note.entry for note in kept))[:limit])

    def notes(self, entry_id: str) -> list[tuple[Note, str | None]]:
        """Those that count for something, each with the entry that has superseded it."""
        with self._turn:
            graph = self._memory.graph
            return [(n, graph.successor(n, None)) for n in graph.notes_of(entry_id) if n.confidence >= FAINT]

    def neighbourhood(self, entry_id: str) -> list[Edge]:
        """The best paths from an entry to things and other entries, as a tree. A note counts as its entry."""
        with self._turn:
            graph, centre = self._memory.graph, Node("entry", entry_id)
            walked = graph.walk({centre: 1.0}, None, hops=3, relations=_RELATIONS)

        def owner(node: Node) -> Node:
            return Node("entry", graph.notes[node.id].entry) if node.kind == "note" else node

        edges: dict[Node, Edge] = {}
        for reached in walked[1:]:
            hop, near = reached.path[-1], owner(reached.path[-2].node) if len(reached.path) > 1 else centre
            is_in_reach = near == centre or (near in edges and edges[near].near == centre)
            if is_in_reach and (far := owner(hop.node)) != centre and len(edges) < NEIGHBOURS:
                edges.setdefault(far, Edge(near, far, hop.relation, hop.forward))
        return list(edges.values())
