"""The scenes that the filter of `properagent` is asked about, and the reward for an answer to one."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from egocue.core import limits
from egocue.core.decisions import Candidate, Verdict
from egocue.core.memories import Entry
from egocue.core.policy_files import RULES
from egocue.core.progress import Progress
from egocue.core.settings import Settings
from egocue.datasets.cases import Label, Labelled
from egocue.lab.evaluation import Workers, play_all
from egocue.lab.player import Job, Player, Setup
from egocue.lab.results import Prediction
from egocue.lab.rl.reward import reward
from egocue.lab.rl.tasks import prepare
from egocue.lab.systems import properagent
from egocue.lab.systems.catalogue import captioning_every_scene
from egocue.lab.systems.parts import NoController, Stages
from egocue.models.suite import Models
from egocue.policies.protocols import Context


@dataclass(frozen=True, slots=True)
class Scene:
    t: float
    prompt: str
    entries: tuple[Entry, ...]
    label: Label | None = None

    def reward(self, answer: str) -> float:
        """As if the entries that it keeps were read out, and nothing else were said in the case."""
        assert self.label
        kept = [self.entries[place] for place in properagent.kept_places(answer, len(self.entries))]
        text, cited = " ".join(entry.text for entry in kept)[: limits.HINT_CHARS], tuple(entry.id for entry in kept)
        return reward(self.label, [Prediction(case=self.label.id, t=self.t, text=text, evidence=cited)] if kept else [])

    @property
    def is_due(self) -> bool:
        """Whether some answer earns the hit."""
        assert self.label
        wanted = [str(number) for number, entry in enumerate(self.entries, 1) if entry.id in self.label.evidence]
        return self.reward(" ".join(wanted)) > 0


def record_scenes(cases: Sequence[Labelled], settings: Settings, workers: Workers, progress: Progress) -> list[Scene]:
    tasks, found = prepare(cases, settings, progress, cached=False), {}
    setup, jobs = Setup(settings=settings.with_policy(RULES)), list(dict.fromkeys(task.job for task in tasks))
    for job, scenes in play_all(jobs, setup, Models(settings.models), workers, _record) if jobs else ():
        found[job] = scenes
        progress("Recording scenes", len(found), len(jobs))
    return [replace(scene, label=task.label) for task in tasks for scene in found[task.job]]


def balanced(scenes: Sequence[Scene], count: int, seed: int) -> list[Scene]:
    """Those at which a hint is due and the others, by turns. They are one in thirty, and would hardly be drawn."""
    rng, sides = random.Random(seed), [[scene for scene in scenes if scene.is_due == due] for due in (True, False)]
    shuffled = [rng.sample(side, len(side)) for side in sides if side]
    return [
        (side := shuffled[n % len(shuffled)])[n // len(shuffled) % len(side)] for n in range(count if scenes else 0)
    ]


def _record(player: Player, job: Job) -> list[Scene]:
    scenes = []

    class Recorder:
        def judge(self, candidate: Candidate, context: Context) -> Verdict:
            t = (context.now - job.start).total_seconds()
            scenes.append(Scene(t, properagent.filter_prompt(candidate, context), candidate.evidence))
            return Verdict(candidate, False, "it was only recorded")

    settings = captioning_every_scene(player.settings)
    player.play(job, Stages(properagent.EntryWalk(), Recorder(), settings=settings, controller=NoController()))
    return scenes
