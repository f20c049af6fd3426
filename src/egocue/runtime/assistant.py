"""The assistant: one wearer's memory, and the step that decides whether to speak."""

import copy
import functools
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Concatenate, NamedTuple, ParamSpec, Self, TypeVar
from weakref import WeakSet

from egocue.core import limits
from egocue.core.actions import Action
from egocue.core.controls import Controls
from egocue.core.decisions import QUESTION, Answer, Decision, Held, Hint, Reaction, Understanding
from egocue.core.errors import InputError
from egocue.core.events import Event, Report
from egocue.core.intents import Intent
from egocue.core.memories import Entry, Fact, Image, Recollection
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings, default_home
from egocue.core.text_files import Record, clean_text
from egocue.core.times import DateOrder, Time, parse_time, to_utc
from egocue.memory_graph.cues import is_cue
from egocue.memory_graph.memory import Memory
from egocue.memory_graph.program.choice import Choice, Program
from egocue.models.captioner import QUESTION as USUAL_PROMPT
from egocue.models.captioner import Captioner
from egocue.models.language import warn_if_foreign
from egocue.models.sessions import available_cores
from egocue.models.suite import Models
from egocue.perception.scenes import SceneWatcher
from egocue.policies.filter import RuleFilter
from egocue.policies.gate import LogGate
from egocue.policies.intents.controller import Controller
from egocue.policies.intents.describing import as_intent
from egocue.policies.learnt.gate import LearntGate
from egocue.policies.protocols import Context, Filter, Gate, Retriever, Wording
from egocue.policies.questions.answering import answer
from egocue.policies.restraint import tuned
from egocue.policies.retriever import GraphRetriever
from egocue.policies.understanding import understanding
from egocue.policies.wording import ClauseWording
from egocue.runtime.browsing import Browser
from egocue.runtime.correcting import reworded, set_triggers
from egocue.runtime.deciding import Decider
from egocue.runtime.delivery import allowed_actions
from egocue.runtime.exporting import export_records
from egocue.runtime.finding import Selection, span_of
from egocue.runtime.holds import Holds
from egocue.runtime.importing import read_history
from egocue.runtime.intake import Intake
from egocue.runtime.live.beacon import Beacon
from egocue.runtime.live.session import Live
from egocue.runtime.procedures import Procedures
from egocue.runtime.reacting import react
from egocue.runtime.remote import Remote
from egocue.runtime.stages import learnt_policy, replacement
from egocue.runtime.troubles import Troubles
from egocue.runtime.watching import Audience, Plan, Watch
from egocue.store.backup import Backup, back_up
from egocue.store.store import Store

P = ParamSpec("P")
T = TypeVar("T")


def _in_turn(method: Callable[Concatenate["Assistant", P], T]) -> Callable[Concatenate["Assistant", P], T]:
    @functools.wraps(method)
    def locked(self: "Assistant", /, *arguments: P.args, **options: P.kwargs) -> T:
        with self._turn:
            return method(self, *arguments, **options)

    return locked


@dataclass(frozen=True, slots=True)
class Ingested:
    """How many entries were new and how many known, and the cues and requests among the new ones."""

    added: int
    known: int
    cues: int
    requests: int


class StoreRevision(NamedTuple):
    """Marks that change when this assistant writes, when another does, and when any erases."""

    own: int
    by_others: int
    erasure: str


class Assistant:
    """Threads may share it, and take turns. A time is a datetime or a string; without an offset it is local.

    With `overlay`, it starts from the home as it is and keeps nothing.
    With `overlay` or `strict`, a failure of the endpoint or of a memory program is an error, and nothing falls back.
    """

    def __init__(
        self,
        home: str | Path | None = None,
        *,
        settings: Settings | None = None,
        retriever: Retriever | None = None,
        filter: Filter | None = None,
        gate: Gate | None = None,
        wording: Wording | None = None,
        captioner: Captioner | None = None,
        actions: Mapping[str, Action] | None = None,
        progress: Progress = silent,
        controller: Controller | None = None,
        models: Models | None = None,
        program: Program | None = None,
        overlay: bool = False,
        strict: bool = False,
    ) -> None:
        self.home = Path(home).expanduser() if home else default_home()
        self.settings = settings or Settings.of_home(self.home)
        self.zone = self.settings.zone
        named = self.settings.stages
        self._remote = Remote(self.settings, strict=strict or overlay)
        self._models = copy.copy(models) if models else Models(self.settings.models)
        retriever = replacement("retriever", retriever, named.retriever)
        filter, gate = replacement("filter", filter, named.filter), replacement("gate", gate, named.gate)
        own = {"own_gate": gate is not None, "own_stage": retriever is not None or filter is not None}
        self._policy = learnt_policy(self.settings, self.home, self._models, **own)
        learnt = LearntGate(self._policy) if self._policy else None
        self._decider = Decider(
            retriever or GraphRetriever(hunches=learnt is not None),
            controller or Controller(),
            filter or self._remote.filter(learnt or RuleFilter()),
            gate or learnt or LogGate(),
            replacement("wording", wording, named.wording) or ClauseWording(),
        )
        self.actions = allowed_actions(self.settings) | dict(actions or {})
        """By name. They may be changed at any time: a reminder takes its pick when it fires."""
        self._remote_captioner = self._remote.captioner(lambda: self._models.captioner)
        self._captioner = replacement("captioner", captioner, named.captioner)
        self._models.cue_finder = self._remote.cue_finder
        self._progress, self._turn, self._lives = progress, threading.RLock(), WeakSet[Live]()
        choice = Choice(self.home, self.settings.memory.program, strict=strict or overlay, given=program)
        self._store = Store(self.home, overlay=overlay)
        self.memory = Memory(self._store, self._models, self.settings, progress, choice)
        self.procedures = Procedures(self._store, self.memory, self._turn, self._utc, progress)
        self.browse = Browser(self._store, self.memory, self._turn)
        self.troubles = Troubles()
        self._holds = None if overlay else Holds(self._store.held)
        self.beacon = Beacon(None if overlay else self.home)
        self._intake = Intake(self._store, self._decider, self.procedures, self.troubles, self.beacon)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        for live in list(self._lives):
            live.close()
        with self._turn:
            self._remote.close()
            self.memory.program.close()
            self._store.close()

    @_in_turn
    def step(self, event: Event, now: Time, t: float = 0.0) -> Decision:
        """Takes one event and decides. Answer a hint with a `Receipt`. `t` is only recorded, as `Hint.t`."""
        decision = self._intake.take(event, self._context(now), t)
        if self._holds:
            self._holds.note(decision)
        return decision

    def run(
        self,
        source: str | Path | None = None,
        start: Time | None = None,
        *,
        speak: Callable[[Hint], object] = lambda hint: None,
        on_decision: Callable[[Decision], object] = lambda decision: None,
        duration: float | None = None,
        realtime: bool = False,
    ) -> list[Hint]:
        """Watches a file, a camera or a stream, and returns the hints. Each is delivered once `speak` returns.

        With no source there is only the clock: for the `duration`, or else in real time and without end.
        """
        plan = Plan(source, None if start is None else self._utc(start), duration, realtime)
        watch = Watch(self, plan, Audience(speak, lambda decision, t: on_decision(decision), progress=self._progress))
        watch.run()
        return watch.hints

    def live(
        self,
        start: Time | None = None,
        *,
        on_hint: Callable[[Hint], object] | None = None,
        speak: Callable[[Hint], object] | None = None,
        on_decision: Callable[[Decision], object] | None = None,
        for_video: bool = True,
    ) -> Live:
        """Starts deciding on frames that you push. A hint is delivered once `speak` returns, or you send a receipt."""
        began = None if start is None else self._utc(start)
        live = Live(self, began, on_hint, speak, on_decision, for_video=for_video)
        self._lives.add(live)
        return live

    @_in_turn
    def tell(self, text: str, at: Time | None = None) -> Understanding:
        """The wearer says something: a note, a request, a change of plan, that something has ended, or a question."""
        warn_if_foreign([("What you said", clean_text(text, "What you said"))])
        context = self._context(at)
        if answered := self._intake.answer_if_asked(text, context):
            return Understanding("", QUESTION, answered.text)
        return self._intake.hear(text, context)[0]

    @_in_turn
    def ask(self, question: str, at: Time | None = None) -> Answer:
        """Answers from what was known then, or says "I don't know". Nothing is stored."""
        question = clean_text(question, "The question", limits.QUERY_CHARS)
        warn_if_foreign([("The question", question)])
        return answer(question, self._store, self._context(at))

    @_in_turn
    def report(self, text: str, at: Time | None = None) -> list[Intent]:
        """Takes news from another program, and returns the intents that it made due. The next step delivers them."""
        context = self._context(at)
        before = self.memory.book.standing(context.now)
        self._decider.controller.notice(Report(clean_text(text, "The report")), context)
        after = self.memory.book.standing(context.now)
        return [as_intent(state, self.zone) for key, state in after.items() if state.owed and state != before.get(key)]

    @_in_turn
    def ingest(self, *files: str | Path, date_order: DateOrder | None = None, for_video: bool = True) -> Ingested:
        """Stores all that the files hold, or nothing. Without `for_video`, the image model is left until needed."""
        history = read_history([Path(file) for file in files], self._store, self.zone, date_order)
        entries = list(history.entries.values())
        written = self.memory.writer.add(
            entries,
            history.scenes,
            history.hints,
            history.intents,
            with_looks=for_video,
            versions=history.versions,
            lines=history.lines,
            held=history.held,
            corrections=history.corrections,
            reworded=history.reworded,
        )
        cues = sum(note.kind in ("lesson", "rule") for note in written.notes if is_cue(note))
        return Ingested(len(entries), history.known, cues, len(written.changes.requests))

    @_in_turn
    def recall(self, query: str, k: int = 5, as_of: Time | None = None) -> list[Recollection]:
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}")
        query, today = clean_text(query, "The query", limits.QUERY_CHARS), self._utc(as_of).astimezone(self.zone).date()
        return self.memory.search(query, k, self._until(as_of), today=today)

    @_in_turn
    def intents(self, as_of: Time | None = None) -> list[Intent]:
        return [as_intent(state, self.zone) for state in self.memory.book.as_of(self._until(as_of)).values()]

    @_in_turn
    def edit_intent(
        self, intent_id: str, *, when: str | None = None, goal: str | None = None, at: Time | None = None
    ) -> Intent:
        """Sets its condition, in everyday words, or its goal. A new condition revives one that was delivered."""
        if when is None and goal is None:
            raise InputError("Give a new time or event, a new goal, or both.")
        when, goal = (
            None if words is None else clean_text(words, "The edit", limits.QUERY_CHARS) for words in (when, goal)
        )
        state = self.memory.book.named(intent_id)
        if state.outcome and not (when and state.may_reopen):
            raise InputError(f"The intent {intent_id} is no longer pending ({state.outcome}); nothing was changed.")
        self.memory.clerk.edit(state, self._utc(at), when=when or "", goal=goal or "")
        return as_intent(self.memory.book.named(intent_id), self.zone)

    @_in_turn
    def cancel_intent(self, intent_id: str, at: Time | None = None) -> Intent:
        """One that is no longer pending stays as it is."""
        self.memory.clerk.cancel(self.memory.book.named(intent_id), self._utc(at))
        return as_intent(self.memory.book.named(intent_id), self.zone)

    @_in_turn
    def facts(self, as_of: Time | None = None) -> list[Fact]:
        return self.memory.facts(self._until(as_of))

    @_in_turn
    def log(self) -> list[Hint]:
        return self._store.hints.all()

    @_in_turn
    def feedback(self, hint_id: str, reaction: Reaction, at: Time | None = None) -> str:
        """The wearer's reaction to a hint, which replaces any earlier one. Returns what will come of it."""
        with self._store.transaction():
            return react(hint_id, reaction, self._context(at))

    def export(self) -> Iterator[Record]:
        records = export_records(self._store, self.memory, self.zone)
        while True:
            with self._turn:
                record = next(records, None)
            if record is None:
                return
            yield record

    def backup(self, folder: str | Path) -> Backup:
        """Copies the home to a new or empty folder. It has a connection of its own, so steps go on meanwhile."""
        return back_up(self.home, Path(folder), self._progress)

    @_in_turn
    def forget(self, *entry_ids: str) -> None:
        """Erases entries and all that was derived from them."""
        self.memory.writer.erase(entry_ids)

    def forget_between(self, start: Time, end: Time) -> int:
        """Erases all that was said, seen or decided then, and returns the number of entries."""
        return self.forget_selected(Selection.of([], None, None, start, end, self.zone))

    def find(self, words: str | None = None, *, since: Time | None = None, until: Time | None = None) -> list[Entry]:
        """Every entry that has all the words and falls between the times, oldest first. Nothing is ranked."""
        return self.selected(Selection(words=words, span=span_of(None, since, until, self.zone)))

    @_in_turn
    def selected(self, selection: Selection) -> list[Entry]:
        return selection.entries(self._store)

    @_in_turn
    def forget_selected(self, selection: Selection) -> int:
        if selection.words is None:
            return self.memory.writer.erase(selection.ids, selection.span)
        return self.memory.writer.erase([entry.id for entry in selection.entries(self._store)])

    @_in_turn
    def correct(self, entry_id: str, text: str) -> Understanding:
        """Gives an entry new words, and erases the old ones as `forget` would. Its id and time stay."""
        self.memory.writer.reword(reworded(entry_id, text, self._store, self.memory))
        return self._corrected(entry_id)

    @_in_turn
    def correct_cue(self, entry_id: str, triggers: Sequence[str], *, note: str | None = None) -> Understanding:
        """Sets the things that bring an entry up. With none it gives no more hints, and can still be found."""
        set_triggers(entry_id, note, triggers, self._store, self.memory)
        return self._corrected(entry_id)

    @_in_turn
    def held_back(self) -> list[Held]:
        return self._store.held.latest()[::-1]

    @property
    @_in_turn
    def controls(self) -> Controls:
        return self._store.controls

    @_in_turn
    def control(self, /, **changes: object) -> Controls:
        """Changes those of the `Controls` that it is given, for every program on this home."""
        with self._store.transaction():
            self._store.set_controls(controls := self._store.controls.changed(changes))
        return controls

    @property
    @_in_turn
    def revision(self) -> StoreRevision:
        return StoreRevision(*self._store.revision(), self._store.meta("erasure") or "")

    def speak_only_while(self, is_heard: Callable[[], bool]) -> None:
        self._decider.is_heard = is_heard

    def watcher(self, *, apart: bool = False) -> SceneWatcher:
        """For a driver to turn one source's frames into events. With `apart`, captions have a thread of their own."""
        settings, models = self.settings.perception, self._models
        with self._turn:
            question = self.memory.program.run(lambda program: program.prompts.get("caption", USUAL_PROMPT))

        def caption(image: Image) -> str:
            if self._captioner:
                return self._captioner.caption(image)
            return (self._remote_captioner or models.captioner).caption(image, question)

        if settings.captions and apart and not (self._captioner or self._remote_captioner):
            models.fetch_captioner()
        return SceneWatcher(models.image_encoder, caption if settings.captions else None, settings, apart=apart)

    @property
    def frame_batch(self) -> int:
        models = self.settings.models
        return (
            models.batch if models.profile == "workstation" else min(models.batch, models.threads or available_cores())
        )

    @property
    def last_written(self) -> datetime:
        """By the clock of the machine that wrote."""
        return datetime.fromtimestamp(self._store.path.stat().st_mtime, UTC)

    @_in_turn
    def prepare(self, start: Time, *, for_video: bool) -> None:
        """Builds now what the first step would otherwise have to."""
        self.open_policy()
        self.memory.prepare(for_video=for_video)
        self._decider.controller.prepare(self._context(start), for_video=for_video)
        self._decider.follower.prepare(self._context(start), for_video=for_video)

    def open_policy(self) -> None:
        """Refuses a bad policy file now, and not at the first hint."""
        _ = self._policy and self._policy.opened

    def prepare_to_hear(self) -> None:
        _ = self._models.reader, self._models.intent_reader

    @_in_turn
    def redate(self, entry_ids: Sequence[str], hint_ids: Sequence[str], by: timedelta) -> None:
        """Moves scenes and hints that a wrong clock has dated."""
        self.memory.writer.redate(entry_ids, hint_ids, by)

    def _context(self, now: Time | None) -> Context:
        controls, log = self._store.controls, self._store.hints
        settings = tuned(self.settings, controls.talkativeness)
        return Context(self._utc(now), self.zone, settings, self.memory, log, None, self.actions, controls)

    def _corrected(self, entry_id: str) -> Understanding:
        entry = self.browse.entry(entry_id)
        if self.beacon.is_lit_by_another:
            self.memory.writer.add_looks(self.memory.graph.notes_of(entry_id))
        return understanding(entry, [], self._context(max(entry.time, self._utc(None))))

    def _utc(self, time: Time | None) -> datetime:
        if isinstance(time, str):
            return parse_time(time, self.zone, "The time")
        return to_utc(time, self.zone) if time else datetime.now(UTC)

    def _until(self, as_of: Time | None) -> datetime | None:
        return None if as_of is None else self._utc(as_of)
