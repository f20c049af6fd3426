"""Says what a statement did to the intents, and what is still to be asked."""

from collections.abc import Sequence

from egocue.core.decisions import Choice, Ruling
from egocue.memory_graph.intents.interpreter import Heard
from egocue.memory_graph.intents.state import IntentState
from egocue.policies.intents.describing import moment, occasion
from egocue.policies.protocols import Context
from egocue.policies.wording import task_of

RIVALS_NAMED = 4

_CHOICES: dict[str, Choice] = {"cancel": "cancel", "done": "done"}


def summary(heard: Heard, context: Context) -> str:
    if heard.rivals:
        return "Nothing is changed yet."
    return " ".join(_outcome(heard, state, context) for state in heard.states)


def question(heard: Heard, context: Context) -> str:
    if not heard.rivals:
        return heard.question
    *others, last = [f'"{_task(state, context)}"' for state in heard.rivals[:RIVALS_NAMED]]
    if len({*others, last}) <= len(others):
        *others, last = [f'"{_task(s, context)}" {occasion(s, context.zone)}' for s in heard.rivals[:RIVALS_NAMED]]
    more = ", or another" if len(heard.rivals) > RIVALS_NAMED else ""
    return f"Which one do you mean: {', '.join(others)} or {last}{more}?"


def rulings_on(heard: Sequence[Heard]) -> list[Ruling]:
    def choice(item: Heard) -> Choice:
        return "ask" if item.question or item.rivals else _CHOICES.get(item.act, "wait")

    return [
        Ruling(state.id, choice(item), "the wearer's words") for item in heard for state in item.states or item.rivals
    ]


def _outcome(heard: Heard, state: IntentState, context: Context) -> str:
    task, when = _task(state, context), occasion(state, context.zone)
    upcoming = f" The next is on {moment(state.due, context.zone)}." if state.due and state.condition.recurs else ""
    match heard.act:
        case "repeat":
            return f'I knew that already: "{state.request.text}"'
        case "allow":
            return f"Going ahead: {task}."
        case "refuse":
            return f"I will not do it: {task}."
        case "cancel" | "done" if state.outcome:
            return f'This closes: "{state.request.text}"'
        case "done":
            return f"Noted as done this time: {task}.{upcoming}"
    if not when or state.outcome:
        return f"Stored, but not set yet: {task}."
    if heard.question:
        return f"For now I will still remind you {when}: {task}."
    return f"I will remind you {when}: {task}.{'' if state.snoozed else upcoming}"


def _task(state: IntentState, context: Context) -> str:
    return task_of(state, context.zone, context.local.date())
