"""Adapts the wearer's policy to their feedback, and keeps the result only if it does better on feedback kept aside."""

import copy
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from egocue.core import policy_files
from egocue.core.decisions import Hint, Reaction
from egocue.core.errors import InputError
from egocue.core.settings import Settings
from egocue.lab.rl import supervised
from egocue.lab.rl.network import Batch, Network
from egocue.models.suite import Models
from egocue.policies.learnt import features
from egocue.policies.learnt.gate import WAIT, Offer
from egocue.policies.learnt.policy import load_policy, policy_path

EARNED: dict[Reaction, float] = {"useful": 1.0, "not-now": -0.5, "wrong": -1.0, "never": -1.0}
LEAST_TO_LEARN, LEAST_ASIDE = 8, 4
ASIDE_ONE_IN = 3
ANCHOR = 2.0


@dataclass(frozen=True, slots=True)
class Adapted:
    """`before` and `after` are the rewards that the two policies would have earned on the reactions kept aside."""

    learnt_from: int
    kept_aside: int
    before: float
    after: float

    @property
    def is_better(self) -> bool:
        return self.after > self.before


@dataclass(frozen=True, slots=True)
class _Example:
    offer: Offer
    earned: float


def adapt(hints: Sequence[Hint], home: Path, settings: Settings, out: Path, seed: int = 0) -> Adapted:
    torch.set_num_threads(1)
    policy_files.check_replaceable(out)
    sides: dict[bool, list[_Example]] = {False: [], True: []}
    for hint in hints:
        if example := _example(hint):
            sides[is_kept_aside(hint.memory)].append(example)
    learnt, aside = sides[False], sides[True]
    if len(learnt) < LEAST_TO_LEARN or len(aside) < LEAST_ASIDE:
        raise InputError(
            f"There is too little feedback: it takes {LEAST_TO_LEARN} reactions to learn from and {LEAST_ASIDE} to "
            f"check on, and you have {len(learnt)} and {len(aside)}. Each reaction already holds for its own memory."
        )
    models = Models(settings.models)
    old = Network(seed, load_policy(path, models) if (path := policy_path(settings.policy.use, home)) else None)
    new = copy.deepcopy(old)
    choices = [(example.offer, 1 if example.earned > 0 else WAIT) for example in learnt]
    supervised.fit(new, choices, [abs(example.earned) for example in learnt], ANCHOR)
    adapted = Adapted(len(learnt), len(aside), _earned(old, aside), _earned(new, aside))
    if adapted.is_better:
        about = {"method": "feedback", "text_encoder": models.export("text_encoder").fingerprint}
        policy_files.save(new.exported(about), out)
    return adapted


def is_kept_aside(memory: str) -> bool:
    """By memory, or a policy would pass by knowing it again; and for good, so that no later run has learnt from it."""
    return zlib.crc32(memory.encode()) % ASIDE_ONE_IN == 0


def _example(hint: Hint) -> _Example | None:
    """None for a hint that no policy has a say in, or whose features are of another version."""
    seen = hint.situation
    if not (hint.feedback and seen and seen.version == features.VERSION and seen.domain in features.DOMAINS):
        return None
    if len(seen.features) != len(features.NAMES) or (hint.kind == "intent" and seen.domain.startswith("told")):
        return None
    offer = Offer((), np.array([seen.features], np.float32), np.array([features.DOMAINS.index(seen.domain)]))
    return _Example(offer, EARNED[hint.feedback.reaction])


@torch.no_grad()
def _earned(network: Network, examples: Sequence[_Example]) -> float:
    actions = network(Batch.of([example.offer for example in examples])).argmax(-1)
    return sum((example.earned for example, action in zip(examples, actions, strict=True) if action != WAIT), 0.0)
