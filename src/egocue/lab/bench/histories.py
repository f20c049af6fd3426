"""The histories that the bench ingests."""

import random
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from egocue.core.text_files import Record
from egocue.datasets.scenarios import read_bank
from egocue.models.thesaurus import thesaurus
from egocue.runtime.importing import read_history
from egocue.store.store import Store

YEAR = timedelta(days=365)
ENTRIES, NOTES = 20_000, 300
_VERBS = ("Picked up", "Washed", "Put away", "Moved", "Looked for", "Used", "Wiped", "Opened", "Checked", "Fetched")

Line = tuple[datetime, str]


def read_year(path: Path, scratch: Store) -> list[Line]:
    return sorted((entry.time, entry.text) for entry in read_history([path], scratch, UTC, None).entries.values())


def made_up_year() -> list[Line]:
    """Routine about everyday things, with some of the scenario bank's notes among it."""
    rng, things = random.Random(0), thesaurus().things
    texts = rng.sample([note for scenario in read_bank() for note in scenario.notes], NOTES)
    for _ in range(ENTRIES - NOTES):
        actions = [f"{rng.choice(_VERBS)} the {rng.choice(things)}" for _ in range(rng.randint(1, 6))]
        texts.append(f"{', '.join(actions).capitalize()}.")
    return sorted((datetime(2025, 1, 1, tzinfo=UTC) + YEAR * rng.random(), text) for text in texts)


def years_like(year: Sequence[Line], count: int) -> Iterator[Record]:
    """The year, after copies of it. A text that repeats is read only once, so a copy's texts end in its number.

    Swapping the things in them would not do: it makes nonsense, which the screen passes far more often than routine.
    """
    for back in reversed(range(count)):
        for time, text in year:
            yield {"time": (time - back * YEAR).isoformat(), "text": f"{text} {back}" if back else text}
