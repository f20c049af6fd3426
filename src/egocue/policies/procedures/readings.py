"""Which step of which run a sign shows, if any. A step that is expected needs less to be believed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from egocue.core.memories import short_id
from egocue.core.procedures import Step
from egocue.memory_graph.procedures.library import Handle, handles
from egocue.memory_graph.procedures.run import Run
from egocue.memory_graph.procedures.wordings import wording
from egocue.policies.procedures.signs import UNEXPLAINED, Sign
from egocue.policies.protocols import Context

READY, REPEATED, OPENING, SKIPPING = 2.0, 1.0, 1.0, -0.5
"""Added to the log-odds of a step that may come next, is done, may begin a run, or lacks a prerequisite (for each)."""
EXCUSE, DOUBT = -3.0, -5.0
"""The log-odds that an earlier sign was a missing step, from which nothing is said, and from which egocue asks."""
MARGIN = 2.0
"""Readings this close in their log-odds are rivals."""
MOST_RUNS, MOST_STEPS = 3, 16
LOOK_BACK = timedelta(minutes=10)


@dataclass(frozen=True, slots=True)
class Reading:
    """A sign taken for one step of one run, or with no `step`, for the start of the task."""

    run: Run
    step: Step | None
    odds: float
    score: float
    excused: tuple[tuple[Step, Sign], ...] = ()
    """The missing steps that an earlier sign may have been, each with that sign."""
    skips: bool = False
    is_doubtful: bool = False


def readings(sign: Sign, earlier: Sequence[Sign], context: Context) -> list[Reading]:
    """One for each procedure that the sign may belong to."""
    known = context.memory.procedures
    runs, options, found = known.journal.current(context.now), dict[str, list[Handle]](), []
    for task in [task for task, run in runs.items() if run.is_begun and not run.ending][:MOST_RUNS]:
        options[task] = handles(runs[task].procedure)
    for handle in sign.nearest:
        options[handle.task] = list(dict.fromkeys([*options.get(handle.task, ()), handle]))
    for task, asked in options.items():
        fresh = Run(short_id("r", task, context.now.timestamp()), known.library.current[task].procedure)
        reading = _read(runs.get(task, fresh), asked, sign, earlier)
        if reading and _starts_anew(reading):
            reading = _read(fresh, asked, sign, earlier)
        found += [reading] if reading and not reading.run.ending else []
    return found


def credited(found: Sequence[Reading]) -> list[Reading]:
    """A step that two tasks share counts for both. It is out of order only if no task has a place for it."""
    if not found:
        return []
    best = max(found, key=lambda reading: reading.score)
    rivals = [reading for reading in found if reading is best or reading.odds >= best.odds - MARGIN]
    leading = max(rivals, key=lambda reading: (len(reading.run.tree.standing), reading.score))
    if leading.skips and not any(not r.skips and r.run.is_begun >= leading.run.is_begun for r in rivals):
        return [leading]
    return sorted((r for r in rivals if not r.skips), key=lambda reading: -reading.score)[:MOST_RUNS]


def _read(run: Run, asked: list[Handle], sign: Sign, earlier: Sequence[Sign]) -> Reading | None:
    odds = dict(zip(asked, map(float, sign.odds(asked)), strict=True))
    best, is_announcing = None, not run.is_begun or run.is_finished or bool(run.ending)
    for handle, own in sorted(odds.items(), key=lambda pair: -pair[1]):
        step, least = run.procedure.by_id.get(handle.step), best.score if best else 0.0
        if (step or is_announcing) and own + READY > least:
            reading = _scored(run, step, own, sign, earlier)
            best = reading if reading.score > least else best
    return best


def _scored(run: Run, step: Step | None, odds: float, sign: Sign, earlier: Sequence[Sign]) -> Reading:
    if step is None or step.id in run.tree.standing:
        return Reading(run, step, odds, odds + (REPEATED if step else 0))
    passed, bonus = {*run.tree.standing, *run.glimpsed}, READY if run.is_begun else OPENING
    if not (missing := run.procedure.missing(step.id, passed)):
        return Reading(run, step, odds, odds + bonus)
    chances = _chances(run, missing[-MOST_STEPS:], sign, earlier) if odds + bonus / 2 > 0 else []
    excused = {need: each for chance, need, each in chances if chance > EXCUSE}
    if not (missing := run.procedure.missing(step.id, passed | {need.id for need in excused})):
        return Reading(run, step, odds, odds + bonus / 2, tuple(excused.items()))
    is_doubtful = any(chance > DOUBT and need in missing for chance, need, _ in chances)
    return Reading(run, step, odds, odds + SKIPPING * min(len(missing), 4), tuple(excused.items()), True, is_doubtful)


def _chances(run: Run, missing: Sequence[Step], now: Sign, earlier: Sequence[Sign]) -> list[tuple[float, Step, Sign]]:
    """For each earlier sign that no other step accounts for, the missing step that it is most like."""
    task, since = run.procedure.key, (run.lines[0].time if run.lines else now.time) - LOOK_BACK
    # What was seen before a step failed, or in the run before, is no sign that it has been done again.
    since = max([since, *(line.time for _, line in run.tree.failures())])
    signs = [s for s in earlier if since <= s.time <= now.time and s.runs.get(task, run.id) == run.id]
    asked, found = [Handle(task, need.id, need.text) for need in missing], []
    for sign in [s for s in signs if s.words][-MOST_STEPS:] + [s for s in signs if not s.words]:
        odds = sign.odds(asked)
        if sign.words and sign.explained == UNEXPLAINED:
            # "Rinse the car" is little like "rinse off the soap", but in that run it can hardly be anything else.
            odds = odds + MARGIN * np.array([wording(need.text).verb == wording(sign.words).verb for need in missing])
        if odds.max() > sign.explained - MARGIN:
            found.append((float(odds.max()), missing[int(odds.argmax())], sign))
    return found


def _starts_anew(reading: Reading) -> bool:
    """A run that is over is followed by another once its task is announced, or a first step is done again."""
    run, step = reading.run, reading.step
    if run.ending:
        return run.ending == "stopped" and not (step and step.needs)
    return run.is_restarted_by(step.id) if step else run.is_finished
