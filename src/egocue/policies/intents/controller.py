"""For each event and intent: act, ask, wait, done or cancel."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from egocue.core import limits
from egocue.core.decisions import Candidate, Choice, Hint, Occasion, Ruling, Understanding
from egocue.core.events import Event, Observation, Report, Utterance
from egocue.core.intents import ControllerAct, Revision
from egocue.core.memories import short_id
from egocue.memory_graph.cues import Match
from egocue.memory_graph.entities import COMPOUND
from egocue.memory_graph.intents.book import Book, View
from egocue.memory_graph.intents.interpreter import ANSWER_WAIT
from egocue.memory_graph.intents.state import IntentState, proviso_key
from egocue.policies.intents import timing
from egocue.policies.intents.agenda import Agenda, Watch, sighting_key
from egocue.policies.intents.judge import SEEN, TOLD, Judge
from egocue.policies.intents.means import choose_action
from egocue.policies.lookout import LINGERING, Lookout
from egocue.policies.protocols import Context

_CAUSES = {
    "clock": "its time has come",
    "thing": "what it waited for was seen",
    "action": "what it waited for was done",
    "news": "what it waited for has happened",
    "after": "the intent that it waited for is finished",
}


@dataclass(frozen=True, slots=True)
class Findings:
    candidates: list[Candidate]
    rulings: list[Ruling]
    """All but those on the candidates, which are for the filter and the gate to settle."""


@dataclass(frozen=True, slots=True)
class _Sighting:
    time: datetime
    key: str
    match: Match
    lingers: bool


class Controller:
    """What happens only once (a time, an action, news) is stored as owed until it is delivered.

    A thing in view will be seen again, so a sighting is kept for a minute and then let go.
    """

    def __init__(self, view: View | None = None) -> None:
        self._view, self._lookout = view, Lookout()
        self._book: Book | None = None
        self._judge: Judge | None = None
        self._agenda: Agenda | None = None
        self._sightings: dict[str, _Sighting] = {}

    def consider(self, event: Event, context: Context) -> Findings:
        rulings = self.notice(event, context)
        context.memory.book.record(self._by_clock(context, rulings))
        return Findings([*self._owed(context), *self._sighted(context)], rulings)

    def notice(self, event: Event, context: Context) -> list[Ruling]:
        """Stores what the event means for the intents, and offers nothing yet."""
        rulings: list[Ruling] = []
        context.memory.book.record(self._by_event(event, context, rulings))
        return rulings

    def question(self, understood: Understanding) -> str | None:
        """What to ask aloud in reply to the wearer."""
        return understood.question

    def settle(self, hint: Hint, context: Context) -> None:
        """Takes the receipt of a delivered hint."""
        state = self._book_of(context).standing(hint.time).get(hint.memory)
        # With another key, it has been given a new time since the hint was proposed.
        if state is None or hint.key not in ("", state.key):
            return
        if hint.is_question:
            revision = Revision(hint.id, hint.memory, hint.time, "asked", detail=hint.action)
        else:
            until = state.covered_until(hint.time, context.zone, by_doing=False) if state.condition.recurs else None
            revision = Revision(hint.id, hint.memory, hint.time, "delivered", until=until)
        context.memory.book.record([revision])
        self._sightings.pop(hint.memory, None)
        for thing in state.condition.things if state.condition.recurs or hint.is_question else ():
            self._lookout.ignore(sighting_key(state, thing), hint.time)

    def prepare(self, context: Context, *, for_video: bool) -> None:
        """Builds now what the first step would otherwise have to."""
        agenda = self._current(context)
        if for_video:
            context.memory.prepare_sight(agenda.watchlist)
        elif agenda.watches:
            _ = agenda.vectors, context.memory.models.intent_reader

    def _book_of(self, context: Context) -> Book:
        self._book = self._book or (context.memory.book.through(self._view) if self._view else context.memory.book)
        return self._book

    def _current(self, context: Context) -> Agenda:
        standing = self._book_of(context).standing(context.now)
        if self._agenda is None or self._agenda.standing is not standing:
            self._agenda = Agenda(standing, context.memory, self._agenda)
        return self._agenda

    def _judge_of(self, context: Context) -> Judge:
        self._judge = self._judge or Judge(context.memory.models)
        return self._judge

    def _by_event(self, event: Event, context: Context, rulings: list[Ruling]) -> Iterator[Revision]:
        agenda, local = self._current(context), context.local
        happened = self._happened(event, agenda, context)
        done = set()
        for watch in sorted(happened, key=lambda watch: watch.role != "goal"):
            for state in watch.states:
                if watch.role == "goal":
                    until = state.covered_until(context.now, context.zone, by_doing=True)
                    done.add(state.id)
                    rulings.append(Ruling(state.id, "done", "the wearer was seen doing it"))
                    yield _revision(state, "seen", context.now, until)
                elif watch.role == "proviso":
                    yield _revision(state, "met", context.now, detail=proviso_key(watch.words))
                elif state.id not in done:
                    if timing.is_listening(state, local):
                        yield _revision(state, "due", context.now, detail=watch.role)
                    elif not state.owed:
                        rulings.append(Ruling(state.id, "wait", "not all of its condition holds"))

    def _happened(self, event: Event, agenda: Agenda, context: Context) -> list[Watch]:
        judge = self._judge_of(context)
        if isinstance(event, Report | Utterance):
            named = (agenda.row_of(key) for key in agenda.watchlist.in_text(event.text) if key in agenda.sought)
            return judge.happened(event.text, agenda, context.local, TOLD, [row for row in named if row is not None])
        if not isinstance(event, Observation):
            return []
        is_narrated, doubted = event.views is None, []
        matches = self._lookout.matches(event, agenda.watchlist, context)
        for key, match in sorted(matches.items(), key=lambda pair: pair[1].score):
            if key not in agenda.sought:
                continue
            state, sign, _ = agenda.sought[key]
            if sign.kind == "action" and is_narrated and (row := agenda.row_of(key)) is not None:
                doubted.append(row)
                continue
            if is_narrated and match.score <= COMPOUND and judge.rules_out(sign, state.request.goal, event.text):
                continue
            lingers = self._lookout.lingers(key, context.now)
            if timing.is_listening(state, context.local):
                self._sightings[state.request.id] = _Sighting(context.now, key, match, lingers)
        # A small model's caption is too often wrong to close an intent on.
        if not (is_narrated and event.text):
            return []
        return judge.happened(event.text, agenda, context.local, SEEN, doubted, agenda.left_to_lookout)

    def _by_clock(self, context: Context, rulings: list[Ruling]) -> Iterator[Revision]:
        agenda, now, today = self._current(context), context.now, context.local.date()

        def ruled(state: IntentState, act: ControllerAct, choice: Choice, why: str) -> Revision:
            rulings.append(Ruling(state.id, choice, why))
            return _revision(state, act, now)

        for due, state in itertools.takewhile(lambda pair: pair[0] <= now, agenda.timed):
            latest = timing.latest_occurrence(state, due, now, context.zone)
            if state.may_be_late or now - latest <= timing.LATE:
                yield _revision(state, "due", now, latest, "clock")
            elif state.condition.recurs or state.condition.signs:
                yield ruled(state, "lapsed", "wait", "a time from a history is not said late")
            else:
                yield ruled(state, "missed", "cancel", "a time from a history is not said late")
        for state, awaited in agenda.released:
            if timing.is_listening(state, context.local):
                yield _revision(state, "due", now, awaited.finished, "after")
        for state in agenda.owed:
            if state.asked and not state.allowed and now - state.asked.time > ANSWER_WAIT:
                yield ruled(state, "lapsed", "wait", "leave was asked for and not given")
            elif state.unmet and state.condition.recurs and state.since.astimezone(context.zone).date() < today:
                yield ruled(state, "lapsed", "wait", "its proviso was not met that day")
        for _, state in itertools.takewhile(lambda pair: pair[0] < today.isoformat(), agenda.expiring):
            if not (state.owed or state.due):
                yield ruled(state, "expired", "cancel", "its last day has passed")

    def _owed(self, context: Context) -> Iterator[Candidate]:
        agenda = self._current(context)
        for state in agenda.owed:
            assert state.owed
            if state.unmet or (state.asked and not state.allowed):
                continue
            cause = state.owed.detail if state.owed.act == "due" else "thing"
            awaited = (agenda.standing.get(sign.after) for sign in state.condition.signs if cause == "after")
            # It was only reminded of, so the wearer has yet to do it.
            after = next((other for other in awaited if other and other.outcome == "delivered"), None)
            time = state.owed.until if cause == "clock" and not state.condition.provisos else None
            yield self._candidate(state, Match(1.0, "", ""), _CAUSES[cause], context, time, after)

    def _sighted(self, context: Context) -> Iterator[Candidate]:
        agenda, local = self._current(context), context.local
        for request, sighting in list(self._sightings.items()):
            state = agenda.sought[sighting.key][0] if sighting.key in agenda.sought else None
            is_fresh = sighting.time <= context.now <= sighting.time + LINGERING
            if not (state and is_fresh and timing.is_listening(state, local)):
                del self._sightings[request]
                continue
            match = sighting.match
            if sighting.lingers or match.score < context.settings.policy.min_score:
                del self._sightings[request]
            cause = f'{match.seen} matches the trigger "{match.trigger}"'
            candidate = self._candidate(state, match, cause, context)
            yield replace(candidate, in_view_since_said=sighting.lingers, seen_at=sighting.time)

    def _candidate(
        self,
        state: IntentState,
        match: Match,
        cause: str,
        context: Context,
        time: datetime | None = None,
        after: IntentState | None = None,
    ) -> Candidate:
        memory, (own, *later) = context.memory, state.evidence
        cited = list(dict.fromkeys([own, *([after.request.entry] if after else []), *later[::-1]]))[
            : limits.HINT_EVIDENCE
        ]
        action, asks_leave = choose_action(state, self._judge_of(context), context)
        return Candidate(
            note=state.note,
            score=round(match.score, 3),
            seen=match.seen,
            evidence=tuple(entry for key in cited if (entry := memory.entry(key))),
            path=(
                f"the request [{own}] is due: {cause}",
                *(f"[{own}] is amended by [{key}]" for key in cited if key in later),
            ),
            commonness=memory.commonness(match.seen, context.now) if match.seen and match.score < 1 else 0.0,
            occasion=Occasion(
                state.id,
                state.key,
                time,
                state.request.condition.things,
                after.goal if after else "",
                action,
                asks_leave,
            ),
        )


def _revision(
    state: IntentState, act: ControllerAct, now: datetime, until: datetime | None = None, detail: str = ""
) -> Revision:
    key = short_id("r", state.key, act, now.timestamp(), detail)
    return Revision(key, state.request.id, now, act, until=until, detail=detail)
