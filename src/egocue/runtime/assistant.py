"""The assistant: one wearer's memory, and the step that decides whether to speak."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from egocue.core import limits
from egocue.core.decisions import Candidate, Decision, Hint, Understanding, Verdict
from egocue.core.errors import InputError
from egocue.core.events import Event, Observation, Receipt, Scene, Tick, Utterance
from egocue.core.memories import Entry, Fact, Intent, Recollection, short_id
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings, default_home
from egocue.core.text_files import Record, clean_text
from egocue.core.times import DateOrder, parse_time, to_utc
from egocue.memory_graph.cues import is_cue
from egocue.memory_graph.memory import Memory
from egocue.models.captioner import Captioner
from egocue.models.language import warn_if_foreign
from egocue.models.suite import Models
from egocue.perception.scenes import SceneWatcher
from egocue.policies.filter import RuleFilter
from egocue.policies.gate import LogGate
from egocue.policies.protocols import Context, Filter, Gate, Retriever, Wording
from egocue.policies.retriever import GraphRetriever
from egocue.policies.understanding import understanding
from egocue.policies.wording import ClauseWording
from egocue.runtime import drivers
from egocue.runtime.exporting import export_records
from egocue.runtime.importing import read_history
from egocue.runtime.stages import replacement
from egocue.store.store import Store

Time = datetime | str

NO_CUE = "no cue matches what is in view"


@dataclass(frozen=True, slots=True)
class Ingested:
    """How many entries were new and how many known, and the cues and requests among the new ones."""

    added: int
    known: int
    cues: int
    requests: int


class Assistant:
    """Use it from one thread at a time. A time is a datetime or a string; without an offset it is local.

    With `overlay`, it starts from the home as it is and keeps nothing. `models` lets assistants share theirs.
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
        progress: Progress = silent,
        models: Models | None = None,
        overlay: bool = False,
    ) -> None:
        self.home = Path(home).expanduser() if home else default_home()
        self.settings = settings or Settings.of_home(self.home)
        self.zone = self.settings.zone
        named = self.settings.stages
        self._retriever = replacement("retriever", retriever, named.retriever) or GraphRetriever()
        self._filter = replacement("filter", filter, named.filter) or RuleFilter()
        self._gate = replacement("gate", gate, named.gate) or LogGate()
        self._wording = replacement("wording", wording, named.wording) or ClauseWording()
        self._captioner = replacement("captioner", captioner, named.captioner)
        self._models = models or Models(self.settings.models)
        self._progress = progress
        self._store = Store(self.home, overlay=overlay)
        self.memory = Memory(self._store, self._models, self.zone, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def step(self, event: Event, now: Time, t: float = 0.0) -> Decision:
        """Takes one event and decides. Answer a hint with a `Receipt`. `t` is only recorded, as `Hint.t`."""
        context = Context(self._utc(now), self.zone, self.settings, self.memory, self._store.hints)
        match event:
            case Observation():
                decision = self._decide(event, context, t)
                if event.text:
                    self._remember(event.text, context.now)
                return decision
            case Scene():
                decision = Decision(context.now, "a scene was remembered")
                if event.caption:
                    decision = self._decide(Observation(event.caption, event.views, event.image), context, t)
                self._remember(event.text, self._utc(event.seen_at), event)
                return decision
            case Utterance():
                return Decision(context.now, "the wearer spoke", understood=self._hear(event.text, context))
            case Receipt():
                if not self._store.hints.set_status(event.hint_id, "delivered" if event.delivered else "failed"):
                    raise InputError(f"There is no hint {event.hint_id!r}.")
                return Decision(context.now, "a receipt was logged")
            case Tick():
                return Decision(context.now, "nothing new is in view")
        raise TypeError(f"step takes an Observation, Scene, Utterance, Tick or Receipt, not {event!r}")

    def run(
        self,
        source: str | Path,
        start: Time | None = None,
        *,
        speak: Callable[[Hint], object] = lambda hint: None,
        on_decision: Callable[[Decision], object] = lambda decision: None,
        duration: float | None = None,
        realtime: bool = False,
    ) -> list[Hint]:
        """Watches a video or narration file, and returns the hints. Each is delivered once `speak` returns."""
        began = self._utc(start)
        moments = drivers.with_ticks(drivers.source_moments(source, began, self.watcher, self._progress), duration)
        hints = []
        for turn in drivers.drive(self.step, drivers.at_source_pace(moments) if realtime else moments, began, speak):
            if decision := turn.decision:
                on_decision(decision)
                hints += [replace(decision.hint, status="delivered")] if decision.hint else []
        return hints

    def tell(self, text: str, at: Time | None = None) -> Understanding:
        """The wearer says something: a note, a request, or that something has ended."""
        warn_if_foreign([("What you said", clean_text(text, "What you said"))])
        understood = self.step(Utterance(text), self._utc(at)).understood
        assert understood is not None
        return understood

    def ingest(self, *files: str | Path, date_order: DateOrder | None = None, for_video: bool = True) -> Ingested:
        """Stores all that the files hold, or nothing. Without `for_video`, the image model is left until needed."""
        history = read_history([Path(file) for file in files], self._store, self.zone, date_order)
        entries = list(history.entries.values())
        notes = self.memory.writer.add(entries, history.scenes, history.hints, with_looks=for_video)
        kinds = Counter(note.kind for note in notes if is_cue(note))
        return Ingested(len(entries), history.known, kinds["lesson"] + kinds["rule"], kinds["request"])

    def recall(self, query: str, k: int = 5, as_of: Time | None = None) -> list[Recollection]:
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}")
        query, today = clean_text(query, "The query", limits.QUERY_CHARS), self._utc(as_of).astimezone(self.zone).date()
        return self.memory.search(query, k, self._until(as_of), today=today)

    def intents(self, as_of: Time | None = None) -> list[Intent]:
        return self.memory.intents(self._until(as_of))

    def facts(self, as_of: Time | None = None) -> list[Fact]:
        return self.memory.facts(self._until(as_of))

    def log(self) -> list[Hint]:
        return self._store.hints.all()

    def export(self) -> Iterator[Record]:
        return export_records(self._store, self.memory, self.zone)

    def forget(self, *entry_ids: str) -> None:
        """Erases entries and all that was derived from them."""
        self.memory.writer.erase(list(dict.fromkeys(entry_ids)))

    def watcher(self) -> SceneWatcher:
        """For a driver to turn one source's frames into events."""
        settings = self.settings.perception
        caption = (
            (lambda image: (self._captioner or self._models.captioner).caption(image)) if settings.captions else None
        )
        return SceneWatcher(self._models.image_encoder, caption, settings)

    def _decide(self, observation: Observation, context: Context, t: float) -> Decision:
        context = replace(context, observation=observation)
        judged = self._propose(observation, context)
        passed = [verdict.candidate for verdict in judged if verdict.passed]
        gated = self._gate.choose(passed, context) if passed else []
        held = tuple(verdict for verdict in (*gated, *judged) if not verdict.passed)
        if chosen := next((verdict for verdict in gated if verdict.passed), None):
            hint = self._commit(chosen.candidate, _trace(observation, chosen, judged), context, t)
            return Decision(context.now, chosen.reason, hint, held, chosen=chosen.candidate)
        return Decision(context.now, held[0].reason if held else NO_CUE, None, held)

    def _propose(self, observation: Observation, context: Context) -> list[Verdict]:
        candidates = sorted(self._retriever.retrieve(observation, context), key=lambda candidate: -candidate.score)
        return [self._filter.judge(candidate, context) for candidate in candidates]

    def _commit(self, candidate: Candidate, trace: tuple[str, ...], context: Context, t: float) -> Hint:
        words = clean_text(self._wording.word(candidate, context), "The wording")
        text = textwrap.shorten(words, limits.HINT_CHARS, placeholder="\u2026")
        evidence = tuple(entry.id for entry in candidate.evidence[: limits.HINT_EVIDENCE])
        memory = candidate.note.id
        hint_id = short_id("h", memory, context.now.timestamp(), len(context.log.about(memory)))
        hint = Hint(hint_id, context.now, candidate.kind, text, evidence, memory, trace, t)
        self._store.hints.add([hint])
        return hint

    def _remember(self, text: str, time: datetime, scene: Scene | None = None) -> None:
        """Comes after the decision, so that a scene never retrieves itself."""
        entry = Entry.create(time, clean_text(text, "What was seen"), "seen")
        scenes = {}
        if scene:
            encoder = self._models.image_encoder
            scenes[entry.id] = encoder.fingerprint, encoder.worth_keeping(scene.views)
        self.memory.writer.add([entry], scenes)

    def _hear(self, text: str, context: Context) -> Understanding:
        entry = Entry.create(context.now, clean_text(text, "What you said"), "told")
        self.memory.writer.add([entry])
        return understanding(entry, context)

    def _utc(self, time: Time | None) -> datetime:
        if isinstance(time, str):
            return parse_time(time, self.zone, "The time")
        return to_utc(time, self.zone) if time else datetime.now(UTC)

    def _until(self, as_of: Time | None) -> datetime | None:
        return None if as_of is None else self._utc(as_of)


def _trace(observation: Observation, chosen: Verdict, judged: Sequence[Verdict]) -> tuple[str, ...]:
    candidate = chosen.candidate
    scene = f'"{observation.text}"' if observation.text else f"{candidate.seen}, seen in the frames"
    return (
        f"Scene: {scene} (match {candidate.score:.2f})",
        *(f"Graph: {hop}" for hop in candidate.path),
        *(f"Filter: {verdict.reason}" for verdict in judged if verdict.candidate.note.id == candidate.note.id),
        f"Gate: {chosen.reason}",
    )
