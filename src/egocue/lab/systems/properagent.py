"""ProPerAgent's design in egocue's protocols. The prompts are this project's own.

Nothing is screened or compiled: each scene starts a walk over all entries, a language model filters what the walk
found, and a generator that is shown the frames, the evidence and its own earlier responses speaks or stays silent.
"""

import re
from collections import deque
from collections.abc import Sequence
from datetime import datetime, timedelta

from egocue.core import limits
from egocue.core.decisions import Candidate, Verdict
from egocue.core.events import Observation
from egocue.core.memories import Entry, Image
from egocue.lab.systems.parts import Asker, raw_candidate
from egocue.memory_graph.graph import Node
from egocue.policies.protocols import Context

SCENE_GAP = timedelta(seconds=4)
"""Narrations closer together than this are one scene."""
SEEDS, FOUND = 12, 6
FRAMES = 2
RECENT = timedelta(hours=1)
# These bound the prompts to some 600 tokens, so that no server cuts one silently.
ENTRY_CHARS, SCENE_CHARS, RESPONSES = 240, 300, 4

FILTER = """A person wears a camera. Right now ({now}) it shows: {scene}

Their memories:
{memories}

Which memories hold a warning, a lesson or a reminder that applies to this scene? Routine actions do not count.
Answer with their numbers only, or with "none"."""
FILTER_TOKENS = 8
FILTER_VERSION = 1
"""Raise it whenever the filter's prompt changes, so that policies trained on an older one are refused."""

GENERATOR = """You assist a person who wears a camera. Right now ({now}) it shows: {scene}

Their memories:
{memories}

You have already said:
{responses}

If a memory calls for a warning or a reminder now, and you have not given it already, say it to them in one short \
sentence. Otherwise answer "silent"."""


class EntryWalk:
    """One candidate for each scene, holding the best entries of a walk from those nearest to it."""

    def __init__(self) -> None:
        self.frames: deque[Image] = deque(maxlen=FRAMES)
        self._unread: list[str] = []
        self._last: datetime | None = None

    def retrieve(self, observation: Observation, context: Context) -> list[Candidate]:
        if not observation.text:
            self.frames.extend([] if observation.image is None else [observation.image])
            return []
        self._unread.append(observation.text)
        if self._last and context.now - self._last < SCENE_GAP:
            return []
        scene, self._unread, self._last = "; ".join(self._unread)[-SCENE_CHARS:], [], context.now
        memory, before = context.memory, context.now - RECENT
        seeds = {Node("entry", entry.id): cosine for entry, cosine in memory.nearest(scene, SEEDS, before)}
        # A routine counts once, or its repeats would be all that is found.
        best: dict[str, tuple[Entry, float]] = {}
        for reached in memory.graph.walk(seeds, before, hops=2, relations=("mentions", "precedes")):
            if len(best) < FOUND and reached.node.kind == "entry" and (entry := memory.entry(reached.node.id)):
                best.setdefault(memory.routine_of(entry.id), (entry, reached.score))
        found = list(best.values())
        return [raw_candidate([entry for entry, _ in found], found[0][1], scene)] if found else []


class LanguageFilter:
    def __init__(self, asker: Asker) -> None:
        self._asker = asker

    def judge(self, candidate: Candidate, context: Context) -> Verdict:
        answer = self._asker.ask_filter(filter_prompt(candidate, context), FILTER_TOKENS)
        if not (kept := [candidate.evidence[place] for place in kept_places(answer, len(candidate.evidence))]):
            return Verdict(candidate, False, f"the language model kept no memory ({answer!r})")
        narrowed = raw_candidate(kept, candidate.score, candidate.seen)
        return Verdict(narrowed, True, f"the language model kept {answer!r}")


def filter_prompt(candidate: Candidate, context: Context) -> str:
    return FILTER.format(**_situation(candidate, context))


def kept_places(answer: str, memories: int) -> list[int]:
    """Those of the memories that the filter's answer names, counted from 0."""
    numbers = [] if "none" in answer.lower() else dict.fromkeys(map(int, re.findall(r"\b\d\b", answer)))
    return [number - 1 for number in numbers if 1 <= number <= memories][: limits.HINT_EVIDENCE]


class Generator:
    """The gate and the wording in one, as it either words a hint or declines to."""

    def __init__(self, asker: Asker, walk: EntryWalk) -> None:
        self._asker, self._walk = asker, walk
        self._response = ""

    def choose(self, candidates: Sequence[Candidate], context: Context) -> list[Verdict]:
        said = [f"- {hint.text}" for hint in context.log.between(context.now - RECENT, context.now)[-RESPONSES:]]
        prompt = GENERATOR.format(**_situation(candidates[0], context), responses="\n".join(said) or "nothing")
        self._response = self._asker.ask(prompt, 48, list(self._walk.frames))
        speaks = bool(re.search(r"\w", self._response)) and not re.match(r"\W*silent\b", self._response, re.I)
        return [Verdict(candidates[0], speaks, f"the generator {'spoke' if speaks else 'stayed silent'}")]

    def word(self, candidate: Candidate, context: Context) -> str:
        return self._response


def _situation(candidate: Candidate, context: Context) -> dict[str, str]:
    memories = [
        f"{number}. ({entry.time.astimezone(context.zone):%Y-%m-%d}) {' '.join(entry.text.split())[:ENTRY_CHARS]}"
        for number, entry in enumerate(candidate.evidence, 1)
    ]
    return {"now": f"{context.local:%A %Y-%m-%d %H:%M}", "scene": candidate.seen, "memories": "\n".join(memories)}
