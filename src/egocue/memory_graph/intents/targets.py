"""Finds the intents that later words mean."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np

from egocue.core.intents import Sign, Statement
from egocue.memory_graph.entities import entities
from egocue.memory_graph.intents.state import IntentState
from egocue.memory_graph.phrases import Phrases, cosines
from egocue.memory_graph.when.spelling import with_digits
from egocue.models.intent_reader import premise
from egocue.models.suite import Models
from egocue.models.thesaurus import roots

COMPARED = 6
LEAST_LIKENESS = 0.15
SHARED_WORD = 0.1
"""Added to the cosine for each word in common."""
FITS, FITS_BETTER, SAME_GOAL = 0.5, 0.3, 0.6
CALLED_OFF = 0.25
"""Words that call something off take a request for granted, so they need fit it less well."""
ALIKE = 0.3
"""The least cosine for a line of a history that has no word in common with the request."""
IN_FOCUS = timedelta(minutes=10)
"""For this long, "that" means the intent last spoken of, by either side."""
TERSE = 8
REOPENS = timedelta(days=1)

_ABOUT_REMINDING = roots("remind reminder one thing please cancel about")
_ALL = re.compile(r"\b(?:both|all (?:of (?:them|those|these|my|the)|my|the|reminders)|them all|everything)\b|^all\W*$")


@dataclass(frozen=True, slots=True)
class Targets:
    meant: Sequence[IntentState] = ()
    rivals: Sequence[IntentState] = ()
    """Those that fit equally well, where only one is meant."""


class Finder:
    def __init__(self, models: Models, phrases: Phrases) -> None:
        self._models, self._phrases = models, phrases

    def targets(self, statement: Statement, standing: Mapping[str, IntentState]) -> Targets:
        states = [state for state in standing.values() if _is_open_to(state, statement)]
        wants_all = statement.told and _means_all(statement)
        named = _keys(statement.reference)
        if not named - _keys("all both everything"):
            if wants_all and statement.act != "done":
                return Targets([state for state in states if not state.outcome])
            named = frozenset()
        fits = self._fits(statement, named, states)
        # Only a few words, such as "did that", can be about an intent and name nothing of it.
        is_terse = len(statement.text.split()) <= TERSE
        if not (fits or named) and (is_terse or (statement.told and statement.act != "done")):
            fits = _in_focus(statement, states)
            if fits and not any(state.is_set for state in fits):
                return Targets(fits)
            if not fits and statement.told and statement.act != "done":
                fits = _unnamed(statement, states)
        if len(fits) > 1 and not wants_all:
            return Targets(rivals=fits) if statement.told else Targets(fits[:1])
        return Targets(fits)

    def chosen(self, answer: str, options: Sequence[IntentState]) -> list[IntentState]:
        """Those that an answer to "which one?" picks."""
        text = with_digits(answer.lower())
        if _ALL.search(text):
            return list(options)
        shared = [_keys(answer) & _keys(option.request.text) for option in options]
        own = [keys - frozenset.intersection(*shared) for keys in shared]
        if sum(map(bool, own)) == 1:
            return [option for option, keys in zip(options, own, strict=True) if keys]
        if place := re.search(r"\b(\d)(?:th|st|nd|rd)\b|^(?:number )?(\d)\W*$|\b(last|latter)|former", text):
            number = int(place[1] or place[2] or (len(options) if place[3] else 1))
            return list(options[number - 1 : number])
        odds = self._models.intent_reader.refers([(option.request.text, answer) for option in options])
        fits = [option for option, chance in zip(options, odds, strict=True) if chance >= FITS]
        return fits if len(fits) == 1 else []

    def same_goal(self, statement: Statement, standing: Mapping[str, IntentState]) -> list[IntentState]:
        """The pending intents that ask for what this request does."""
        goal = _keys(statement.goal)
        alike = [state for state in standing.values() if not state.outcome and _overlap(goal, state) >= SAME_GOAL]
        twins = [state for state in alike if state.request.goal.casefold() == statement.goal.casefold()]
        # A word of its own in each goal makes them two errands: "call Bob", "call Rob".
        alike = [state for state in alike if goal <= (own := _keys(state.request.goal)) or own <= goal][-COMPARED:]
        if twins or not alike:
            return twins
        odds = self._models.intent_reader.refers([(state.request.text, statement.text) for state in alike])
        return [state for state, chance in zip(alike, odds, strict=True) if chance >= FITS]

    def awaited(self, sign: Sign, standing: Mapping[str, IntentState]) -> str:
        """The pending request, if any, whose goal is this sign's event."""
        event = _keys(sign.words)
        alike = [state for state in standing.values() if not state.outcome and event & _keys(state.request.goal)]
        alike = sorted(alike, key=lambda state: -_overlap(event, state))[:2]
        if sign.kind == "thing" or not alike:
            return ""
        done = re.sub(r"(?i)^(?:when|once|after|as soon as)\s+", "", sign.words)
        verdicts = self._models.intent_reader.judge([(premise("", (), state.goal), done) for state in alike])
        return next((state.request.id for state, odds in zip(alike, verdicts, strict=True) if odds["did"] >= FITS), "")

    def _fits(self, statement: Statement, named: frozenset[str], states: Sequence[IntentState]) -> list[IntentState]:
        """Best first."""
        said = named or _keys(statement.text) - _keys(" ".join([statement.when, *(s.words for s in statement.signs)]))
        shared = {state.request.id: said & _vocabulary(state) for state in states}
        if not named:
            states = [state for state in states if shared[state.request.id]]
        if not states:
            return []
        [vector] = self._models.text_encoder.encode([statement.text])
        likeness = cosines(self._phrases.vectors([state.request.text for state in states]), vector)
        likeness += [SHARED_WORD * len(shared[state.request.id]) for state in states]
        near = [
            states[at]
            for at in np.argsort(-likeness)[:COMPARED]
            if likeness[at] >= (LEAST_LIKENESS if statement.told or shared[states[at].request.id] else ALIKE)
        ]
        odds = self._chances(statement, near)
        # "The call" is every call, even if the reader, asked of each alone, thinks it too little to go on.
        by_name = statement.told and statement.act != "done" and named
        chances = [
            (max(chance, 0.9) if by_name and shared[state.request.id] == named else chance, state)
            for chance, state in zip(odds, near, strict=True)
        ]
        floor = CALLED_OFF if statement.act == "cancel" and not statement.told else FITS
        least = max([floor, *(chance - FITS_BETTER for chance, _ in chances)])
        fits = [state for chance, state in chances if chance >= least]
        fits = [one for one in fits if not any(shared[one.request.id] < shared[other.request.id] for other in fits)]
        # Failing the words that name it, any other word may tell two apart.
        hinted = {state.request.id: _keys(statement.text) & _keys(state.request.goal) for state in fits}
        fits = [one for one in fits if not any(hinted[one.request.id] < keys for keys in hinted.values())]
        return [state for state in fits if not state.outcome] or fits

    def _chances(self, statement: Statement, states: Sequence[IntentState]) -> list[float]:
        """Most lines of a history are about no request at all, so there both readers must agree."""
        pairs = [(state.request.text, statement.text) for state in states]
        odds = self._models.intent_reader.refers(pairs)
        if statement.told:
            return odds
        others = self._models.reader.relate(pairs)
        return [math.sqrt(own * (other["ends"] + other["changes"])) for own, other in zip(odds, others, strict=True)]


def _means_all(statement: Statement) -> bool:
    """ "Cancel that, I have everything I need" does not."""
    text = statement.text.lower()
    is_the_command = "reminders" in text or len(text.split()) <= TERSE / 2
    return bool(_ALL.search(text if is_the_command else statement.reference.lower()))


def _is_open_to(state: IntentState, statement: Statement) -> bool:
    if state.outcome is None:
        return state.request.id != statement.id
    lately = statement.time - max(state.finished or state.since, state.worded) < REOPENS
    # Words that end what has just ended must find it, or they would end the next most like it.
    return lately and (
        statement.act in ("cancel", "done")
        or (statement.told and state.may_reopen and statement.act in ("move", "snooze"))
    )


def _in_focus(statement: Statement, states: Sequence[IntentState]) -> list[IntentState]:
    def last_spoken_of(state: IntentState) -> datetime:
        return max(state.worded, state.finished or state.worded, state.asked.time if state.asked else state.worded)

    # A bare time answers the open question, even if another reminder has fired since it was put.
    if statement.act == "move" and not statement.reference and states:
        worded = max(state.worded for state in states)
        last = [state for state in states if state.worded == worded]
        if statement.time - worded <= IN_FOCUS and any(not s.outcome and (s.unclear or not s.is_set) for s in last):
            states = last
    latest = max(map(last_spoken_of, states), default=None)
    if latest is None or statement.time - latest > IN_FOCUS:
        return []
    tied = [state for state in states if last_spoken_of(state) == latest]
    if same_breath := [state for state in tied if state.request.entry == statement.entry]:
        return same_breath[-1:]
    return [state for state in tied if statement.act == "move" and not state.is_set] or tied


def _unnamed(statement: Statement, states: Sequence[IntentState]) -> list[IntentState]:
    """A time that comes out of the blue is most likely the answer to an old question."""
    pending = [state for state in states if not state.outcome]
    return [state for state in pending if statement.act == "move" and not state.is_set] or pending


@lru_cache(maxsize=16_384)
def _keys(text: str) -> frozenset[str]:
    return frozenset(roots(text) | entities(text)) - _ABOUT_REMINDING


def _vocabulary(state: IntentState) -> frozenset[str]:
    return _keys(" ".join([state.request.text, *(sign.words for sign in state.condition.signs)]))


def _overlap(keys: frozenset[str], state: IntentState) -> float:
    goal = _keys(state.request.goal)
    return len(keys & goal) / max(1, min(len(keys), len(goal)))
