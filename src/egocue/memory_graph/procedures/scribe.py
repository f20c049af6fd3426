"""Makes a line of what an actor has written: which step it is, whether it is proved, and what it contradicts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from egocue.core.errors import InputError
from egocue.core.journal import JournalRecord, Line, Outcome, Via
from egocue.core.memories import short_id
from egocue.core.procedures import Step, task_key
from egocue.memory_graph.passages import sentences
from egocue.memory_graph.procedures.matcher import Bearing, Matcher
from egocue.memory_graph.procedures.run import Run
from egocue.memory_graph.procedures.wordings import wording
from egocue.memory_graph.quantities import meets_limit
from egocue.models.thesaurus import roots

RESULTS: dict[str, Outcome] = {
    **dict.fromkeys(("begun", "started", "in progress"), "begun"),
    **dict.fromkeys(("failed", "error", "undone", "missed", "skipped"), "failed"),
    **dict.fromkeys(("stopped", "abandoned"), "stopped"),
    "misapplied": "misapplied",
}
"""The results that have a meaning. Any other says that the action is done."""
READY = 1.5
"""Added to the log-odds of a step that may come next."""
TOLERANCE = 0.05
"""Of a figure in a proof."""
MOST_SENTENCES = 4

_ASSURANCES = roots("done finished complete completed ok okay success successful sorted yes yep all good fine now")


class Scribe:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def line(self, record: JournalRecord, run: Run, time: datetime, via: Via = "written") -> Line:
        """With a procedure that has no steps, the words are kept as they are, for `learn`."""
        procedure, stated = run.procedure, RESULTS.get(task_key(record.result).strip(".!"))
        line_id = short_id("j", run.id, time.timestamp(), record)
        line = Line(line_id, run.id, time, replace(record, task=procedure.name), via, "noted")
        if stated in ("stopped", "misapplied"):
            return replace(line, outcome=stated)
        evidence = [
            part for words in (record.observation, "" if stated else record.result) for part in _evidence(words, record)
        ]
        failed: Outcome | None = "failed" if record.error else stated
        if not procedure.steps:
            outcome = failed or ("shown" if evidence else "claimed")
            return replace(line, outcome=outcome if record.action or record.step else "noted")
        step = self._step(record, run)
        concerned = [
            s for s in procedure.steps if s is step or s.id in run.tree.standing or (not step and s in run.ready)
        ]
        bearings = dict(zip((s.id for s in concerned), self._bearings(concerned, evidence, step), strict=True))
        met = (
            each for words in (*evidence, record.action) if words for each in self._matcher.conditions(procedure, words)
        )
        line = replace(line, meets=tuple(dict.fromkeys(met)))
        is_denied = [key for key, bearing in bearings.items() if bearing == "denies"]
        if step is None and not (record.action or record.step):
            # An observation by itself may be the evidence that a step was waiting for.
            shown = [s for s in concerned if bearings[s.id] == "shows" and run.tree.outcome_of(s.id) != "shown"]
            step = next((s for s in shown if s.id in run.tree.standing), next(iter(shown), None))
            step = step or (procedure.by_id.get(next(reversed(run.tree.standing), "")) if failed else None)
        if step is None:
            outcome = "stray" if record.action or record.step else "noted"
            return replace(line, outcome=outcome, denies=self._contradicted(is_denied, run, evidence))
        if bearings[step.id] == "denies" and stated != "begun":
            return replace(line, outcome="failed", step=step.id, denies=(step.id,))
        # What is said of a step's own result is no contradiction of the steps before it.
        denies = () if bearings[step.id] == "shows" or failed else self._contradicted(is_denied, run, evidence)
        outcome = failed or ("shown" if bearings[step.id] == "shows" else "claimed")
        return replace(line, outcome=outcome, step=step.id, denies=denies)

    def _bearings(self, steps: Sequence[Step], evidence: Sequence[str], named: Step | None) -> list[Bearing]:
        found: list[Bearing] = ["neither"] * len(steps)
        proofs, offered_for = [step.proof or step.text for step in steps], named.proof or named.text if named else None
        for words in evidence:
            for at, bearing in enumerate(self._matcher.bearings(proofs, words, offered_for)):
                is_related = (
                    bool(wording(words).roots & roots(f"{proofs[at]} {steps[at].text}")) or bearing != "neither"
                )
                bearing = _by_figures(steps[at].proof, words, bearing) if is_related else bearing
                found[at] = bearing if found[at] != "denies" and bearing != "neither" else found[at]
        return found

    def _step(self, record: JournalRecord, run: Run) -> Step | None:
        procedure, words = run.procedure, record.action
        if record.step and record.step not in procedure.by_id:
            raise InputError(
                f"{procedure.name} has no step {record.step!r}; its steps are {', '.join(procedure.by_id)}."
            )
        if record.step or words in procedure.by_id:
            return procedure.by_id[record.step or words]
        if not words:
            return None
        ready, odds = run.ready, self._matcher.does([step.text for step in procedure.steps], words)
        scores = [
            own + READY * (step in ready) + 100 * (step.text.casefold() == words.casefold())
            for step, own in zip(procedure.steps, odds, strict=True)
        ]
        return procedure.steps[scores.index(max(scores))] if max(scores) > 0 else None

    def _contradicted(self, keys: Sequence[str], run: Run, evidence: Sequence[str]) -> tuple[str, ...]:
        """Of the steps that stand, the one that the words are most about."""
        if not (steps := [run.procedure.by_id[key] for key in keys if key in run.tree.standing]):
            return ()
        alike = self._matcher.vectors([step.proof or step.text for step in steps]) @ self._matcher.vector(
            " ".join(evidence)
        )
        return (steps[int(alike.argmax())].id,)


def _evidence(words: str, record: JournalRecord) -> list[str]:
    """The sentences that say more than that the action is done."""

    def says_more(sentence: str) -> bool:
        said = roots(re.sub(r"\bdid\b|\bhave\b", "", sentence))
        return bool(said - _ASSURANCES - roots(record.action or record.step)) or (bool(said) and not said & _ASSURANCES)

    return [sentence for sentence in sentences(words) if says_more(sentence)][:MOST_SENTENCES] if words else []


def _by_figures(proof: str, words: str, bearing: Bearing) -> Bearing:
    """The judges cannot do sums. A proof that has a figure takes one to bear it out."""
    wanted, given = wording(proof).numbers if re.search(r"\d", proof) else frozenset[float](), wording(words).numbers
    if not wanted:
        return bearing
    if not given:
        return "neither" if bearing == "shows" else bearing
    if (is_met := meets_limit(proof, words)) is None:
        is_range = len(wanted) == 2 and re.search(r"between|\d ?(?:-|\u2013|to) ?\d", proof)
        ranges = (
            [(min(wanted), max(wanted))] if is_range else [(n * (1 - TOLERANCE), n * (1 + TOLERANCE)) for n in wanted]
        )
        is_met = any(low <= number <= high for number in given for low, high in ranges)
    return "shows" if is_met and wording(proof).is_negated == wording(words).is_negated else "denies"
