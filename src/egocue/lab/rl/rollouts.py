"""Samples groups of episodes. A case is deterministic, so each way through it is played once and remembered."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.lab import cluster
from egocue.lab.rl.environment import GateEnv, Info, Observation, as_offer
from egocue.lab.rl.tasks import Task
from egocue.policies.learnt.gate import WAIT, Offer
from egocue.policies.learnt.policy import OnnxPolicy


@dataclass(frozen=True, slots=True)
class Episode:
    choices: list[tuple[Offer, int]]
    reward: float


Groups = list[list[Episode]]
Sampler = Callable[[bytes, Sequence[int], int, Sequence[int]], Groups]


@dataclass(slots=True, eq=False)
class _State:
    case: int
    path: tuple[int, ...]
    offer: Offer | None
    """None once the case has ended."""
    earned: float
    after: dict[int, "_State"] = field(default_factory=dict)


class Rollouts:
    def __init__(self, tasks: Sequence[Task], settings: Settings) -> None:
        self.tasks, self._env = tasks, GateEnv(tasks, settings)
        self._starts: dict[int, _State] = {}
        self._at: _State | None = None

    def sample(self, policy: bytes, cases: Sequence[int], size: int, seed: Sequence[int]) -> Groups:
        """A group for each case. Its draws depend on the seed and the case alone, wherever it is played."""
        network = OnnxPolicy(policy)
        return [self._group(network, case, size, np.random.default_rng([*seed, case])) for case in cases]

    def demonstrate(self, case: int) -> Episode:
        """The episode of a teacher who speaks wherever that earns something at once."""

        def best(state: _State, offer: Offer) -> int:
            spoken = (n for n in range(1, len(offer.domains) + 1) if self._gain(state, n) > self._gain(state, WAIT))
            return next((action for action in spoken if self._gain(state, action) > 0), WAIT)

        return self._episode(case, best)

    def demonstrate_all(self, progress: Progress = silent) -> list[tuple[Offer, int]]:
        choices = []
        for case in range(len(self.tasks)):
            choices += self.demonstrate(case).choices
            progress("Playing the cases", case + 1, len(self.tasks))
        return choices

    def close(self) -> None:
        self._env.close()
        self._at = None

    def _gain(self, state: _State, action: int) -> float:
        return self._after(state, action).earned - state.earned

    def _group(self, policy: OnnxPolicy, case: int, size: int, rng: np.random.Generator) -> list[Episode]:
        logits: dict[_State, NDArray[np.float64]] = {}

        def draw(state: _State, offer: Offer) -> int:
            if state not in logits:
                logits[state] = np.array([0.0, *policy.logits(offer)])
            return int(np.argmax(logits[state] + rng.gumbel(size=len(logits[state]))))

        return [self._episode(case, draw) for _ in range(size)]

    def _episode(self, case: int, choose: Callable[[_State, Offer], int]) -> Episode:
        state, choices = self._start(case), []
        while state.offer:
            choices.append((state.offer, action := choose(state, state.offer)))
            state = self._after(state, action)
        return Episode(choices, state.earned)

    def _start(self, case: int) -> _State:
        if case not in self._starts:
            offer = _offer(*self._env.reset(options={"case": case}))
            self._at = self._starts[case] = _State(case, (), offer, 0.0 if offer else self._env.step(WAIT)[1])
        return self._starts[case]

    def _after(self, state: _State, action: int) -> _State:
        if action not in state.after:
            if self._at is not state:
                self._env.reset(options={"case": state.case})
                for earlier in state.path:
                    self._env.step(earlier)
            observation, reward, _, _, info = self._env.step(action)
            path, earned = (*state.path, action), state.earned + reward
            self._at = state.after[action] = _State(state.case, path, _offer(observation, info), earned)
        return state.after[action]


def _offer(observation: Observation, info: Info) -> Offer | None:
    """Without the candidates, which the network does not read."""
    return replace(as_offer(observation, info), candidates=()) if info["candidates"] else None


@contextmanager
def spread(here: Rollouts, settings: Settings, ray_address: str | None) -> Iterator[Sampler]:
    """On a cluster, each case stays with one actor, which remembers its ways. Those without a tape stay here."""
    if not ray_address:
        yield here.sample
        return
    with cluster.joined(ray_address) as ray:
        # An actor reserves no core, so that those of a node that dies can start again on the others.
        retries = {"max_restarts": cluster.RETRIES, "max_task_retries": cluster.RETRIES}
        remote = ray.remote(num_cpus=0, scheduling_strategy="SPREAD", **retries)(_Actor)
        tasks, shared = here.tasks, ray.put(here.tasks)
        count = max(1, min(int(ray.cluster_resources().get("CPU", 1)), len(tasks)))
        actors = [remote.remote(shared, settings) for _ in range(count)]
        ray.get([actor.check.remote(cluster.identity(settings), settings) for actor in actors])

        def sample(policy: bytes, cases: Sequence[int], size: int, seed: Sequence[int]) -> Groups:
            shares = [[case for case in cases if tasks[case].tape and case % count == n] for n in range(count)]
            sent = [actor.sample.remote(policy, own, size, seed) for actor, own in zip(actors, shares, strict=True)]
            live = [case for case in cases if not tasks[case].tape]
            groups = dict(zip(live, here.sample(policy, live, size, seed), strict=True))
            for share, sampled in zip(shares, ray.get(sent), strict=True):
                groups.update(zip(share, sampled, strict=True))
            return [groups[case] for case in cases]

        yield sample


class _Actor(Rollouts):
    def check(self, theirs: tuple[str, str], settings: Settings) -> None:
        cluster.check_node(theirs, settings)
