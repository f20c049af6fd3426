"""The graph of notes, entities and episodes, and the walk over it."""

import heapq
import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

import networkx as nx

from egocue.core.memories import FAINT, Note
from egocue.memory_graph.cues import is_cue
from egocue.memory_graph.entities import entities, main_thing
from egocue.store.store import Store

WEIGHTS = {
    "evidence": 1.0,
    "supersedes": 0.95,
    "repeats": 0.9,
    "enables": 0.9,
    "about": 0.6,
    "recurs": 0.4,
    "mentions": 0.4,
    "precedes": 0.2,
}
"""How much of a node's score each kind of edge passes on."""

NOTE_LINKS = ("supersedes", "repeats", "enables")
FAN_OUT = 5


class Node(NamedTuple):
    kind: Literal["entry", "note", "entity"]
    id: str


class Hop(NamedTuple):
    """One edge of a path. `forward` is false where it was followed against its direction."""

    relation: str
    forward: bool
    node: Node


@dataclass(frozen=True, slots=True)
class Reached:
    node: Node
    score: float
    path: tuple[Hop, ...]


class MemoryGraph:
    """Notes and their links are held in networkx. Episodes, which run to millions, are read as a walk reaches them."""

    def __init__(self, store: Store) -> None:
        self._entries = store.entries
        self.notes: dict[str, Note] = {note.id: note for note in store.notes.all()}
        """By id, in time order."""
        self._graph: nx.DiGraph[Node] = nx.DiGraph()
        for note in self.notes.values():
            node = Node("note", note.id)
            self._graph.add_edge(Node("entry", note.entry), node, relation="evidence", time=note.time)
            for phrase in filter(None, [*note.triggers, note.subject] if note.confidence >= FAINT else []):
                name = main[0] if (main := main_thing(phrase)) else next(iter(entities(f"a {phrase}")), phrase.lower())
                self._graph.add_edge(node, Node("entity", name), relation="about", time=note.time)
        self._with_links: set[str] = set()
        for link in store.notes.links():
            # Another process may have added both since the notes were read.
            if link.source in self.notes and link.target in self.notes:
                source, target = Node("note", link.source), Node("note", link.target)
                self._graph.add_edge(source, target, relation=link.relation, time=link.time)
                self._with_links |= {link.source, link.target}

    def watched(self) -> list[Note]:
        """The notes whose triggers are looked out for. Those of an enabler stand in for another's."""
        return [
            note
            for note in self.notes.values()
            if note.triggers and (is_cue(note) or any(self._note_edges(Node("note", note.id), None, ["enables"])))
        ]

    def notes_of(self, entry_id: str) -> list[Note]:
        node = Node("entry", entry_id)
        return [self.notes[note.id] for note in self._graph.successors(node)] if node in self._graph else []

    def linked(self, note: Note, relation: str, as_of: datetime | None, *, forward: bool = False) -> list[Note]:
        """The notes that bear this relation to the note, oldest first; with `forward`, those it bears it to."""
        if note.id not in self._with_links:
            return []
        hops = self._note_edges(Node("note", note.id), as_of, [relation])
        found = [self.notes[hop.node.id] for hop in hops if hop.forward == forward]
        return sorted(found, key=lambda other: other.time)

    def successor(self, note: Note, as_of: datetime | None) -> str | None:
        """The other entry that superseded the note, or the one that the note repeats."""
        firsts = self.linked(note, "repeats", as_of, forward=True) or [note]
        laters = (later.entry for first in firsts for later in self.linked(first, "supersedes", as_of))
        return next((later for later in laters if later != note.entry), None)

    def walk(
        self, seeds: Mapping[Node, float], as_of: datetime | None, hops: int, relations: Collection[str] = WEIGHTS
    ) -> list[Reached]:
        """Every node within so many hops, best first, each by its best path. Nothing after `as_of` is crossed."""
        order = itertools.count()
        frontier = [(-score, next(order), Reached(node, score, ())) for node, score in seeds.items()]
        heapq.heapify(frontier)
        reached: dict[Node, Reached] = {}
        while frontier:
            here = heapq.heappop(frontier)[2]
            if reached.setdefault(here.node, here) is not here or len(here.path) == hops:
                continue
            for hop, share in self._edges(here.node, as_of, relations):
                if hop.node not in reached:
                    score = here.score * WEIGHTS[hop.relation] * share
                    heapq.heappush(frontier, (-score, next(order), Reached(hop.node, score, (*here.path, hop))))
        return list(reached.values())

    def _edges(self, node: Node, as_of: datetime | None, relations: Collection[str]) -> Iterator[tuple[Hop, float]]:
        yield from ((hop, 1.0) for hop in self._note_edges(node, as_of, relations))
        if "mentions" in relations and node.kind == "entity":
            for entry in self._entries.mentioning(node.id, FAN_OUT, as_of):
                yield Hop("mentions", False, Node("entry", entry.id)), 1.0
        if node.kind != "entry":
            return
        if "mentions" in relations:
            for name in self._entries.entities_of(node.id):
                # Something that is everywhere links nothing in particular.
                rarity = 1 / math.log2(max(2, self._entries.mention_count(name, as_of)))
                yield Hop("mentions", True, Node("entity", name)), rarity
        if "recurs" in relations:
            for entry in self._entries.in_routine(self._entries.routine_of(node.id), as_of)[-FAN_OUT:]:
                yield Hop("recurs", True, Node("entry", entry.id)), 1.0
        if "precedes" in relations:
            for forward, beside in zip((False, True), self._entries.beside(node.id), strict=True):
                if beside and (as_of is None or beside.time <= as_of):
                    yield Hop("precedes", forward, Node("entry", beside.id)), 1.0

    def _note_edges(self, node: Node, as_of: datetime | None, relations: Collection[str]) -> Iterator[Hop]:
        if node in self._graph:
            for forward, neighbours in ((True, self._graph.succ), (False, self._graph.pred)):
                for other, edge in neighbours[node].items():
                    if edge["relation"] in relations and (as_of is None or edge["time"] <= as_of):
                        yield Hop(edge["relation"], forward, other)
