"""Writes in the journal what each sign shows."""

import math
from collections import deque
from dataclasses import replace
from datetime import datetime, timedelta

from egocue.core.journal import JournalRecord, Line, Outcome
from egocue.core.memories import short_id
from egocue.memory_graph.procedures.run import Run
from egocue.memory_graph.procedures.wordings import wording
from egocue.policies.procedures.readings import LOOK_BACK, MOST_STEPS, Reading, credited, readings
from egocue.policies.procedures.signs import Sign
from egocue.policies.protocols import Context

TELLING, RARE = 4.0, 0.002
"""At these log-odds any second step begins a run, and a first does if its thing is in so few of the episodes."""
TELLING_PAIR = 3.0
"""So do two steps whose log-odds add up to this."""
GAP = timedelta(minutes=2)
"""With nothing seen for so long, a step may have been missed."""


class Tracker:
    def __init__(self) -> None:
        self._signs: deque[Sign] = deque(maxlen=600)
        self._last_seen: datetime | None = None
        self._unbroken: set[str] = set()
        """The runs that have been watched without a gap since their last line."""
        self._checked: dict[str, Sign] = {}
        """For each run, the last sign that was held against its conditions."""

    def note_time(self, now: datetime) -> None:
        if self._last_seen is None or abs(now - self._last_seen) > GAP:
            self._unbroken.clear()
        self._last_seen = now

    def watch(self, sign: Sign, context: Context) -> None:
        found = credited(readings(sign, self._signs, context))
        self._write(found, sign, context)
        self._signs.append(sign)
        for reading in found:
            sign.runs[reading.run.procedure.key] = reading.run.id
            is_new = reading.step and reading.step.id not in reading.run.tree.standing
            # A guess that some other task is beginning accounts for nothing.
            if reading.odds > TELLING or (is_new and (reading.run.lines or len(found) == 1) and reading.odds > 0):
                sign.explained = max(sign.explained, reading.odds)
        if sign.words:
            self._check_conditions(sign, context)

    def hear(self, sign: Sign, context: Context, *, is_past: bool) -> list[Line]:
        """The wearer may tell of a step of a run that has begun, or announce a task."""
        found = readings(sign, self._signs, context)
        fitting = [r for r in found if (r.step and r.run.lines if is_past else not r.step)]
        return self._write(credited(fitting), sign, context)

    def _write(self, found: list[Reading], sign: Sign, context: Context) -> list[Line]:
        lines = [line for reading in found for line in self._lines(reading, sign, len(found) == 1, context)]
        context.memory.procedures.journal.write(lines)
        self._unbroken.update(line.run for line in lines)
        return lines

    def _lines(self, reading: Reading, sign: Sign, is_alone: bool, context: Context) -> list[Line]:
        run, step = reading.run, reading.step
        if step is None:
            is_telling = is_alone and reading.odds > (TELLING / 2 if sign.via == "speech" else TELLING)
            return [] if run.is_begun else [replace(self._line(run, sign, "announced", context), is_telling=is_telling)]
        if run.tree.outcome_of(step.id) not in ("", "begun"):
            return []
        excused = [(need, earlier) for need, earlier in reading.excused if not _is_forgotten(earlier, context)]
        lines = [self._line(run, earlier, "glimpsed", context, need.id) for need, earlier in excused]
        line = self._line(run, sign, "claimed" if sign.via == "speech" else "shown", context, step.id)
        is_telling = is_alone and (self._confirms if run.tree.standing else _is_telling)(reading, sign, context)
        return [*lines, replace(line, is_telling=is_telling, after_gap=line.after_gap or reading.is_doubtful)]

    def _confirms(self, reading: Reading, sign: Sign, context: Context) -> bool:
        """The more procedures there are, the likelier that two narrations fit one by chance."""
        key, stored = reading.run.procedure.key, len(context.memory.procedures.library.current)
        first = max([0.0, *(each.explained for each in self._signs if each.runs.get(key) == reading.run.id)])
        return not sign.words or reading.odds >= TELLING or first + reading.odds >= TELLING_PAIR + math.log(stored)

    def _line(self, run: Run, sign: Sign, outcome: Outcome, context: Context, step: str = "") -> Line:
        action, observation = (sign.words, "") if step else ("", sign.words)
        record = JournalRecord(action, task=run.procedure.name, observation=observation)
        line_id = short_id("j", run.id, context.now.timestamp(), step, outcome, sign.words)
        after_gap = bool(run.lines) and run.id not in self._unbroken
        return Line(line_id, run.id, context.now, record, sign.via, outcome, step, sign.entry, after_gap=after_gap)

    def _check_conditions(self, sign: Sign, context: Context) -> None:
        """What was seen shortly before a run began counts too."""
        known, checked = context.memory.procedures, {}
        for run in known.journal.current(context.now).values():
            if not (run.procedure.conditions and run.is_begun) or run.ending:
                continue
            recent = [s for s in self._signs if s.words and abs(context.now - s.time) <= LOOK_BACK][-MOST_STEPS:]
            last, checked[run.id] = self._checked.get(run.id), sign
            for each in recent[recent.index(last) + 1 :] if last in recent else recent:
                meets = tuple(c for c in known.matcher.conditions(run.procedure, each.words) if c not in run.met)
                if meets and not _is_forgotten(each, context):
                    known.journal.write([replace(self._line(run, each, "noted", context), meets=meets)])
        self._checked = checked


def _is_forgotten(sign: Sign, context: Context) -> bool:
    """Its words must not come back as a line. This step's own entry is stored only after the step."""
    return sign.entry is not None and sign.time != context.now and context.memory.entry(sign.entry) is None


def _is_telling(reading: Reading, sign: Sign, context: Context) -> bool:
    assert reading.step
    said, step = wording(sign.words or reading.step.text), wording(reading.step.text)
    is_rare = any(context.memory.commonness(thing, context.now) <= RARE for thing in said.things & step.things or [""])
    return bool(sign.words) and reading.odds >= TELLING and len(said.roots & step.roots) > 1 and is_rare
