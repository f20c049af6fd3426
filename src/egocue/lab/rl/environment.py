"""A Gymnasium environment over `Assistant.step`: an episode is a case, and a step is a question to the policy."""

import threading
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from egocue.core.errors import InputError
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.datasets.cases import labelled
from egocue.lab.results import Prediction
from egocue.lab.rl.reward import reward
from egocue.lab.rl.tasks import Task, play, prepare
from egocue.models.suite import Models
from egocue.policies.learnt import features
from egocue.policies.learnt.gate import SLOTS, WAIT, LearntGate, Offer

Observation = dict[str, NDArray[Any]]
Info = dict[str, Any]


class GateEnv(gymnasium.Env[Observation, int]):
    """Action 0 waits, and action n speaks the candidate in slot n. To name an empty slot is to wait."""

    def __init__(self, tasks: Sequence[Task], settings: Settings | None = None) -> None:
        self.tasks, self._settings = tasks, settings or Settings()
        self._models = Models(self._settings.models)  # Held, so that live cases do not load them anew.
        parts: dict[str, Any] = {name: spaces.Box(-1, 1, (SLOTS, len(g))) for name, g in features.GROUPS.items()}
        parts |= {"domains": spaces.MultiDiscrete([len(features.DOMAINS)] * SLOTS), "mask": spaces.MultiBinary(SLOTS)}
        self.observation_space, self.action_space = spaces.Dict(parts), spaces.Discrete(SLOTS + 1)  # type: ignore[assignment]
        self._episode: _Episode | None = None
        self._earned = 0.0

    @classmethod
    def of(
        cls,
        *folders: str | Path,
        only: Collection[str] = (),
        settings: Settings | None = None,
        cached: bool = True,
        progress: Progress = silent,
    ) -> Self:
        """Over labelled case folders. Unless `cached`, every episode perceives and retrieves afresh."""
        if not (cases := [item for folder in folders for item in labelled(Path(folder), only)]):
            raise InputError("Give at least one case folder.")
        return cls(prepare(cases, settings or Settings(), progress, cached=cached), settings)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Draws a case, unless `options` has its place among the `tasks` as "case"."""
        super().reset(seed=seed)
        self.close()
        place = options["case"] if options and "case" in options else int(self.np_random.integers(len(self.tasks)))
        self._episode, self._earned = _Episode(self.tasks[place], self._settings), 0.0
        return self._observed(self._episode)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, Info]:
        """A case in which the policy is never asked has one step, with an empty mask."""
        if (episode := self._episode) is None:
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        if not 0 <= action <= SLOTS:
            raise InputError(f"An action is a number from 0 to {SLOTS}, not {action}.")
        if episode.offer:
            episode.answer(int(action) if action <= len(episode.offer.candidates) else WAIT)
        before, self._earned = self._earned, reward(episode.task.label, episode.hints)
        observation, info = self._observed(episode)
        return observation, self._earned - before, episode.offer is None, False, info

    def close(self) -> None:
        if self._episode:
            self._episode.abandon()
            self._episode = None

    def _observed(self, episode: "_Episode") -> tuple[Observation, Info]:
        rows, domains = np.zeros((SLOTS, len(features.NAMES)), np.float32), np.zeros(SLOTS, np.int64)
        offered = episode.offer.candidates if episode.offer else ()
        if episode.offer:
            rows[: len(offered)], domains[: len(offered)] = episode.offer.features, episode.offer.domains
        groups = np.split(rows, np.cumsum([len(names) for names in features.GROUPS.values()])[:-1], axis=1)
        mask = (np.arange(SLOTS) < len(offered)).astype(np.int8)
        observation: Observation = dict(zip(features.GROUPS, groups, strict=True))
        observation |= {"domains": domains, "mask": mask}
        return observation, {"case": episode.task.label.id, "candidates": offered, "hints": tuple(episode.hints)}


def as_offer(observation: Observation, info: Info) -> Offer:
    """The form in which a policy takes an observation."""
    filled = observation["mask"].astype(bool)
    rows = np.concatenate([observation[name] for name in features.GROUPS], axis=1)
    return Offer(info["candidates"], rows[filled], observation["domains"][filled])


class _AbandonedError(Exception):
    pass


class _Episode:
    """`Assistant.step` calls its policy, where an environment is called by it. So the case plays on a thread.

    The two threads take turns, and so an episode is as repeatable as if there were one.
    """

    domains = features.DOMAINS

    def __init__(self, task: Task, settings: Settings) -> None:
        self.task, self.hints = task, list[Prediction]()
        self.offer: Offer | None = None
        self._offers, self._actions = SimpleQueue[Offer | BaseException | None](), SimpleQueue[int | None]()
        gate = LearntGate(self)
        self._start(lambda: play(task, settings, gate, gate, self.hints.append))

    def act(self, offer: Offer) -> int:
        self._offers.put(offer)
        if (action := self._actions.get()) is None:
            raise _AbandonedError
        return action

    def answer(self, action: int | None) -> None:
        self._actions.put(action)
        self._await_offer()

    def abandon(self) -> None:
        if self.offer:
            self.answer(None)

    def _start(self, case: Callable[[], object]) -> None:
        def run() -> None:
            try:
                case()
            except BaseException as error:  # It is raised again on the agent's thread.
                self._offers.put(None if isinstance(error, _AbandonedError) else error)
            else:
                self._offers.put(None)

        threading.Thread(target=run, name="egocue episode", daemon=True).start()
        self._await_offer()

    def _await_offer(self) -> None:
        self.offer = None
        if isinstance(arrived := self._offers.get(), BaseException):
            raise arrived
        self.offer = arrived
