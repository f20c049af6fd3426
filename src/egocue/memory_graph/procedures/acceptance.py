"""The four checks that a new version has to pass."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from egocue.core.journal import JournalRecord, Line
from egocue.core.procedures import Check, Procedure
from egocue.memory_graph.procedures.learning import is_misapplied, order_of
from egocue.memory_graph.procedures.matcher import Matcher
from egocue.memory_graph.procedures.ordering import LEAST_RUNS
from egocue.memory_graph.procedures.placing import Runs, placed
from egocue.memory_graph.procedures.run import Run


def checks(
    new: Procedure, old: Procedure | None, runs: Runs, matcher: Matcher, dropped: Collection[str] = ()
) -> tuple[Check, ...]:
    """`dropped` has the ids of the steps, and the texts of the warnings, that the wearer means to be rid of."""
    on_new, _ = placed(runs, new.steps, matcher)
    on_old, _ = placed(runs, old.steps, matcher) if old else ([], [])
    return (
        _safety(new, old, dropped),
        _state(new, matcher),
        _causality(new, on_new),
        _repeatability(new, on_new, old, on_old),
    )


def _safety(new: Procedure, old: Procedure | None, dropped: Collection[str]) -> Check:
    if old is None:
        return Check("safety", True, "there is no earlier version")
    required = [step for step in new.steps if not step.optional]
    texts, old_texts = {step.text.casefold() for step in required}, {step.text.casefold() for step in old.steps}
    # An id that now stands for another old step, as in a list that was numbered afresh, keeps nothing.
    reworded = {step.id for step in required if step.text.casefold() not in old_texts}
    steps = [s for s in old.steps if not (s.optional or s.text.casefold() in texts or s.id in reworded)]
    kept = {(w.text.casefold(), when) for w in new.warnings for when in ([w.when] if w.when else [*old.conditions, ""])}
    warnings = [warning for warning in old.warnings if (warning.text.casefold(), warning.when) not in kept]
    lost = {step.id: f'the required step {step.id} ("{step.text}")' for step in steps}
    lost |= {warning.text: f'the warning "{warning.text}"' for warning in warnings}
    if unmeant := [what for key, what in lost.items() if key not in dropped]:
        return Check("safety", False, f"it drops {' and '.join(unmeant)}; if that is meant, name each with --drop")
    meant = f", but for {' and '.join(lost.values())}, as was asked" if lost else ""
    return Check("safety", True, f"every required step and warning is kept{meant}")


def _state(new: Procedure, matcher: Matcher) -> Check:
    """Plays it through in order, with each step narrated in its own words."""
    if not (required := [step for step in new.in_order if not step.optional]):
        return Check("state", False, "no step is required, so no run could be said to be complete")
    run, time = Run("", new), datetime.fromtimestamp(0, UTC)
    for step in new.in_order:
        meets = () if step.optional else matcher.conditions(new, step.text)
        line = Line(step.id, "", time, JournalRecord(step.text, step.owner), "written", "shown", step.id, meets=meets)
        if found := run.take(line):
            return Check("state", False, f"no run gets past the step {step.id}: {found[0].problem}")
    return Check("state", run.is_finished, f"a run through its {len(required)} required steps completes it")


def _causality(new: Procedure, runs: Runs) -> Check:
    """The evidence is counted again from the journal. An author's word stands unless the runs always say otherwise."""
    orders, faults = [order_of(run) for run in runs if not is_misapplied(run)], []
    for need, step in new.edges:
        told = [order.tells(need, step) for order in orders]
        reversals = sum(order.tells(step, need) is True for order in orders)
        if (need, step) in new.supports and told.count(True) < LEAST_RUNS:
            faults.append(f"{need} came before {step} in {told.count(True)} of the journal's runs")
        elif reversals >= LEAST_RUNS and True not in told and (need, step) not in new.supports:
            faults.append(f"{step} is said to need {need}, but came before it in all {reversals} runs that have both")
    learnt = sum(edge in new.supports for edge in new.edges)
    sources = f"{len(new.edges) - learnt} stated by the author, {learnt} seen in {LEAST_RUNS} runs or more"
    return Check("causality", not faults, "; ".join(faults[:5]) or f"each prerequisite has evidence: {sources}")


def _repeatability(new: Procedure, on_new: Runs, old: Procedure | None, on_old: Runs) -> Check:
    if not on_new:
        return Check("repeatability", True, "there is no past run to replay")
    alarms, foreseen = _replayed(new, on_new)
    reason = f"on {len(on_new)} past runs it gives {alarms} false warnings and foresees {foreseen} errors"
    if old is None:
        return Check("repeatability", True, reason)
    old_alarms, old_foreseen = _replayed(old, on_old)
    is_no_worse = alarms <= old_alarms and foreseen >= old_foreseen
    return Check("repeatability", is_no_worse, f"{reason}; the current version, {old_alarms} and {old_foreseen}")


def _replayed(procedure: Procedure, runs: Runs) -> tuple[int, int]:
    """The warnings in runs in which nothing went wrong, and the errors that came at or after a warning of their step.

    A step that no past run has is new, and its absence is not held against it.
    """
    ever = {line.step for run in runs for line in run}
    alarms = foreseen = 0
    for lines in (run for run in runs if not is_misapplied(run)):
        failed = {line.step for line in lines if line.outcome == "failed"}
        run = Run("", procedure, _attempts(lines, procedure))
        skips = [
            f for f in run.findings if f.divergence.cause in ("skipped", "unseen") and ever & set(f.divergence.steps)
        ]
        warned = {key for finding in skips for key in (finding.line.step, *finding.divergence.steps)}
        foreseen += len(failed & (warned | {warning.step for warning in procedure.warnings}))
        alarms += 0 if failed else len(skips)
    return alarms, foreseen


def _attempts(lines: Sequence[Line], procedure: Procedure) -> list[Line]:
    """As the camera would have seen them, before anyone knew what would go wrong."""
    return [
        replace(line, outcome="shown" if line.outcome == "failed" else line.outcome, denies=(), meets=())
        for line in lines
        if line.step in procedure.by_id
    ]
