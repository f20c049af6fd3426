"""Judges whether the words of an event are a sign, a proviso or a goal. Only the likeliest few reach the model."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from egocue.core.intents import Sign
from egocue.memory_graph.passages import sentences
from egocue.memory_graph.phrases import cosines
from egocue.memory_graph.quantities import meets_limit
from egocue.models.intent_reader import premise
from egocue.models.suite import Models
from egocue.policies.intents import timing
from egocue.policies.intents.agenda import ROLES, Agenda, Watch

DUE, DID = 0.5, 0.8
"""Closing an intent in silence takes more certainty than speaking of it."""
RULED_OUT = 0.05
REMEMBERED = 4096
LONGEST = 12
"""Sentences of one event."""


@dataclass(frozen=True, slots=True)
class Reach:
    """The least cosine at which each role is judged, and how many watches at most."""

    least: dict[str, float]
    most: int


SEEN = Reach({"thing": 0.5, "action": 0.5, "news": 0.35, "proviso": 0.35, "goal": 0.55}, 4)
TOLD = Reach({"thing": 0.35, "action": 0.35, "news": 0.25, "proviso": 0.25}, 8)
"""Reports and speech are rare, and each is meant to say something."""


class Judge:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._verdicts: dict[tuple[str, str], dict[str, float]] = {}

    def happened(
        self,
        text: str,
        agenda: Agenda,
        local: datetime,
        reach: Reach,
        named: Collection[int],
        settled: Collection[int] = (),
    ) -> list[Watch]:
        """The watches in the rows `named` have their thing in the text, and are judged however unlike it they are."""
        if not agenda.watches:
            return []
        least = np.array([reach.least.get(role, np.inf) for role in ROLES])[agenda.roles]
        least[list(named)], least[list(settled)] = -1, np.inf
        asked = []
        for sentence in sentences(text)[:LONGEST]:
            [vector] = self._models.text_encoder.encode([sentence])
            margins = np.maximum(*cosines(agenda.vectors, vector).reshape(-1, 2).T) - least
            near = np.flatnonzero(margins >= 0)
            nearest = (agenda.watches[row] for row in near[np.argsort(-margins[near])[: reach.most]])
            asked += [(watch, sentence) for watch in nearest if _matters(watch, local)]
        odds = self.odds((watch.premise, sentence) for watch, sentence in asked)
        found = (watch for (watch, sentence), row in zip(asked, odds, strict=True) if _is_it(watch, sentence, row))
        return list({id(watch): watch for watch in found}.values())

    def rules_out(self, sign: Sign, goal: str, text: str) -> bool:
        """Whether a thing that is much like the sign's is plainly another: a sewing box, for the sewing machine."""
        [odds] = self.odds([(premise(sign.words, sign.things, goal), text)])
        return odds["due"] < RULED_OUT

    def odds(self, pairs: Iterable[tuple[str, str]]) -> list[dict[str, float]]:
        """Everyday events come again and again, so verdicts are kept."""
        pairs = list(pairs)
        if len(self._verdicts) > REMEMBERED:
            self._verdicts.clear()
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._verdicts]:
            self._verdicts.update(zip(new, self._models.intent_reader.judge(new), strict=True))
        return [self._verdicts[pair] for pair in pairs]


def _matters(watch: Watch, local: datetime) -> bool:
    return watch.role != "goal" or any(timing.may_be_done(state, local) for state in watch.states)


def _is_it(watch: Watch, sentence: str, odds: dict[str, float]) -> bool:
    if watch.role == "goal":
        return odds["did"] >= DID
    if odds["due"] + odds["value"] >= DUE and (met := meets_limit(watch.words, sentence)) is not None:
        return met
    return odds["due"] >= DUE
