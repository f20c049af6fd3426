"""What becomes of each kind of event: what is decided on, what is stored, and in which order."""

import logging
from dataclasses import dataclass, replace
from datetime import timedelta

from egocue.core import limits
from egocue.core.decisions import Answer, Decision, Ruling, Understanding
from egocue.core.errors import InputError, NotFoundError, StoreError
from egocue.core.events import Busy, Event, Observation, Receipt, Report, Scene, Tick, Utterance
from egocue.core.journal import JournalRecord
from egocue.core.memories import Entry, short_id
from egocue.core.text_files import clean_text
from egocue.core.times import to_utc
from egocue.policies.intents.replies import rulings_on
from egocue.policies.protocols import Context
from egocue.policies.questions.answering import answer
from egocue.policies.questions.asking import is_question
from egocue.policies.understanding import understanding
from egocue.runtime.deciding import Decider
from egocue.runtime.live.beacon import Beacon
from egocue.runtime.procedures import Procedures
from egocue.runtime.troubles import Troubles
from egocue.store.store import Store

log = logging.getLogger(__name__)

STALE = timedelta(seconds=10)
"""A caption that comes later than this after its frame is stored, but gives no hint."""


@dataclass(frozen=True, slots=True)
class Intake:
    _store: Store
    _decider: Decider
    _procedures: Procedures
    _troubles: Troubles
    _beacon: Beacon

    def take(self, event: Event, context: Context, t: float) -> Decision:
        match event:
            case Observation() | Scene() if context.controls.paused:
                return Decision(context.now, "capture is paused")
            case Scene() if context.memory.writer.is_erased_since(to_utc(event.seen_at, context.zone), context.now):
                return Decision(context.now, "the time of this scene has been forgotten")
            case Observation():
                decision = self._decider.decide(event, context, t)
                if event.text:
                    self._remember(decision, event.text, context)
                return decision
            case Scene():
                decision = Decision(context.now, "a scene was remembered")
                if event.caption and context.now - to_utc(event.seen_at, context.zone) <= STALE:
                    decision = self._decider.decide(Observation(event.caption, event.views, event.image), context, t)
                self._remember(decision, event.text, context, event)
                return decision
            case Utterance():
                if answered := self.answer_if_asked(event.text, context):
                    return self._decider.answer(answered, context, t)
                understood, rulings = self.hear(event.text, context)
                hint = self._decider.reply(understood, rulings, context, t)
                return Decision(context.now, "the wearer spoke", hint, understood=understood, rulings=rulings)
            case Report():
                return self._decider.decide(Report(clean_text(event.text, "The report")), context, t)
            case JournalRecord():
                record = event.cleaned("The record")
                try:
                    self._procedures.record(record, context.now)
                except InputError as error:  # Whether it has a place depends on what came before, and a run goes on.
                    log.warning("Not written in the journal: %s (%s)", record.text, error)
                return self._decider.decide(event, context, t)
            case Busy():
                self._decider.busy = event.busy
                return self._decider.decide(event, context, t)
            case Receipt():
                self._settle(event, context)
                return Decision(context.now, "a receipt was logged")
            case Tick():
                return self._decider.decide(event, context, t)
        raise TypeError(
            f"step takes an Observation, Scene, Utterance, Report, JournalRecord, Busy, Tick or Receipt, not {event!r}"
        )

    def _settle(self, receipt: Receipt, context: Context) -> None:
        with self._store.transaction():
            if (hint := self._store.hints.get(receipt.hint_id)) is None:
                raise NotFoundError(f"There is no hint {receipt.hint_id!r}.")
            self._store.hints.set_status(hint.id, "delivered" if receipt.delivered else "failed")
            if receipt.delivered and hint.kind == "intent":
                self._decider.controller.settle(hint, context)

    def _remember(self, decision: Decision, text: str, context: Context, scene: Scene | None = None) -> None:
        """Comes after the decision, so that a scene never retrieves itself."""
        time = to_utc(scene.seen_at, context.zone) if scene else context.now
        entry = Entry.create(time, clean_text(text, "What was seen"), "seen")
        scenes = {}
        if scene:
            encoder = context.memory.models.image_encoder
            scenes[entry.id] = encoder.fingerprint, encoder.worth_keeping(scene.views)
        try:
            context.memory.writer.add([entry], scenes, frames={entry.id: scene.image} if scene else None)
        except StoreError as error:
            if not decision.hint:
                raise
            self._troubles.warn(error)  # The hint is logged already, and must still be given.

    def answer_if_asked(self, text: str, context: Context) -> Answer | None:
        text = clean_text(text, "What you said")
        is_asked = len(text) <= limits.QUERY_CHARS and is_question(text, context.memory.models)
        return answer(text, self._store, context) if is_asked else None

    def hear(self, text: str, context: Context) -> tuple[Understanding, tuple[Ruling, ...]]:
        entry = Entry.create(context.now, clean_text(text, "What you said"), "told")
        if answered := self._decider.follower.answer(entry.text, context):
            for record in answered[0]:
                self._procedures.record(record, context.now)
            return Understanding("", "answer", answered[1]), ()
        if (twin := context.memory.entry(entry.id)) and twin.source == "seen":
            entry = replace(entry, id=short_id("e", entry.id, entry.source))
        if context.memory.entry(entry.id):
            return understanding(entry, context.memory.clerk.heard_before(entry), context), ()
        heard = context.memory.writer.add([entry], with_looks=self._beacon.is_lit_by_another).changes.heard
        rulings = rulings_on(heard)
        # Words that set a condition are not news that it is met.
        if not any(item.statement.signs or item.act == "request" for item in heard if item.states or item.rivals):
            rulings += self._decider.controller.notice(Utterance(entry.text), context)
        understood = understanding(entry, heard, context)
        if followed := self._decider.follower.hear(entry, understood, context):
            understood = replace(
                understood, summary=f"{understood.summary} {followed}" if understood.intents else followed
            )
        return understood, tuple(rulings)
