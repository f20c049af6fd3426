"""How a run stands, in plain values."""

from dataclasses import dataclass
from datetime import datetime

from egocue.core.journal import Divergence, actor_name, is_same_actor
from egocue.memory_graph.procedures.briefing import briefing
from egocue.memory_graph.procedures.run import Run
from egocue.policies.procedures.phrasing import whereabouts


@dataclass(frozen=True, slots=True)
class StepStanding:
    id: str
    text: str
    state: str
    """One of done, claimed, begun, perhaps, failed, next and later."""
    actor: str
    """Who did it, or else who is to."""


@dataclass(frozen=True, slots=True)
class Standing:
    run: str
    procedure: str
    state: str
    """One of open, finished, stopped, misapplied and lapsed."""
    time: datetime
    summary: str
    steps: tuple[StepStanding, ...]
    corrections: tuple[Divergence, ...]
    """Those that are not settled yet."""
    context: str
    """What a model is shown."""


def standing(run: Run, actor: str | None, *, is_open: bool) -> Standing:
    states = {step.id: "next" for step in run.ready} | dict.fromkeys(run.glimpsed, "perhaps")
    states |= {key: "failed" for key, _ in run.tree.failures()}
    states |= {key: "done" if line.outcome == "shown" else line.outcome for key, line in run.tree.standing.items()}
    actors = {key: line.actor for key, line in run.tree.standing.items()}
    steps = tuple(
        StepStanding(s.id, s.text, states.get(s.id, "later"), actors.get(s.id, s.owner)) for s in run.procedure.in_order
    )
    state = run.ending or ("open" if is_open else "finished" if run.is_finished else "lapsed")
    unsettled = [finding.divergence for finding in run.open_findings]
    corrections = tuple(
        found
        for found in unsettled
        if actor is None or any(is_same_actor(actor_name(actor), name) for name in found.actors)
    )
    return Standing(
        run.id, run.procedure.name, state, run.last_time, whereabouts(run), steps, corrections, briefing(run)
    )
