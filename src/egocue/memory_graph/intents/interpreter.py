"""Sets statements beside the intents, and works out the requests and revisions that they amount to."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import cast

from egocue.core.clocks import Clock
from egocue.core.intents import Condition, Request, Revision, Sign, Statement, WordAct
from egocue.core.memories import short_id
from egocue.core.progress import Progress, in_batches, silent
from egocue.memory_graph.entities import main_thing
from egocue.memory_graph.intents.book import Book
from egocue.memory_graph.intents.conditions import ASK_WHEN, Reader, events_of
from egocue.memory_graph.intents.state import IntentState, revised
from egocue.memory_graph.intents.targets import TERSE, Finder
from egocue.memory_graph.when.parts import UnclearTimeError
from egocue.models.thesaurus import roots

ANSWER_WAIT = timedelta(minutes=10)
"""How long a question about a choice, or for leave to act, stays open."""


@dataclass(frozen=True, slots=True)
class Heard:
    """What one statement came to. With no `states`, it found no intent, or could not choose among the `rivals`."""

    statement: Statement
    act: str
    states: tuple[IntentState, ...] = ()
    question: str = ""
    rivals: tuple[IntentState, ...] = ()


@dataclass(slots=True)
class Changes:
    requests: list[Request] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)
    loose: list[Statement] = field(default_factory=list)
    tied: list[str] = field(default_factory=list)
    """The loose ends that have found their intent, or are dropped."""
    heard: list[Heard] = field(default_factory=list)


class Interpreter:
    """Works on a draft of the book, so that each statement sees what the earlier ones did. Use one for each write."""

    def __init__(self, book: Book, finder: Finder, reader: Reader, loose_ends: Sequence[Statement]) -> None:
        self._book, self._finder, self._reader, self._loose_ends = book.draft(), finder, reader, loose_ends
        self.changes = Changes()

    def interpret(
        self, statements: Sequence[Statement], deliveries: Sequence[Revision] = (), progress: Progress = silent
    ) -> Changes:
        # A history may come in any order, so a request can arrive after the words that cancel it.
        asked = min((s.time for s in statements if s.act == "request"), default=None)
        earlier = [s for s in self._loose_ends if asked and s.time > asked and not s.options]
        steps: list[Statement | Revision] = [*statements, *(replace(s, told=False) for s in earlier), *deliveries]
        for [step] in in_batches(sorted(steps, key=lambda step: step.time), 1, "Following requests", progress):
            if isinstance(step, Revision):
                self.add(revisions=[step])
            else:
                self._hear(step, is_new=all(step.id != old.id for old in earlier))
        return self.changes

    def add(self, requests: Sequence[Request] = (), revisions: Sequence[Revision] = ()) -> None:
        self._book.take(requests, revisions)
        self.changes.requests += requests
        self.changes.revisions += revisions

    def amend(self, statement: Statement, states: Sequence[IntentState]) -> Heard:
        revisions, question = [], ""
        for state in states:
            try:
                revisions.append(self._revision(statement, state))
            except UnclearTimeError as error:
                question = str(error)
                # The old time stands until the new one is known.
                unclear = _revision_of(statement, state, "unclear")
                words = Condition(unsettled=statement.when)
                revisions.append(replace(unclear, condition=words, detail=_act_on(state, statement)))
        self.add(revisions=revisions)
        after = self._book.standing(statement.time)
        return Heard(statement, revisions[0].act, tuple(after[state.request.id] for state in states), question)

    def _hear(self, statement: Statement, *, is_new: bool) -> None:
        standing = self._book.standing(statement.time)
        heard = self._answer(statement, standing) if statement.told else None
        if heard is None and statement.act == "request":
            heard = self._request(statement, standing)
        elif heard is None and statement.amends:
            targets = self._finder.targets(statement, standing)
            if targets.meant:
                heard = self.amend(statement, targets.meant)
                self.changes.tied += [] if is_new else [statement.id]
            elif is_new:
                heard = Heard(statement, statement.act, rivals=tuple(targets.rivals))
                self.changes.loose.append(replace(statement, options=tuple(s.request.id for s in targets.rivals)))
        self.changes.heard += [heard] if heard and is_new else []

    def _answer(self, statement: Statement, standing: Mapping[str, IntentState]) -> Heard | None:
        """Takes the words for the answer to an open question, if they are one."""
        now = statement.time
        asked = [s for s in standing.values() if s.asked and not s.allowed and now - s.asked.time <= ANSWER_WAIT]
        if asked and (statement.act in ("yes", "no") or (statement.act == "cancel" and not statement.reference)):
            last = max(asked, key=lambda state: state.asked.time if state.asked else now)
            return self.amend(replace(statement, act="allow" if statement.act == "yes" else "refuse"), [last])
        for question in (s for s in self._loose_ends if s.options and s.entry != statement.entry):
            self.changes.tied.append(question.id)
            options = [standing[key] for key in question.options if key in standing]
            is_short = len(statement.text.split()) <= TERSE and statement.act != "request"
            in_time = timedelta() <= now - question.time <= ANSWER_WAIT
            if not (options and in_time and (is_short or statement.act == question.act)):
                continue
            if chosen := self._finder.chosen(statement.text, options):
                restated = statement.reference and statement.when and statement.act in ("move", "snooze")
                heard = self.amend(statement if restated else question, chosen)
                self.add(revisions=[_revision_of(statement, state, "repeat") for state in chosen])
                return heard
        return None

    def _request(self, statement: Statement, standing: Mapping[str, IntentState]) -> Heard:
        statement, question = self._with_awaited(statement, standing), ""
        try:
            condition = self._reader.condition(statement)
        except UnclearTimeError as error:
            condition, question = replace(events_of(statement), unsettled=statement.when), str(error)
        for same in self._finder.same_goal(statement, standing):
            if not same.is_set and (condition.has_occasion or question):
                return self.amend(replace(statement, act="move"), [same])
            if not question and _adds_nothing(condition, same.condition):
                return self.amend(replace(statement, act="repeat"), [same])
        s = statement
        self.add([Request(s.id, s.entry, s.time, s.text, s.goal, s.reason, condition, s.told)])
        question = question or ("" if condition.has_occasion else ASK_WHEN)
        return Heard(statement, "request", (self._book.standing(s.time)[s.id],), question)

    def _revision(self, statement: Statement, state: IntentState) -> Revision:
        statement, reader = replace(statement, act=_act_on(state, statement)), self._reader
        revision = _revision_of(statement, state, cast(WordAct, statement.act))
        match statement.act:
            case "move" | "widen":
                standing = self._book.standing(statement.time)
                others = {key: other for key, other in standing.items() if key != state.request.id}
                statement = self._with_awaited(_without_old_signs(statement, state), others)
                revision = replace(revision, condition=reader.condition(statement, state))
            case "restrict":
                revision = replace(revision, condition=reader.restriction(statement))
            case "snooze":
                return replace(revision, until=reader.end_of_snooze(statement, state))
            case "cancel" if state.condition.recurs and (days_off := reader.days_off(statement, state)):
                return replace(revision, act="restrict", condition=days_off)
            case "done":
                return replace(revision, until=state.covered_until(statement.time, reader.zone, by_doing=True))
            case _:
                return revision
        after = revised(state, [revision], reader.zone)
        if after.condition.clocks and not (after.condition.signs or after.due or after.owed or after.outcome):
            raise UnclearTimeError(f"That would leave it no time. {ASK_WHEN}")
        return revision

    def _with_awaited(self, statement: Statement, standing: Mapping[str, IntentState]) -> Statement:
        signs = (replace(sign, after=self._finder.awaited(sign, standing)) for sign in statement.signs)
        return replace(statement, signs=tuple(signs))


def _act_on(state: IntentState, statement: Statement) -> str:
    """What the words do to this intent, which may not be what they would do to another."""
    act, gives_occasion = statement.act, statement.when or statement.signs or statement.provisos
    answers = act == "move" and not statement.reference and statement.time - state.worded <= ANSWER_WAIT
    if answers and state.unclear in ("widen", "snooze"):
        return state.unclear
    if act in ("snooze", "restrict", "widen") and gives_occasion and not (state.is_set or state.outcome):
        return "move"
    if act == "snooze" and statement.signs:
        return "move"
    delays_this_round = state.finished and state.condition.recurs and statement.when.lower().startswith("in ")
    return "snooze" if act == "move" and (not gives_occasion or delays_this_round) else act


def _revision_of(statement: Statement, state: IntentState, act: WordAct) -> Revision:
    key = short_id("r", statement.id, state.request.id, act)
    return Revision(key, state.request.id, statement.time, act, statement.entry or None, told=statement.told)


def _without_old_signs(statement: Statement, state: IntentState) -> Statement:
    """ "Not the bike, the helmet" names both, and means the one that is new. Nor is the goal its own sign."""
    old = {main_thing(thing) or thing.lower() for thing in state.condition.things}

    def new_part(sign: Sign) -> Sign:
        return replace(sign, things=tuple(t for t in sign.things if (main_thing(t) or t.lower()) not in old))

    signs = [sign for sign in statement.signs if not roots(sign.words) - roots("before") <= roots(state.request.goal)]
    changed = [new_part(sign) for sign in signs if new_part(sign).things or not sign.things]
    return replace(statement, signs=tuple(changed or signs or statement.signs))


def _adds_nothing(new: Condition, old: Condition) -> bool:
    def sign_of(sign: Sign) -> object:
        return (sign.kind == "thing" and frozenset(map(str.lower, sign.things))) or sign.words.lower()

    def rule_of(clock: Clock) -> object:
        day = {"weeks": clock.weekdays or clock.first.weekday(), "years": clock.first.month}.get(clock.unit)
        return (replace(clock, first=datetime.min), day, clock.first.time()) if clock.every else clock

    def parts(condition: Condition) -> Set[object]:
        windows = (replace(window, wording="") for window in condition.windows)
        occasions = (*map(sign_of, condition.signs), *map(rule_of, condition.clocks))
        return {*occasions, *windows, *condition.provisos, condition.again}

    return not new.has_occasion or parts(new) == parts(old)
