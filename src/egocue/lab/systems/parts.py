"""What a system is made of, and the trivial stages that several share."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from egocue.core.decisions import Candidate, Ruling, Understanding, Verdict
from egocue.core.events import Event, Observation
from egocue.core.memories import Entry, Image, Note
from egocue.core.settings import Settings
from egocue.models.captioner import MAX_TOKENS, QUESTION, Captioner
from egocue.models.chat import Chat, Reply
from egocue.policies.intents.controller import Controller, Findings
from egocue.policies.protocols import Context, Filter, Gate, Retriever, Wording


@dataclass(frozen=True, slots=True)
class Stages:
    """None keeps the default stage, and the case's own history."""

    retriever: Retriever | None = None
    filter: Filter | None = None
    gate: Gate | None = None
    wording: Wording | None = None
    captioner: Captioner | None = None
    settings: Settings | None = None
    home: Path | None = None
    controller: Controller | None = None


@dataclass(frozen=True, slots=True)
class Asker:
    """One case's line to the language models, which counts what the case spends."""

    text: Chat
    vision: Chat
    trained: Chat | None = None
    """The text model with a policy's adapter, for the filter alone."""
    spent: Counter[str] = field(default_factory=Counter)

    def ask(self, prompt: str, max_tokens: int, images: Sequence[Image] = ()) -> str:
        return self._counted((self.vision if images else self.text).reply(prompt, max_tokens, images))

    def ask_filter(self, prompt: str, max_tokens: int) -> str:
        return self._counted((self.trained or self.text).reply(prompt, max_tokens))

    def _counted(self, reply: Reply) -> str:
        self.spent.update(calls=1, prompt=reply.prompt_tokens, completion=reply.completion_tokens)
        return reply.text

    def caption(self, image: Image) -> str:
        return self.ask(QUESTION, 2 * MAX_TOKENS, [image])


def raw_candidate(entries: Sequence[Entry], score: float, scene: str) -> Candidate:
    """Entries as they were written, with nothing read into them."""
    first = entries[0]
    note = Note(first.id, first.id, first.time, first.text, "lesson")
    return Candidate(note, round(min(max(score, 0.0), 1.0), 3), scene, tuple(entries))


class NoRetriever:
    def retrieve(self, observation: Observation, context: Context) -> list[Candidate]:
        return []


class NoController(Controller):
    def consider(self, event: Event, context: Context) -> Findings:
        return Findings([], [])

    def notice(self, event: Event, context: Context) -> list[Ruling]:
        return []

    def question(self, understood: Understanding) -> str | None:
        return None


class NoFilter:
    def judge(self, candidate: Candidate, context: Context) -> Verdict:
        return Verdict(candidate, True, "there is no filter")
