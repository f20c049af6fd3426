"""Baselines: say the entry nearest to the scene, word for word."""

from egocue.core.decisions import Candidate, Verdict
from egocue.core.events import Observation
from egocue.lab.systems.parts import Asker, raw_candidate
from egocue.policies.protocols import Context

ALONE, WITH_A_JUDGE = 0.8, 0.5
"""The least cosine."""
ENTRY_CHARS = 600

YES_OR_NO = """Someone once wrote: "{entry}"
Now their camera shows: {scene}
Should they be interrupted now, to remind them of what they wrote? Answer yes or no."""


class NearestEntry:
    def __init__(self, least: float) -> None:
        self._least = least

    def retrieve(self, observation: Observation, context: Context) -> list[Candidate]:
        found = context.memory.nearest(observation.text, 20, context.now) if observation.text else []
        written = [(entry, cosine) for entry, cosine in found if entry.source != "seen" and cosine >= self._least]
        return [raw_candidate([entry], cosine, observation.text) for entry, cosine in written[:1]]


class YesOrNo:
    def __init__(self, asker: Asker) -> None:
        self._asker = asker

    def judge(self, candidate: Candidate, context: Context) -> Verdict:
        answer = self._asker.ask(YES_OR_NO.format(entry=candidate.note.text[:ENTRY_CHARS], scene=candidate.seen), 2)
        return Verdict(candidate, "yes" in answer.lower(), f"the language model said {answer!r}")


class Verbatim:
    def word(self, candidate: Candidate, context: Context) -> str:
        return candidate.note.text
