"""A narration file as one recorded run of a task, to learn from."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.events import Observation
from egocue.core.journal import JournalRecord, Line
from egocue.core.memories import Entry, short_id
from egocue.core.procedures import Procedure, task_key
from egocue.memory_graph.procedures.run import Run
from egocue.memory_graph.procedures.scribe import Scribe
from egocue.perception.narrations import is_narration, read_narration


@dataclass(frozen=True, slots=True)
class Recording:
    run: str
    entry: Entry
    lines: list[Line]


def read_recording(path: Path, task: str, scribe: Scribe, now: datetime) -> Recording:
    """What is narrated was seen, and so is verified. A journal record is so only if it has evidence."""
    if not is_narration(path):
        raise InputError(f"{path}: a recorded run is a narration file (JSON Lines, SRT or WebVTT)")
    events = [(t, event) for t, event in read_narration(path) if isinstance(event, Observation | JournalRecord)]
    if not events:
        raise InputError(f"{path}: holds no narration of anything being done")
    told = [event.text for _, event in events]
    run, lines = Run(short_id("r", task_key(task), path.resolve(), events[0][0], told), Procedure(task, ())), []
    entry = Entry.create(
        now, f"A recorded run of {task} ({run.id}): {'; '.join(told)}"[: limits.ENTRY_CHARS], "journal"
    )
    for number, (t, event) in enumerate(events):
        time = now + timedelta(seconds=t - events[-1][0])
        if isinstance(event, Observation):
            record = JournalRecord(event.text, task=task).cleaned(f"{path}, at second {t:g}")
            line = Line("", run.id, time, record, "recording", "shown")
        else:
            line = scribe.line(event, run, time, "recording")
        lines.append(replace(line, id=short_id("j", run.id, number), entry=entry.id))
    return Recording(run.id, entry, lines)
