"""One run: a source, the voice and the rendering, joined to the driver that suits the source."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from egocue.core.decisions import Decision, Hint
from egocue.core.errors import EgocueError, InputError, PausedError
from egocue.core.events import Event, Tick
from egocue.core.memories import Image
from egocue.core.progress import Progress, silent
from egocue.perception.narrations import is_narration
from egocue.perception.pictures import Picture, turned
from egocue.perception.scenes import SceneWatcher
from egocue.perception.streams import is_live
from egocue.runtime import drivers
from egocue.runtime.live.pace import Status
from egocue.runtime.live.senses import Senses
from egocue.runtime.live.timeline import Timeline
from egocue.runtime.sources import source_moments, with_speech

if TYPE_CHECKING:
    from egocue.runtime.assistant import Assistant
    from egocue.runtime.rendering import Renderer
    from egocue.runtime.voice import Voice

log = logging.getLogger(__name__)

STATUS_SECONDS = 0.25
RENDER_SECONDS = 1 / 15


@dataclass(frozen=True, slots=True)
class Plan:
    source: str | Path | None = None
    start: datetime | None = None
    duration: float | None = None
    realtime: bool = False
    render: Path | None = None
    listen: bool = False
    """To the source's audio track."""
    microphone: bool = False
    aloud: bool = False

    @property
    def is_live(self) -> bool:
        return self.microphone if self.source is None else is_live(self.source)

    def check(self) -> None:
        is_filmed = self.source is not None and (self.is_live or not is_narration(Path(self.source)))
        if self.duration is not None and not 0 <= self.duration < math.inf:
            raise InputError(f"The duration must be 0 seconds or more, not {self.duration}")
        if (self.render or self.listen) and not is_filmed:
            raise InputError(f"{'--render' if self.render else '--listen'} needs a video, a camera or a stream.")
        if self.microphone and (self.listen or not self.is_live):
            raise InputError("--microphone goes with a live source, or with none, and not with --listen.")
        path = Path(str(self.source))
        if self.render and self.render.exists() and not self.is_live and path.exists() and self.render.samefile(path):
            raise InputError(f"{self.render}: this is the video being watched; render to another file.")


@dataclass(frozen=True, slots=True)
class Audience:
    """With a live source, these are called on other threads."""

    speak: Callable[[Hint], object]
    on_decision: Callable[[Decision, float], object]
    on_status: Callable[[Status, str], object] = lambda status, source_state: None
    progress: Progress = silent


class Watch:
    def __init__(self, assistant: "Assistant", plan: Plan, audience: Audience) -> None:
        plan.check()
        assistant.open_policy()
        if plan.source is not None and not plan.is_live and assistant.controls.paused:
            raise PausedError("Capture is paused, so nothing would be watched; `egocue resume` ends the pause.")
        self._assistant, self._plan, self._audience = assistant, plan, audience
        self._voice: Voice | None = None
        self._renderer: Renderer | None = None
        self._fault: Exception | None = None
        self._has_skipped = False
        self._confirming = ThreadPoolExecutor(1, "egocue-confirming")
        self.hints: list[Hint] = []
        """Those delivered so far."""

    def run(self) -> None:
        plan = self._plan
        with self._confirming, ExitStack() as stack:
            if plan.render:
                from egocue.runtime.rendering import Renderer

                self._renderer = stack.enter_context(Renderer(plan.render))
            listens = plan.is_live and (plan.listen or plan.microphone)
            if plan.aloud or listens:
                from egocue.runtime.voice import Voice

                voice = Voice(self._assistant.settings, listens=listens, speaks=plan.aloud)
                self._voice = stack.enter_context(closing(voice))
            if plan.is_live:
                self._watch_live(stack)
            else:
                self._play(stack)

    def _speak(self, hint: Hint) -> None:
        self._audience.speak(hint)
        if self._voice and self._plan.aloud:
            self._voice.say(hint.text, expects_answer=hint.is_question)
        self.hints.append(replace(hint, status="delivered"))

    def _decided(self, decision: Decision, t: float) -> None:
        if (hint := decision.hint) and not hint.is_spoken and hint.status == "delivered":
            self.hints.append(hint)
        self._audience.on_decision(decision, t)
        # Whisper may have misheard, and the wearer may have no screen to see that on.
        if self._plan.aloud and decision.understood and not decision.hint:
            confirmation = self._confirming.submit(self._confirm, decision.understood.summary)
            if not self._plan.is_live:
                confirmation.result()

    def _confirm(self, summary: str) -> None:
        assert self._voice
        with suppress(EgocueError):  # The next hint will tell of a lost loudspeaker.
            self._voice.say(summary)

    def _play(self, stack: ExitStack) -> None:
        assistant, plan = self._assistant, self._plan
        waits = plan.source is None and (plan.realtime or plan.duration is None)
        timeline = Timeline(plan.start, assistant.last_written if waits else None)
        start = timeline.time_of(0)
        if waits:
            moments = drivers.wall_clock(timeline, plan.duration, lambda: assistant.revision.by_others)
        else:
            moments = self._moments(start, stack)

        def step(event: Event, now: datetime, t: float) -> Decision:
            return assistant.step(event, timeline.time_of(t), t)

        for turn in drivers.drive(step, map(self._unless_paused, moments), start, self._speak, assistant.actions):
            if turn.decision:
                if self._renderer:
                    self._renderer.show(turn.decision, turn.t)
                self._decided(turn.decision, turn.t)

    def _unless_paused(self, moment: drivers.Moment) -> drivers.Moment:
        """In a pause nothing is even perceived, since a caption may be asked of a server."""
        if self._plan.source is None or not self._assistant.controls.paused:
            return moment
        if not self._has_skipped:
            log.warning("Capture has been paused, so the source is skipped until it is resumed.")
            self._has_skipped = True
        return drivers.moment_of(moment.t, Tick())

    def _draw(self, image: Image, t: float) -> None:
        if self._renderer and not self._assistant.controls.paused:
            self._renderer.add(image, t)

    def _moments(self, start: datetime, stack: ExitStack) -> Iterator[drivers.Moment]:
        assistant, plan = self._assistant, self._plan
        if plan.source is None:
            return drivers.with_ticks(iter(()), plan.duration)
        path, watchers = Path(plan.source), list[SceneWatcher]()

        def watcher() -> SceneWatcher:
            if plan.realtime:
                assistant.prepare(start, for_video=True)
            watchers.append(assistant.watcher(apart=plan.realtime))
            return watchers[0]

        batch = 0 if plan.realtime or plan.render else assistant.frame_batch
        on_frame = self._draw if self._renderer else None
        shown = source_moments(path, start, watcher, self._audience.progress, batch=batch, on_frame=on_frame)
        moments: Iterator[drivers.Moment] = stack.enter_context(closing(shown))
        if plan.listen:
            from egocue.runtime.voice import words_in

            moments = with_speech(moments, words_in(path, assistant.settings))
        moments = drivers.with_ticks(moments, plan.duration)
        if not plan.realtime:
            return moments
        stack.callback(lambda: [each.captions.close() for each in watchers])
        return drivers.ending_with(
            drivers.at_source_pace(moments), lambda: [scene for each in watchers for scene in each.captions.close()]
        )

    def _watch_live(self, stack: ExitStack) -> None:
        assistant, plan, voice = self._assistant, self._plan, self._voice
        pictures, decisions = deque[Picture](maxlen=1), deque[Decision](maxlen=256)

        def on_frame(picture: Picture) -> None:
            live.offer(picture)
            pictures.append(picture)

        def on_decision(decision: Decision) -> None:
            decisions.append(decision)
            self._decided(decision, live.timeline.t())

        source = None if plan.source is None else str(plan.source)
        senses = Senses(source, on_frame, voice, plan.listen, assistant.settings.perception.stall_seconds)
        live = assistant.live(plan.start, speak=self._speak_live, on_decision=on_decision, for_video=bool(source))
        stack.enter_context(live)
        if voice:
            stack.callback(voice.close)  # First, so that nothing waits for a sentence to end.
            if plan.listen or plan.microphone:
                voice.start(live.hear, microphone=plan.microphone, paused=live.is_paused)
        stack.callback(senses.close)
        while not senses.has_ended:
            live.check()
            if self._fault or (plan.duration is not None and live.timeline.t() >= plan.duration):
                break
            senses.follow(live.is_paused)
            time.sleep(RENDER_SECONDS if self._renderer else STATUS_SECONDS)
            self._render(pictures, decisions, live.timeline.t())
            self._audience.on_status(live.status, senses.state)
        if fault := self._fault or senses.fault:
            raise fault
        if senses.has_ended:
            live.wait()

    def _speak_live(self, hint: Hint) -> None:
        try:
            self._speak(hint)
        except EgocueError:  # A loudspeaker may come back.
            raise
        except Exception as error:
            self._fault = error
            raise

    def _render(self, pictures: deque[Picture], decisions: deque[Decision], t: float) -> None:
        if self._renderer:
            if pictures:
                self._renderer.add(turned(pictures.pop()(), self._assistant.settings.perception.rotate), t)
            while decisions:
                self._renderer.show(decisions.popleft(), t)
