"""Writes a wearer's year: routine from real recordings, with the notes of scenarios planted in it."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta

from egocue.core.text_files import Record
from egocue.datasets.recordings import Recording
from egocue.datasets.scenarios import Scenario
from egocue.models.dictionary import past_form

FIRST_DAY = datetime(2025, 12, 1)
DAYS = 365
ACTIONS_PER_ENTRY = (1, 6)


def write_year(
    name: str, scenarios: Sequence[Scenario], routine: Sequence[Recording], size: int, rng: random.Random
) -> tuple[list[Record], dict[str, list[str]]]:
    """The entries in time order, and the ids of each scenario's notes. An id shows only an entry's place."""
    planted = [
        (_on(day, rng), note, scenario.id)
        for scenario in scenarios
        for day, note in zip(sorted(rng.sample(range(DAYS), len(scenario.notes))), scenario.notes, strict=True)
    ]
    filler = [(_on(rng.randrange(DAYS), rng), _episode(routine, rng), "") for _ in range(size - len(planted))]
    entries, evidence = [], {scenario.id: list[str]() for scenario in scenarios}
    for number, (time, text, scenario_id) in enumerate(sorted(planted + filler), 1):
        entries.append({"id": f"{name}-{number:05}", "time": time.isoformat(), "text": text})
        evidence.get(scenario_id, []).append(entries[-1]["id"])
    return entries, evidence


def _on(day: int, rng: random.Random) -> datetime:
    return FIRST_DAY + timedelta(days=day, seconds=rng.randrange(7 * 3600, 23 * 3600))


def _episode(routine: Sequence[Recording], rng: random.Random) -> str:
    actions = rng.choice(routine).actions
    first = rng.randrange(len(actions))
    told = []
    for text in dict.fromkeys(action.text for action in actions[first : first + rng.randint(*ACTIONS_PER_ENTRY)]):
        verb, _, rest = text.partition(" ")
        told.append(f"{past_form(verb.lower())} {rest}".strip())
    sentence = ", ".join(told)
    return f"{sentence[0].upper()}{sentence[1:]}."
