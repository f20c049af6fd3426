"""Keeps each memory's scores over the last minute."""

from collections.abc import Sequence
from dataclasses import replace

from egocue.core.decisions import Candidate, Sighting
from egocue.core.events import Observation
from egocue.policies.lookout import LINGERING
from egocue.policies.protocols import Context


class Sightings:
    def __init__(self) -> None:
        self._by_note: dict[str, tuple[Sighting, ...]] = {}

    def noted(self, candidates: Sequence[Candidate], context: Context) -> list[Candidate]:
        """The candidates with their sightings. One that is offered again keeps its own."""
        now, shown = context.now, context.observation or Observation()
        self._by_note = {key: seen for key, seen in self._by_note.items() if abs(now - seen[-1].time) <= LINGERING}
        noted = []
        for candidate in candidates:
            if candidate.sightings or not candidate.seen:
                noted.append(candidate)
                continue
            seen = self._by_note.get(candidate.note.id, ())
            if not seen or candidate.seen_at is None or candidate.seen_at > seen[-1].time:
                latest = Sighting(candidate.seen_at or now, candidate.score, shown.text, shown.views is not None)
                seen = (*(earlier for earlier in seen if abs(now - earlier.time) <= LINGERING), latest)
            self._by_note[candidate.note.id] = seen
            noted.append(replace(candidate, sightings=seen))
        return noted
