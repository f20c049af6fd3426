"""The runs that the journal's lines make up.

They are read in the order of writing, and not as of a time: a file is watched faster than the clock runs, so the first
half of a run may bear later times than the second.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from egocue.core.journal import Line
from egocue.core.procedures import task_key
from egocue.core.settings import ProcedureSettings
from egocue.memory_graph.procedures.library import Library
from egocue.memory_graph.procedures.run import Run
from egocue.store.store import Store

AFTERMATH = timedelta(minutes=10)
"""For so long a run that is over still takes lines, and one that has not really begun waits for its second step."""
_HOUR = timedelta(hours=1)


class Journal:
    def __init__(self, store: Store, library: Library, settings: ProcedureSettings) -> None:
        self._store, self._library, self._idle = store, library, timedelta(hours=settings.idle_hours)
        self._read: object = None
        self._runs: dict[str, Run] = {}

    def current(self, now: datetime) -> dict[str, Run]:
        """The last run of each procedure, if it may still take lines. By task, the one last written to first."""
        if not (procedures := self._library.current):
            return {}
        hour = now.replace(minute=0, second=0, microsecond=0)
        if (read := (hour, self._store.lines.last_key(), self._store.meta("erasure"), procedures)) != self._read:
            lines = self._store.lines.of_runs_between(hour - self._idle, hour + self._idle + _HOUR)
            self._read, self._runs = read, {run.id: run for run in self.runs_of(lines)}
        latest = {run.procedure.key: run for run in self._runs.values() if self.is_open(run, now, or_just_over=True)}
        return dict(sorted(latest.items(), key=lambda pair: -list(self._runs).index(pair[1].id)))

    def write(self, lines: Sequence[Line]) -> None:
        """A step must not wait for the disk only to note what it saw."""
        self._store.lines.add(lines, synced=not all(line.is_watched for line in lines))

    def is_open(self, run: Run, now: datetime, *, or_just_over: bool = False) -> bool:
        is_over = bool(run.ending) or (run.is_finished and not run.open_findings)
        if is_over and not or_just_over:
            return False
        return abs(now - run.last_time) <= (AFTERMATH if is_over or run.is_finished or not run.is_begun else self._idle)

    def runs_of(self, lines: Iterable[Line]) -> list[Run]:
        """Those that were followed, under the current versions. The one last written to comes last."""
        procedures, runs = self._library.current, []
        for own in grouped(line for line in lines if line.via != "recording"):
            if version := procedures.get(task_key(own[0].record.task)):
                known = self._runs.get(own[0].run)
                is_same = known and known.procedure is version.procedure and known.lines == own
                runs.append(known if known and is_same else Run(own[0].run, version.procedure, own))
        return runs

    def recorded(self, task: str) -> list[list[Line]]:
        """What there is to learn from. A lone step that the camera saw is no run."""
        runs = grouped(self._store.lines.of_task(task))
        return [
            run
            for run in runs
            if not all(line.is_watched for line in run)
            or len({line.step for line in run if line.outcome == "shown"}) > 1
        ]

    def unfollowed(self, task: str, now: datetime) -> list[Line]:
        """The lines of the open run of a task that has no procedure yet."""
        last = next(reversed(grouped(line for line in self._store.lines.of_task(task) if line.via != "recording")), [])
        is_open = last and abs(now - last[-1].time) <= self._idle and last[-1].outcome not in ("stopped", "misapplied")
        return last if is_open else []


def grouped(lines: Iterable[Line]) -> list[list[Line]]:
    """By run, the one last written to last."""
    runs = defaultdict[str, list[Line]](list)
    for line in lines:
        runs[line.run] = runs.pop(line.run, [])
        runs[line.run].append(line)
    return list(runs.values())
