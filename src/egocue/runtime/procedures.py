"""`Assistant.procedures`: adding and learning procedures, their versions, and writing in their journal."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.journal import Divergence, JournalRecord, Line
from egocue.core.memories import Entry, short_id
from egocue.core.procedures import Origin, Procedure, Version, task_key
from egocue.core.progress import Progress
from egocue.core.text_files import clean_text
from egocue.core.times import Time
from egocue.memory_graph.memory import Memory
from egocue.memory_graph.procedures.acceptance import checks
from egocue.memory_graph.procedures.learning import learn
from egocue.memory_graph.procedures.library import handles
from egocue.memory_graph.procedures.run import Run
from egocue.memory_graph.procedures.wordings import in_full
from egocue.perception.procedure_files import read_procedures
from egocue.runtime.recordings import Recording, read_recording
from egocue.runtime.standing import Standing, standing
from egocue.store.store import Store


class Procedures:
    """A version that fails a check is stored with the reasons and returned, but is not `accepted` or followed."""

    def __init__(
        self,
        store: Store,
        memory: Memory,
        turn: AbstractContextManager[object],
        utc: Callable[[Time | None], datetime],
        progress: Progress,
    ) -> None:
        self._store, self._memory, self._known = store, memory, memory.procedures
        self._turn, self._utc, self._progress = turn, utc, progress

    def add(self, *files: str | Path, drop: Collection[str] = ()) -> list[Version]:
        """A name that is known gets a new version. `drop` names the steps and warnings that it is meant to lose."""
        read, versions = [procedure for file in files for procedure in read_procedures(Path(file))], []
        with self._writing():
            for procedure in read:
                versions.append(self._propose(procedure, "added", drop=drop))
                self._progress("Checking procedures", len(versions), len(read))
        return versions

    def learn(self, name: str, *files: str | Path) -> Version:
        """From the task's runs in the journal, to which each narration file adds one."""
        name = " ".join(clean_text(name, "The name", limits.ID_CHARS).split())
        with self._turn:
            current = self._known.library.current.get(task_key(name))
            base, now = current.procedure if current else Procedure(name, ()), self._utc(None)
            read = (read_recording(Path(file), base.name, self._known.scribe, now) for file in files)
            new = list({each.run: each for each in read if not self._store.lines.has(each.lines[0].id)}.values())
            if not (runs := [*self._known.journal.recorded(base.key), *(each.lines for each in new)]):
                raise InputError(f"The journal has no run of {name!r}; give a narration file for each run.")
            procedure = learn(base, runs, self._known.matcher, self._progress)
            with self._writing():
                self._keep(new)
                return self._propose(procedure, "learnt", f"from {len(runs)} run{'s' * (len(runs) > 1)}")

    def rollback(self, name: str, to: int | None = None) -> Version:
        """Makes an earlier version the newest. It has passed its checks, and is not put to them again."""
        with self._writing():
            current = self._known.library.named(name)
            earlier = [v for v in self._store.versions.of(current.procedure.key) if v.accepted and v != current]
            # After one rollback, another goes further back, and does not undo it.
            first = next(v.number for v in (*earlier, current) if v.procedure == current.procedure)
            fitting = [v for v in earlier if (v.number < first if to is None else v.number == to)]
            if not fitting:
                numbers = ", ".join(str(version.number) for version in earlier) or "none"
                raise InputError(
                    f"{current.procedure.name} has no such version; the other accepted ones are: {numbers}."
                )
            return self._file(replace(fitting[-1], origin="rollback", note=f"back to version {fitting[-1].number}"))

    def remove(self, name: str) -> None:
        """Erases a procedure with all its versions, runs and hints."""
        with self._turn:
            task = self.history(name)[0].procedure.key
            written = [line.entry for line in self._store.lines.of_task(task) if line.via in ("written", "recording")]
            entries = [*(version.entry for version in self._store.versions.of(task)), *filter(None, written)]
            self._memory.writer.erase(list(dict.fromkeys(entries)))

    def all(self) -> list[Version]:
        with self._turn:
            return list(self._known.library.current.values())

    def find(self, situation: str) -> list[tuple[Version, str]]:
        """Best first, each with the exclusion that rules it out in this situation, if one does."""
        with self._turn:
            return self._known.library.find(clean_text(situation, "The query", limits.QUERY_CHARS))

    def history(self, name: str) -> list[Version]:
        with self._turn:
            versions = self._store.versions
            return versions.of(task_key(name)) or versions.of(self._known.library.named(name).procedure.key)

    def record(self, record: JournalRecord, at: Time | None = None) -> tuple[Line, list[Divergence]]:
        """Writes in the journal. Returns the line that was made of it, and the divergences that were found."""
        record, now = record.cleaned("The record"), self._utc(at)
        with self._writing():
            run = self._run_for(record, now)
            line = self._known.scribe.line(record, run, now)
            entry = Entry.create(now, f"{line.record.task}. {record.text}", "journal")
            if twin := next((each for each in run.lines if each.id == line.id), None):
                return twin, [finding.divergence for finding in run.findings if finding.line == twin]
            self._memory.writer.add([entry])
            self._store.lines.add([line := replace(line, entry=entry.id)])
            return line, Run(run.id, run.procedure, run.lines).take(line) if run.procedure.steps else []

    def status(self, at: Time | None = None, *, everything: bool = False, actor: str | None = None) -> list[Standing]:
        """The runs in progress, the latest first; or `everything`. An `actor` gets only their corrections."""
        with self._turn:
            journal, now = self._known.journal, self._utc(at)
            runs = (
                journal.runs_of(self._store.lines.all())[::-1]
                if everything or at is None
                else list(journal.current(now).values())
            )
            if at is None:
                # A file may have been watched under any date, so the journal's own last time stands for now.
                now = runs[0].last_time if runs else now
            latest = list({run.procedure.key: run for run in reversed(runs)}.values())
            open_runs = [run for run in runs if run in latest and journal.is_open(run, now)]
            listed = [run for run in (runs if everything else open_runs) if run.is_begun] or open_runs[:1]
            return [standing(run, actor, is_open=run in open_runs) for run in listed]

    def journal(self, name: str | None = None) -> list[Line]:
        with self._turn:
            if name is None:
                return self._store.lines.all()
            return self._store.lines.of_task(task_key(name)) or self._store.lines.of_task(
                self._known.library.named(name).procedure.key
            )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._turn, self._store.transaction():
            yield

    def _propose(self, procedure: Procedure, origin: Origin, note: str = "", drop: Collection[str] = ()) -> Version:
        current = self._known.library.current.get(procedure.key)
        if current and current.procedure == procedure:
            return current
        runs = self._known.journal.recorded(procedure.key)
        found = checks(procedure, current.procedure if current else None, runs, self._known.matcher, drop)
        return self._file(Version(procedure, 0, self._utc(None), origin, "", found, note))

    def _file(self, draft: Version) -> Version:
        procedure, now = draft.procedure, self._utc(None)
        number = 1 + max((version.number for version in self._store.versions.of(procedure.key)), default=0)
        heading = f"Procedure {procedure.name}, version {number}{'' if draft.accepted else ' (refused)'}."
        entry = Entry.create(now, f"{heading} {in_full(procedure)}"[: limits.ENTRY_CHARS], "procedure")
        self._memory.writer.add([entry])
        self._store.versions.add(version := replace(draft, number=number, time=now, entry=entry.id))
        self._store.mark_changed("procedures")
        self._known.matcher.vectors([handle.text for handle in handles(procedure)], save=True)
        return version

    def _keep(self, recordings: Sequence[Recording]) -> None:
        self._memory.writer.add([recording.entry for recording in recordings])
        self._store.lines.add([line for recording in recordings for line in recording.lines])

    def _run_for(self, record: JournalRecord, now: datetime) -> Run:
        """The task's run in progress, or a new one. A task needs no procedure: one can be learnt from its runs."""
        library, journal, task = self._known.library, self._known.journal, task_key(record.task)
        runs = {key: run for key, run in journal.current(now).items() if not run.ending}
        if not task:
            meant = [key for key, run in runs.items() if run.is_begun and journal.is_open(run, now)] or list(runs)
            meant = meant or [handle.task for handle in library.nearest(record.action or record.text, 1, 0.6)]
            if len(meant) != 1:
                names = " or ".join(runs[key].procedure.name for key in meant)
                raise InputError(
                    f"Name the task: it may be {names}." if meant else "Name the task, as none is in progress."
                )
            [task] = meant
        elif (
            task not in library.current
            and len(fits := [key for key in library.current if f" {task} " in f" {key} "]) == 1
        ):
            task = task if self._store.lines.of_task(task) else fits[0]
        if (version := library.current.get(task)) is None:
            earlier = journal.unfollowed(task, now)
            return Run(
                earlier[0].run if earlier else short_id("r", task, now.timestamp()), Procedure(record.task, ()), earlier
            )
        fresh = Run(short_id("r", task, now.timestamp()), version.procedure)
        if (run := runs.get(task)) is None:
            return fresh
        line = self._known.scribe.line(record, run, now) if run.is_finished and not run.open_findings else None
        return fresh if line and line.outcome != "failed" and record.action and run.is_restarted_by(line.step) else run
