"""Checks a journal's line for divergence from the goal, the plan and the facts. It names each, and whom it affects."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from egocue.core.journal import Divergence, Line, is_same_actor
from egocue.core.procedures import WEARER, Step, task_key
from egocue.memory_graph.procedures.wordings import brief

if TYPE_CHECKING:
    from egocue.memory_graph.procedures.run import Run


def from_goal(run: "Run", line: Line) -> list[Divergence]:
    name = run.procedure.name
    if excluded := [words for words in run.procedure.unless if words in line.meets]:
        everyone = _actors([line.actor, *(step.owner for step in run.procedure.steps)])
        return [
            Divergence("goal", f'{name} does not apply in case of "{excluded[0]}".', "Stop following it.", everyone)
        ]
    if line.outcome != "stray":
        return []
    own = [step for step in run.ready if _may_do(step, line.actor)]
    problem = f'{_who(line.actor)} did "{brief(line.record.action or line.record.step)}", which is no step of {name}.'
    correction = f"Next for {_whom(line.actor)} is {_named(own[:2], 'or')}." if own else "No step calls for it."
    return [Divergence("goal", problem, correction, _actors([line.actor, *_waiting(run, own)]))]


def from_plan(run: "Run", line: Line) -> list[Divergence]:
    procedure, actor, found = run.procedure, line.actor, []
    step, earlier = procedure.by_id[line.step], run.tree.standing.get(line.step)
    if earlier and earlier.outcome == "shown" and not is_same_actor(earlier.actor, actor) and line.record.action:
        problem = f"{_who(actor)} took up {_named([step])}, which {_whom(earlier.actor)} had done already."
        found.append(Divergence("plan", problem, "It is needed only once.", _actors([actor, earlier.actor])))
    elif not (earlier or _may_do(step, actor) or not line.record.action):
        problem = f"{_who(actor)} took up {_named([step])}, which is for {_whom(step.owner)} to do."
        found.append(Divergence("plan", problem, "Do not do it twice.", _actors([actor, step.owner])))
    if not earlier:
        found += _skipped(run, line, step) + _too_late(run, line, step)
    for need in (procedure.by_id[key] for key in step.needs if run.lacks_evidence(key, actor) and not earlier):
        found.append(_unproved(need, run.tree.standing[need.id], [actor], f"{_who(actor)} began {_named([step])}. "))
    heirs = [
        later.owner for later in procedure.steps if step.id in later.needs and not is_same_actor(later.owner, actor)
    ]
    if line.outcome == "claimed" and heirs and not (earlier and earlier.outcome == "shown"):
        found.append(_unproved(step, line, heirs))
    return found


def from_facts(run: "Run", line: Line, key: str, before: Mapping[str, Line], lost: Sequence[str]) -> Divergence:
    """For a step that has failed or been contradicted. `before` stood until then, and `lost` rested on it."""
    by_id, record = run.procedure.by_id, line.record
    step, said = by_id[key], (record.error if key == line.step else "") or record.observation or record.result
    claimant = before[key].actor if key in before else line.actor
    if key in line.denies:
        problem = f'{_who(claimant)} had {_named([step])} as done, but {_whom(line.actor)} saw: "{said}".'
    else:
        problem = f'{_who(line.actor)} reported that {_named([step])} went wrong: "{said or "it failed"}".'
    correction = f"Do it again{f', and then {_named([by_id[k] for k in lost])}' if lost else ''}."
    affected = [claimant, step.owner, line.actor, *(before[k].actor for k in lost)]
    return Divergence("facts", problem, correction, _actors([*affected, *_waiting(run, [step])]), (key,))


def _skipped(run: "Run", line: Line, step: Step) -> list[Divergence]:
    """A step that was named once is not named again for those that follow."""
    named = {
        key for finding in run.open_findings if finding.divergence.kind == "plan" for key in finding.divergence.steps
    }
    if not (missing := run.procedure.missing(step.id, {*run.tree.standing, *run.glimpsed, *named})):
        return []
    # A step that was not seen is not known to be undone.
    had_no_view = any(each.after_gap or each.via == "frames" for each in run.lines)
    is_unseen = line.is_watched and (had_no_view or len(run.lines) == 1 or any(s.owner != WEARER for s in missing))
    problem = f"{_who(line.actor)} began {_named([step])} with no record of {_named(missing)}."
    owed = {need.owner: [each for each in missing if each.owner == need.owner] for need in missing[:3]}
    first = ", and ".join(f"{_whom(owner)} has to do {_named(needs)}" for owner, needs in owed.items())
    actors = _actors([line.actor, *(need.owner for need in missing), *_waiting(run, [step])])
    steps = tuple(need.id for need in missing)
    return [Divergence("plan", problem, f"First {first}.", actors, steps, "unseen" if is_unseen else "skipped")]


def _too_late(run: "Run", line: Line, step: Step) -> list[Divergence]:
    """An optional step may be left out, but not put after one that it comes before."""
    procedure = run.procedure
    passed = [
        s
        for s in procedure.steps
        if step.id in s.needs and s.id in run.done and (step.id, s.id) not in procedure.supports
    ]
    if not (step.optional and passed) or any(step.id in finding.divergence.steps for finding in run.findings):
        return []
    problem = f"{_who(line.actor)} began {_named([step])} after {_named(passed)}, which it comes before."
    actors = _actors([line.actor, *(run.tree.standing[later.id].actor for later in passed)])
    return [Divergence("plan", problem, f"Check whether {_named(passed)} needs doing again.", actors)]


def _unproved(step: Step, claim: Line, heirs: Iterable[str], opening: str = "") -> Divergence:
    state = "is still at" if claim.outcome == "begun" else "gave no evidence for"
    problem = f"{opening}{_who(claim.actor)} {state} {_named([step])}."
    wanted = f'check for "{step.proof}"' if step.proof else "record what shows that it is done"
    return Divergence(
        "plan", problem, f"Before anyone goes on, {wanted}.", _actors([claim.actor, *heirs]), (step.id,), "unproved"
    )


def _may_do(step: Step, actor: str) -> bool:
    return not step.actor or is_same_actor(step.actor, actor)


def _waiting(run: "Run", steps: Iterable[Step]) -> list[str]:
    return [later.owner for step in steps for later in run.procedure.resting_on(step.id)]


def _actors(names: Iterable[str]) -> tuple[str, ...]:
    unique: dict[str, str] = {}
    for name in names:
        unique.setdefault(task_key(name), name)
    return tuple(unique.values())


def _named(steps: Sequence[Step], joint: str = "and") -> str:
    more = f" {joint} {len(steps) - 3} more" if len(steps) > 3 else ""
    return f" {joint} ".join(f'"{brief(step.text)}"' for step in steps[:3]) + more


def _who(actor: str) -> str:
    return "The wearer" if actor == WEARER else actor


def _whom(actor: str) -> str:
    return "the wearer" if actor == WEARER else actor
