"""Plays one case through `Assistant.step`, on an overlay of its history so that nothing carries over."""

import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from egocue.core.decisions import Hint
from egocue.core.events import Observation, Scene
from egocue.core.policy_files import RULES
from egocue.core.progress import silent
from egocue.core.settings import Settings
from egocue.core.text_files import read_text
from egocue.datasets.cases import Case, Label
from egocue.lab.results import Beat, Prediction, Result
from egocue.lab.systems.adapter import Adapter
from egocue.lab.systems.catalogue import Workbench, system_named
from egocue.lab.systems.parts import Asker, Stages
from egocue.memory_graph.program.choice import SHIPPED, Program
from egocue.models.chat import Chat
from egocue.models.endpoint import EndpointChat
from egocue.models.suite import Models
from egocue.perception.narrations import is_narration
from egocue.policies.learnt.policy import policy_path
from egocue.runtime import drivers
from egocue.runtime.assistant import Assistant
from egocue.runtime.sources import source_moments

Mode = Literal["stepwise", "streaming"]


@dataclass(frozen=True, slots=True)
class Setup:
    system: str = "default"
    mode: Mode = "stepwise"
    settings: Settings = Settings()  # noqa: RUF009 (it is frozen)

    @property
    def policy(self) -> Path | None:
        return policy_path(self.settings.policy.use)

    @property
    def program(self) -> str | None:
        """The source of a memory program that is not the shipped one."""
        named = self.settings.memory.program
        return read_text(Path(named).expanduser()) if named and named != SHIPPED else None

    @property
    def has_learnt_gate(self) -> bool:
        return self.policy is not None and self.system != "properagent"


@dataclass(frozen=True, slots=True)
class Job:
    """`home` holds the ingested history. The label comes along for an oracle only."""

    case: Case
    start: datetime
    source: Path
    home: Path
    label: Label | None = None


class Player:
    """Several threads may play cases at once."""

    def __init__(self, setup: Setup, models: Models | None = None, program: Program | None = None) -> None:
        self._setup, self._system, self._program = setup, system_named(setup.system), program
        self._models = models or Models(setup.settings.models)
        self.settings, self._loading = setup.settings, threading.Lock()

    def play(self, job: Job, own: Stages | None = None, speak: Callable[[Hint], object] = lambda hint: None) -> Result:
        """`own` stages stand in for those of the system."""
        settings, filmed = self.settings, not is_narration(job.source)
        with tempfile.TemporaryDirectory() as scratch:
            with self._loading:
                asker = self._asker(filmed) if self._system.prompts else None
                bench = Workbench(settings, self._models, job.home, Path(scratch), job.start, asker, job.label)
                stages = own or self._system.build(bench)
                settings = stages.settings or settings
                if own or not self._setup.has_learnt_gate:
                    settings = settings.with_policy(RULES)
                if filmed and settings.perception.captions and not (stages.captioner or settings.stages.captioner):
                    _ = self._models.captioner  # Loading is no thinking time.
            with Assistant(
                stages.home or job.home,
                settings=settings,
                retriever=stages.retriever,
                filter=stages.filter,
                gate=stages.gate,
                wording=stages.wording,
                captioner=stages.captioner,
                controller=stages.controller,
                models=self._models,
                program=self._program,
                overlay=True,
            ) as assistant:
                assistant.actions.clear()  # A test case must switch on nobody's lights.
                with self._loading:
                    assistant.prepare(job.start, for_video=filmed)
                # Frames go one by one, so that each one's time to decide takes in its embedding.
                with closing(source_moments(job.source, job.start, assistant.watcher, silent)) as moments:
                    timed, streaming = drivers.with_ticks(moments, job.case.duration), self._setup.mode == "streaming"
                    turns = drivers.drive(assistant.step, timed, job.start, speak, streaming=streaming)
                    return _result(job.case, turns, asker)

    def _asker(self, filmed: bool) -> Asker:
        if self.settings.endpoint.url:
            return Asker(self._endpoint, self._endpoint)
        text = self._models.language_model
        return Asker(text, self._models.vision_model if filmed else text, self._trained_filter)

    @cached_property
    def _trained_filter(self) -> Chat | None:
        policy = self._setup.policy
        return Adapter.load(policy).chat(self._models) if policy and not self._setup.has_learnt_gate else None

    @cached_property
    def _endpoint(self) -> Chat:
        return EndpointChat(self.settings.endpoint)


def _result(case: Case, turns: Iterable[drivers.Turn], asker: Asker | None) -> Result:
    predictions, timeline, latencies, dropped, last = [], [], [], 0, 0.0
    for turn in turns:
        event, decision, last = turn.event, turn.decision, max(last, turn.t)
        if event is None or decision is None:
            dropped += 1
            continue
        if isinstance(event, Observation | Scene):
            latencies.append(round(turn.thinking, 4))
        candidates = [*filter(None, [decision.chosen]), *(verdict.candidate for verdict in decision.held)]
        scene = getattr(event, "text", "") or ", ".join(dict.fromkeys(candidate.seen for candidate in candidates))
        if scene:
            retrieved = tuple(dict.fromkeys(entry.id for candidate in candidates for entry in candidate.evidence))
            reason = decision.reason if candidates else ""
            timeline.append(Beat(t=turn.t, scene=scene, reason=reason, retrieved=retrieved))
        if hint := decision.hint:
            score = decision.chosen.score if decision.chosen else 1.0
            predictions.append(Prediction(case=case.id, t=turn.t, text=hint.text, evidence=hint.evidence, score=score))
    return Result(
        case=case.id,
        history=case.history,
        seconds=last if case.duration is None else case.duration,
        predictions=tuple(predictions),
        timeline=tuple(timeline),
        latencies=tuple(latencies),
        dropped=dropped,
        tokens=dict(asker.spent) if asker else {},
    )
