"""Tells from each sign which step of which run is being done, if any, and writes that in the journal."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from egocue.core.journal import JournalRecord, Line, Outcome
from egocue.core.memories import short_id
from egocue.core.procedures import Step
from egocue.memory_graph.procedures.library import Handle, handles
from egocue.memory_graph.procedures.run import Run
from egocue.memory_graph.procedures.wordings import wording
from egocue.policies.procedures.signs import Sign
from egocue.policies.protocols import Context

READY, REPEATED, OPENING = 2.0, 1.0, 1.0
"""Added to the log-odds of a step that may come next, of one that is done, and of one that may begin a run."""
EXCUSE = -2.5
"""The log-odds at which an earlier sign may have been a missing step, so that nothing is said."""
MARGIN = 2.5
"""Readings this close in their log-odds are rivals."""
TELLING, RARE = 4.0, 0.002
"""One step alone begins a run if it is this sure, and handles a thing that is in so few of the wearer's episodes."""
MOST_RUNS, MOST_STEPS = 4, 16
LOOK_BACK = timedelta(minutes=10)
GAP = timedelta(minutes=2)
"""With nothing seen for so long, a step may have been missed."""


@dataclass(frozen=True, slots=True)
class _Reading:
    """A sign taken for one step of one run, or with no `step`, for the start of the task."""

    run: Run
    step: Step | None
    odds: float
    score: float
    excused: tuple[tuple[Step, Sign], ...] = ()
    skips: bool = False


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

    def take(self, sign: Sign, context: Context, *, of_steps: bool = True) -> list[Line]:
        """Unless it is `of_steps`, the sign can only announce a task. Speech never begins a run with a step."""
        readings = [r for r in self._readings(sign, context) if (r.step is None) != of_steps or sign.via != "speech"]
        readings = _credited([r for r in readings if sign.via != "speech" or r.step is None or r.run.lines])
        sign.explained = max((reading.odds for reading in readings), default=sign.explained)
        self._signs.extend([] if sign.via == "speech" else [sign])
        lines = [line for reading in readings for line in self._lines(reading, sign, len(readings) == 1, context)]
        context.memory.procedures.journal.write(lines)
        self._unbroken.update(line.run for line in lines)
        if sign.via == "narration":
            self._check_conditions(sign, context)
        return lines

    def _readings(self, sign: Sign, context: Context) -> list[_Reading]:
        known = context.memory.procedures
        runs, options = known.journal.current(context.now), dict[str, list[Handle]]()
        for task in [task for task, run in runs.items() if run.is_begun and not run.ending][:MOST_RUNS]:
            options[task] = self._likeliest(handles(runs[task].procedure), sign, context)
        for handle in sign.nearest:
            options[handle.task] = list(dict.fromkeys([*options.get(handle.task, ()), handle]))
        found = []
        for task, asked in options.items():
            fresh = Run(short_id("r", task, context.now.timestamp()), known.library.current[task].procedure)
            run, odds = runs.get(task, fresh), dict(zip(asked, map(float, sign.odds(asked)), strict=True))
            reading = self._best(run, odds, context.now)
            if reading and _starts_anew(reading):
                reading = self._best(fresh, odds, context.now)
            found += [reading] if reading and not reading.run.ending else []
        return found

    def _likeliest(self, own: list[Handle], sign: Sign, context: Context) -> list[Handle]:
        if len(own) <= MOST_STEPS or not sign.words:
            return own
        matcher = context.memory.procedures.matcher
        alike = matcher.vectors([handle.text for handle in own]) @ matcher.vector(sign.words)
        return [own[row] for row in sorted((-alike).argsort()[:MOST_STEPS])]

    def _best(self, run: Run, odds: dict[Handle, float], now: datetime) -> _Reading | None:
        readings, passed = [], {*run.tree.standing, *run.glimpsed}
        for handle, own in odds.items():
            step = run.procedure.by_id.get(handle.step)
            if step is None or step.id in run.tree.standing:
                readings.append(_Reading(run, step, own, own + (REPEATED if step else 0)))
            elif own + (bonus := READY if run.is_begun else OPENING) > 0:
                excused = self._excuses(run, step, passed, now)
                skips = bool(run.procedure.missing(step.id, passed | {need.id for need, _ in excused}))
                readings.append(
                    _Reading(run, step, own, own + (0 if skips else bonus / (1 + bool(excused))), excused, skips)
                )
        best = max(readings, key=lambda reading: reading.score, default=None)
        return best if best and best.score > 0 else None

    def _excuses(self, run: Run, step: Step, passed: set[str], now: datetime) -> tuple[tuple[Step, Sign], ...]:
        """The missing steps that an earlier sign may have been, each with that sign."""
        if not (missing := run.procedure.missing(step.id, passed)[-MOST_STEPS:]):
            return ()
        since = (run.lines[0].time if run.lines else now) - LOOK_BACK
        # What was seen before a step failed is no sign that it has been done again.
        since = max([since, *(line.time for _, line in run.tree.failures())])
        earlier = [sign for sign in self._signs if since <= sign.time <= now]
        earlier = [s for s in earlier if s.words][-MOST_STEPS:] + [s for s in earlier if not s.words]
        asked, found = [Handle(run.procedure.key, need.id, need.text) for need in missing], {}
        for sign in earlier:
            odds = sign.odds(asked)
            if odds.max() > max(EXCUSE if sign.words else -READY, sign.explained - MARGIN):
                found[missing[int(odds.argmax())]] = sign
        return tuple(found.items())

    def _lines(self, reading: _Reading, sign: Sign, is_alone: bool, context: Context) -> list[Line]:
        run, step = reading.run, reading.step
        if step is None:
            return [] if run.is_begun else [replace(self._line(run, sign, "announced", context), is_telling=is_alone)]
        if getattr(run.tree.standing.get(step.id), "outcome", "begun") != "begun":
            return []
        lines = [self._line(run, earlier, "glimpsed", context, need.id) for need, earlier in reading.excused]
        line = self._line(run, sign, "claimed" if sign.via == "speech" else "shown", context, step.id)
        return [*lines, replace(line, is_telling=is_alone and _is_telling(reading, sign, context))]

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
                if meets := tuple(c for c in known.matcher.conditions(run.procedure, each.words) if c not in run.met):
                    known.journal.write([replace(self._line(run, each, "noted", context), meets=meets)])
        self._checked = checked


def _credited(readings: Sequence[_Reading]) -> list[_Reading]:
    """A step that two tasks share counts for both. It is out of order only if no task has a place for it."""
    if not readings:
        return []
    best = max(readings, key=lambda reading: reading.score)
    rivals = [reading for reading in readings if reading is best or reading.odds >= best.odds - MARGIN]
    leading = max(rivals, key=lambda reading: (len(reading.run.tree.standing), reading.score))
    if leading.skips and not any(not r.skips and r.run.is_begun >= leading.run.is_begun for r in rivals):
        return [leading]
    return sorted((r for r in rivals if not r.skips), key=lambda reading: -reading.score)[:MOST_RUNS]


def _starts_anew(reading: _Reading) -> bool:
    """A run that is over is followed by another once its task is announced, or a first step is done again."""
    run, step = reading.run, reading.step
    if run.ending:
        return run.ending == "stopped" and not (step and step.needs)
    return run.is_restarted_by(step.id) if step else run.is_finished


def _is_telling(reading: _Reading, sign: Sign, context: Context) -> bool:
    assert reading.step
    said, step = wording(sign.words or reading.step.text), wording(reading.step.text)
    is_rare = any(context.memory.commonness(thing, context.now) <= RARE for thing in said.things & step.things or [""])
    return bool(sign.words) and reading.odds >= TELLING and len(said.roots & step.roots) > 1 and is_rare
