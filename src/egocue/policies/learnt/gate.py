"""The filter and the gate around a policy. The log's limits and the filter's firm objections still bind it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from egocue.core.decisions import SPEAK, Candidate, Verdict
from egocue.core.memories import Vectors
from egocue.core.settings import PolicySettings
from egocue.policies.feedback import WELCOME, is_welcome
from egocue.policies.filter import RuleFilter, firm_objection
from egocue.policies.gate import OUTRANKED, log_objection, ranked
from egocue.policies.learnt import features
from egocue.policies.protocols import Context

SLOTS = 4
"""How many candidates a policy chooses among. The rest wait for their next sighting."""
WAIT = 0

_DECLINED = "the policy chose to wait"
_USUAL_SCORE = PolicySettings().min_score


@dataclass(frozen=True, slots=True, eq=False)
class Offer:
    """The candidates that may be spoken now, with a row of features and a domain's number for each."""

    candidates: tuple[Candidate, ...]
    features: Vectors
    domains: NDArray[np.int64]


class Policy(Protocol):
    @property
    def domains(self) -> Collection[features.Domain]:
        """Those in which it decides."""

    def act(self, offer: Offer) -> int:
        """`WAIT`, or the number of the candidate to speak, counted from 1."""


class LearntGate:
    """It is the filter too, since a policy weighs the doubts that the rules' filter would act on.

    The policy is asked once for each sighting. Use one gate for each assistant.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy, self._rules = policy, RuleFilter()
        self._declined: dict[str, tuple[datetime, str, float]] = {}

    def judge(self, candidate: Candidate, context: Context) -> Verdict:
        if not self._is_left_to_policy(candidate):
            return self._rules.judge(candidate, context)
        if objection := firm_objection(candidate, context):
            return Verdict(candidate, False, objection)
        # A wearer who raises the least score wants quiet, whatever decides.
        if max(candidate.score, _USUAL_SCORE) < context.settings.policy.min_score:
            return self._rules.judge(candidate, context)
        return Verdict(candidate, True, "it applies now and is still true")

    def choose(self, candidates: Sequence[Candidate], context: Context) -> list[Verdict]:
        held: dict[str, str] = {}
        for candidate in (candidates := ranked(candidates)):
            is_declined = candidate.sightings and self._declined.get(candidate.note.id) == _sighting(candidate)
            if objection := _DECLINED if is_declined else log_objection(candidate, context):
                held[candidate.note.id] = objection
        free = [candidate for candidate in candidates if candidate.note.id not in held]
        chosen, why = self._pick(free, context)
        others = OUTRANKED if chosen else _DECLINED
        return [
            Verdict(c, True, why) if c is chosen else Verdict(c, False, held.get(c.note.id, others)) for c in candidates
        ]

    def _pick(self, free: Sequence[Candidate], context: Context) -> tuple[Candidate | None, str]:
        for candidate in free:
            if not self._is_left_to_policy(candidate):
                return candidate, "not yet said on this occasion"
            if is_welcome(candidate, context):
                return candidate, WELCOME
        if not free:
            return None, ""
        offer = self._offer(free, context)
        if (action := self._policy.act(offer)) != WAIT:
            return offer.candidates[action - 1], "the policy chose to speak"
        self._declined |= {candidate.note.id: _sighting(candidate) for candidate in free}
        return None, ""

    def _offer(self, free: Sequence[Candidate], context: Context) -> Offer:
        offered = sorted(free, key=lambda candidate: not self._rules.judge(candidate, context).passed)[:SLOTS]
        rows = [(*features.perceived(c, context), *features.logged(c, context)) for c in offered]
        domains = [features.DOMAINS.index(features.domain(candidate)) for candidate in offered]
        return Offer(tuple(offered), np.array(rows, np.float32), np.array(domains, np.int64))

    def _is_left_to_policy(self, candidate: Candidate) -> bool:
        """No policy withholds a reminder that is due or that the wearer told egocue, or sets off an action."""
        if not candidate.sightings or (domain := features.domain(candidate)) not in self._policy.domains:
            return False
        return not candidate.occasion or (candidate.occasion.action == SPEAK and not domain.startswith("told"))


def _sighting(candidate: Candidate) -> tuple[datetime, str, float]:
    return candidate.sightings[-1].time, candidate.seen, candidate.score
