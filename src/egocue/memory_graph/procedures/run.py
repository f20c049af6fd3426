"""One run of a procedure: the fold of its lines. It uses no model and no clock, so any run can be replayed."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from egocue.core.journal import Divergence, Line, is_same_actor
from egocue.core.procedures import Caution, Procedure, Step
from egocue.memory_graph.procedures import divergence
from egocue.memory_graph.procedures.tree import ExecutionTree

DOING = ("shown", "claimed", "begun")
_STRENGTH = {"begun": 1, "claimed": 2, "shown": 3}


@dataclass(frozen=True, slots=True)
class Finding:
    line: Line
    divergence: Divergence


class Run:
    def __init__(self, run_id: str, procedure: Procedure, lines: Iterable[Line] = ()) -> None:
        self.id, self.procedure = run_id, procedure
        self.tree = ExecutionTree(procedure, self._is_sound)
        self.lines: list[Line] = []
        self.findings: list[Finding] = []
        """Those that are settled too."""
        self.cautions: dict[Caution, Line] = {}
        """The warnings that have fallen due, and when."""
        self.begun_at: datetime | None = None
        self.glimpsed, self.met, self.ending = set[str](), set[str](), ""
        for line in lines:
            self.take(line)

    def take(self, line: Line) -> list[Divergence]:
        """Checks a line against the run as it stands, and then adds it."""
        is_step = line.step in self.procedure.by_id
        self.lines.append(line)
        self.met.update(line.meets)
        found = divergence.from_goal(self, line)
        if is_step and line.outcome in DOING:
            found += divergence.from_plan(self, line)
            if _STRENGTH[line.outcome] > _STRENGTH.get(self.tree.outcome_of(line.step), 0):
                self.tree.grow(line)
        elif is_step and line.outcome == "glimpsed":
            self.glimpsed.add(line.step)
        undone = [key for key in line.denies if key in self.tree.standing]
        for key in dict.fromkeys([line.step, *undone] if is_step and line.outcome == "failed" else undone):
            before = dict(self.tree.standing)
            found.append(divergence.from_facts(self, line, key, before, self.tree.revise(key, line)))
            self.glimpsed.discard(key)
        if line.outcome in ("stopped", "misapplied") or self.met.intersection(self.procedure.unless):
            self.ending = "stopped" if line.outcome == "stopped" else "misapplied"
        self.findings += [Finding(line, each) for each in found]
        # One step seen is often chance, as much else starts with boiling water. So are two that are out of order.
        if len(self.tree.standing) > 1 + bool(self.findings) or line.is_telling or not line.is_watched:
            self.begun_at = self.begun_at or line.time
        for caution in filter(self._falls_due, self.procedure.warnings):
            self.cautions.setdefault(caution, line)
        return found

    @property
    def last_time(self) -> datetime:
        return self.lines[-1].time

    @property
    def done(self) -> set[str]:
        return {key for key, line in self.tree.standing.items() if line.outcome != "begun"}

    @property
    def ready(self) -> list[Step]:
        """The steps that may come next. One that was passed over and may be left out is no longer among them."""
        done, procedure = self.done, self.procedure
        passed = done | self.glimpsed
        open_steps = [
            step for step in procedure.in_order if step.id not in done and not procedure.missing(step.id, passed)
        ]
        return [s for s in open_steps if not (s.optional and any(r.id in done for r in procedure.resting_on(s.id)))]

    @property
    def is_begun(self) -> bool:
        return self.begun_at is not None

    @property
    def is_finished(self) -> bool:
        """Each required step is done, or one that rests on it is."""
        done = self.done
        return bool(done) and all(
            step.id in done or any(later.id in done for later in self.procedure.resting_on(step.id))
            for step in self.procedure.steps
            if not step.optional
        )

    @property
    def open_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not self._is_settled(finding)]

    def is_restarted_by(self, step: str) -> bool:
        """Whether it is over, and this is one of its first steps over again."""
        is_first = step in self.tree.standing and not self.procedure.by_id[step].needs
        return self.is_finished and is_first and step != self.lines[-1].step

    def lacks_evidence(self, step: str, actor: str) -> bool:
        """Whether all that this actor has for a step is another's word."""
        line = self.tree.standing.get(step)
        return line is not None and line.outcome != "shown" and not is_same_actor(line.actor, actor)

    def _is_sound(self, step: str) -> bool:
        heirs = [later.owner for later in self.procedure.steps if step in later.needs]
        is_unproved = any(self.lacks_evidence(step, heir) for heir in heirs)
        return not is_unproved and not self.procedure.missing(step, {*self.tree.standing, *self.glimpsed})

    def _is_settled(self, finding: Finding) -> bool:
        line, found, standing = finding.line, finding.divergence, self.tree.standing
        if found.cause == "unproved":
            return all(key not in standing or standing[key].outcome == "shown" for key in found.steps)
        later = self.lines[self.lines.index(line) + 1 :]
        if found.steps:
            return all(any(each.step == key and each.outcome in DOING for each in later) for key in found.steps)
        return any(is_same_actor(each.actor, line.actor) for each in later)

    def _falls_due(self, caution: Caution) -> bool:
        holds = not caution.when or caution.when in self.met
        last = self.lines[-1]
        if not caution.step:
            return holds
        is_at_hand = last.step == caution.step and last.outcome in DOING
        return holds and (is_at_hand or (caution.when in last.meets and caution.step in self._current()))

    def _current(self) -> list[str]:
        """The step that was last taken up, and those that may come next."""
        return [*list(self.tree.standing)[-1:], *(step.id for step in self.ready)]
