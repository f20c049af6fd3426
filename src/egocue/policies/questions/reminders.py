"""What the wearer has asked to be reminded of."""

import re
from collections.abc import Sequence
from dataclasses import replace

from egocue.core import limits
from egocue.core.decisions import Answer
from egocue.memory_graph.intents.state import IntentState
from egocue.policies.grammar import capitalised
from egocue.policies.intents.describing import occasion
from egocue.policies.questions.claims import Record
from egocue.policies.questions.phrasing import shortened
from egocue.policies.questions.question import Question
from egocue.policies.questions.terms import missing, terms_of
from egocue.policies.wording import task_of

ITEM_CHARS = 200

_OF_REMINDERS = re.compile(
    r"\b(?:reminders?|remind(?:ed|ing)?|to-?do(?:s| list)?|(?:need|have|got|meant|supposed) to do|on my list)\b", re.I
)
_IDLE = ("set", "pending", "coming", "up", "going", "list", "left", "ask", "asked", "day", "next", "all", "show")


def asks_for_reminders(question: Question) -> bool:
    return bool(_OF_REMINDERS.search(question.text))


def pending(question: Question, record: Record) -> Answer | None:
    terms = [term for term in terms_of(_OF_REMINDERS.sub("", question.text)) if term.lower() not in _IDLE]
    if states := _fitting(terms, question, record):
        return _listed(states, record)
    # With terms, the wearer may have called it something else.
    return None if terms else Answer(f"You have no reminders {'set for that day' if question.day else 'pending'}.")


def planned(question: Question, record: Record) -> Answer | None:
    """An appointment that the wearer spoke of is kept as a reminder."""
    opening = question.matches(r"(?:when|what (?:time|day)) (?:is|are|am|do|does)\b")
    terms = terms_of(question.text[opening.end() :]) if opening else []
    states = [state for state in _fitting(terms, question, record) if state.is_set] if terms else []
    return _listed(states, record) if states else None


def _fitting(terms: Sequence[str], question: Question, record: Record) -> list[IntentState]:
    """The soonest first."""
    states = [state for state in record.intents if not state.outcome and not missing(terms, state.request.text)]
    if question.day:
        states = [state for state in states if state.due and record.day_of(state.due) == question.day]
    return sorted(states, key=lambda state: (state.due is None, state.due or state.request.time))


def _listed(states: Sequence[IntentState], record: Record) -> Answer:
    context = record.context
    opening = f"You have {'one reminder' if len(states) == 1 else f'{len(states)} reminders'}."
    answer, said = Answer(opening), 0
    for state in states:
        task, due = task_of(state, context.zone, context.local.date()), occasion(state, context.zone)
        item = shortened(capitalised(f"{task}, {due or 'with no time set'}"), ITEM_CHARS)
        text, evidence = f"{answer.text} {item}.", tuple(dict.fromkeys([*answer.evidence, *state.evidence]))
        if said and (len(text + _more(len(states))) > limits.HINT_CHARS or len(evidence) > limits.HINT_EVIDENCE):
            return replace(answer, text=answer.text + _more(len(states) - said))
        answer, said = Answer(text, evidence[: limits.HINT_EVIDENCE], answer.time or state.request.time), said + 1
    return answer


def _more(count: int) -> str:
    return f" And {count} more."
