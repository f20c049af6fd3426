"""The endpoint profile: the stages that one assistant shares with a server."""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

from egocue.core.settings import Settings
from egocue.models.captioner import QUESTION, PromptedCaptioner
from egocue.models.endpoint import EndpointChat, RefusedError
from egocue.models.remote import cue_finder
from egocue.models.remote.captioner import RemoteCaptioner
from egocue.models.remote.line import TRIAL_QUESTION, WATCHING_SECONDS, ForgivingLine, Line, StrictLine
from egocue.policies import verifier
from egocue.policies.protocols import Filter


class Remote:
    """Under any other profile it changes nothing. With `strict`, a server's failure is an error, never a fallback."""

    def __init__(self, settings: Settings, *, strict: bool) -> None:
        self._settings, self._line = settings, _line(settings, strict)
        self.cue_finder: cue_finder.CueFinder | None = None
        if self._line and settings.asks_endpoint_for("cues"):
            self.cue_finder = cue_finder.CueFinder(self._line, settings.endpoint.prompt_chars)

    def captioner(self, local: Callable[[], PromptedCaptioner]) -> RemoteCaptioner | None:
        wanted = self._settings.asks_endpoint_for("captions")
        return RemoteCaptioner(self._line, local) if self._line and wanted else None

    def filter(self, local: Filter) -> Filter:
        wanted = self._settings.asks_endpoint_for("verification")
        return verifier.Verifier(local, self._line) if self._line and wanted else local

    def close(self) -> None:
        if self._line:
            self._line.close()


def remote_prompts(settings: Settings) -> dict[str, str]:
    """Those that the profile adds to a run."""
    prompts = {"cues": cue_finder.PROMPT} if settings.asks_endpoint_for("cues") else {}
    if settings.asks_endpoint_for("verification"):
        prompts |= {"verify frame": verifier.ABOUT_FRAME, "verify words": verifier.ABOUT_WORDS}
        prompts["verify step"] = verifier.ABOUT_STEP
    return prompts


def check_server(settings: Settings) -> str:
    """For `doctor`: a line on how the server answers, or a `ModelError`. Nothing of the wearer's is sent."""
    endpoint = settings.endpoint
    with closing(EndpointChat(endpoint)) as chat:
        began = time.monotonic()
        chat.reply(TRIAL_QUESTION.prompt, TRIAL_QUESTION.max_tokens, deadline=began + endpoint.timeout_seconds)
        seconds = time.monotonic() - began
        findings = [f"{endpoint.model or 'the model'} at {endpoint.address} answers in {seconds:.1f} s"]
        if settings.asks_endpoint_for("verification") and seconds > endpoint.verify_seconds:
            findings.append("that is too slow for verify_seconds")
        if settings.asks_endpoint_for("captions") or settings.asks_endpoint_for("verification"):
            findings.append(_with_frames(chat, settings))
    return "; ".join(findings)


def _line(settings: Settings, strict: bool) -> Line | None:
    if not any(map(settings.asks_endpoint_for, settings.endpoint.uses)):
        return None
    return StrictLine(settings.endpoint) if strict else ForgivingLine(settings.endpoint)


def _with_frames(chat: EndpointChat, settings: Settings) -> str:
    timeout, tokens = settings.endpoint.timeout_seconds, TRIAL_QUESTION.max_tokens
    without = chat.reply(QUESTION, tokens, deadline=time.monotonic() + timeout)
    began = time.monotonic()
    try:
        shown = chat.reply(QUESTION, tokens, [np.full((224, 224, 3), 128, np.uint8)], deadline=began + timeout)
    except RefusedError:
        return "it takes no images, so frames are left to the local models"
    seconds = time.monotonic() - began
    if 0 < shown.prompt_tokens == without.prompt_tokens:
        return 'it counts no tokens for an image; if its model cannot see, set uses = ["cues"] under [endpoint]'
    too_slow = ", which is too slow for watching" if seconds > WATCHING_SECONDS else ""
    return f"it takes an image in {seconds:.1f} s{too_slow}"
