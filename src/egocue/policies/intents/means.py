"""Picks the action that delivers a reminder, from those that there are when it fires."""

import re

from egocue.core.decisions import SPEAK
from egocue.memory_graph.intents.state import IntentState
from egocue.models.intent_reader import premise
from egocue.policies.intents.judge import DID, Judge
from egocue.policies.protocols import Context

ALIKE = 0.6
ATTEMPTS = 5
"""After so many failures of an action, the wearer is told instead."""


def choose_action(state: IntentState, judge: Judge, context: Context) -> tuple[str, bool]:
    """Its name, and whether the wearer must be asked first."""
    if not context.actions:
        return SPEAK, False
    tried = [hint for hint in context.log.about(state.request.id) if hint.key == state.key]
    if sum(hint.status == "failed" and not hint.is_spoken for hint in tried) >= ATTEMPTS:
        return SPEAK, False
    doer = _doing_the_goal(state, judge, context)
    name = doer or next((name for name, action in context.actions.items() if action.default), None)
    if name is None:
        return SPEAK, False
    # Anyone may have written the words in an ingested file.
    needs_leave = context.actions[name].risky or bool(doer and not state.request.told)
    return name, needs_leave and not (state.allowed and state.asked and state.asked.detail == name)


def _doing_the_goal(state: IntentState, judge: Judge, context: Context) -> str | None:
    offered = {name: action.does for name, action in context.actions.items() if action.does.strip()}
    if state.is_negative or not (offered and state.request.goal):
        return None
    goal = state.request.goal
    if same := next((name for name, does in offered.items() if _gist(does) == _gist(goal)), None):
        return same
    wanted, asked, *vectors = context.memory.phrases.vectors([goal, state.request.text, *offered.values()])
    near = {name: vector for name, vector in zip(offered, vectors, strict=True) if wanted @ vector >= ALIKE}
    odds = judge.odds((premise("", state.request.condition.things, goal), offered[name]) for name in near)
    fitting = [name for name, row in zip(near, odds, strict=True) if row["did"] >= DID]
    return max(fitting, key=lambda name: float(asked @ near[name]), default=None)


def _gist(words: str) -> list[str]:
    return [word for word in re.findall(r"\w+", words.casefold()) if word not in ("a", "an", "the", "my", "our")]
