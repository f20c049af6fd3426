"""Takes the wearer's reaction to a hint."""

from datetime import timedelta
from typing import get_args

from egocue.core.decisions import QUESTION, Feedback, Hint, Reaction
from egocue.core.errors import InputError
from egocue.core.times import local_iso
from egocue.memory_graph.intents.state import IntentState
from egocue.policies.feedback import NOT_NOW
from egocue.policies.protocols import Context


def react(hint_id: str, reaction: Reaction, context: Context) -> str:
    """Returns what will come of it, in words for the wearer."""
    if reaction not in get_args(Reaction):
        raise InputError(f"Feedback is one of {', '.join(get_args(Reaction))}, not {reaction!r}.")
    hint = context.log.named(hint_id)
    state = context.memory.book.as_of(None).get(hint.memory)
    if hint.memory == QUESTION or (hint.is_question and hint.kind == "intent" and state is None):
        raise InputError(f"{hint_id} is a reply to something that you said; feedback is for hints and reminders.")
    context.log.set_feedback(hint.id, Feedback(reaction, context.now))
    return _on_reminder(hint, reaction, state, context) if state else _on_memory(hint, reaction, context)


def _on_memory(hint: Hint, reaction: Reaction, context: Context) -> str:
    if reaction == "useful":
        return "I will keep bringing this up."
    if reaction == "not-now":
        return f"I will not bring this up before {_clock(NOT_NOW, context)}."
    if reaction == "wrong" and hint.situation:
        return f"I will not bring this up {_at_the_same(hint)}."
    return f"I will not bring this up again, unless you mark {hint.id} as useful."


def _on_reminder(hint: Hint, reaction: Reaction, state: IntentState, context: Context) -> str:
    clerk, is_alive = context.memory.clerk, not state.outcome or state.may_reopen
    is_overtaken = any(
        later.time > hint.time and later.status == "delivered" for later in context.log.about(hint.memory)
    )
    if not is_alive:
        return f"Noted. The reminder stays closed ({state.outcome})."
    if reaction == "useful":
        return "Noted."
    if reaction == "never":
        clerk.cancel(state, context.now)
        return "I will not remind you of this again."
    if is_overtaken:
        return "Noted. The reminder has been given again since, so it stays as it is."
    if reaction == "not-now":
        wait = timedelta(minutes=context.settings.intents.snooze_minutes)
        clerk.snooze(state, context.now, context.now + wait)
        return f"I will remind you again at {_clock(wait, context)}."
    if not state.condition.signs:
        return f"Noted. To give it another time: egocue intents edit {state.id} --when WORDS"
    if state.outcome:
        clerk.reopen(state, context.now)
    return "The reminder is pending again" + (f", but not {_at_the_same(hint)}." if hint.situation else ".")


def _at_the_same(hint: Hint) -> str:
    assert hint.situation
    return f"for {hint.situation.seen}" + (" unless the match is clearer" if hint.situation.score < 1 else "")


def _clock(wait: timedelta, context: Context) -> str:
    return local_iso((context.now + wait).replace(microsecond=0), context.zone)
