"""Trained judgements: whether words do a step, whether they bear out a proof, and what a step may need."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Literal

import numpy as np
from safetensors.numpy import load_file

from egocue.core.memories import Vectors
from egocue.core.procedures import Procedure
from egocue.memory_graph.phrases import Phrases
from egocue.memory_graph.procedures import features
from egocue.memory_graph.procedures.wordings import wording
from egocue.memory_graph.quantities import meets_limit
from egocue.models.intent_reader import premise
from egocue.models.onnx_cache import STEP_WEIGHTS
from egocue.models.step_reader import Tokens, log_odds
from egocue.models.suite import Models
from egocue.models.thesaurus import roots

Judge = Literal["evidence", "need"]
Bearing = Literal["neither", "shows", "denies"]

BEARINGS: tuple[Bearing, ...] = ("neither", "shows", "denies")
OWN_WORDS = 3.0
"""Added to the log-odds of a step that is told in its own words, as those of one recipe are much alike."""
RELATED = 0.25
"""Below this cosine, an observation has no bearing on a proof."""
CLOSE, SYNONYM = 0.55, 0.7
"""Cosines: of two texts on the same matter, and of two words for the same thing."""
OFFERED = 2.0
SURE_DENIAL = 0.7
"""A denial undoes work, so it takes more than even odds."""


class Matcher:
    def __init__(self, models: Models, phrases: Phrases) -> None:
        self._models, self._phrases = models, phrases
        self._passing: Callable[[str], Vectors] = lru_cache(64)(lambda text: models.text_encoder.encode([text])[0])
        self._told: Callable[[str], Tokens] = lru_cache(64)(lambda text: models.step_reader.read([text])[0])
        self._steps: dict[str, Tokens] = {}

    def does(self, steps: Sequence[str], words: str) -> Vectors:
        """For each step, the log-odds that the words tell of it being done."""
        told, texts = wording(words).text, [wording(step).text for step in steps]
        self.read_steps(steps)
        odds = [
            log_odds(self._steps[text], self._told(told)) + OWN_WORDS * (text.casefold() == told.casefold())
            for text in texts
        ]
        return np.array(odds, np.float32)

    def read_steps(self, steps: Sequence[str]) -> None:
        """Each is read once, as it is first needed or here."""
        if new := list(dict.fromkeys(text for step in steps if (text := wording(step).text) not in self._steps)):
            self._steps.update(zip(new, self._models.step_reader.read(new), strict=True))

    def needs(self, pairs: Sequence[tuple[str, str]]) -> Vectors:
        """For each step and a later one, the log-odds by their words alone that the later needs it."""
        return _run("need", self.need_rows(pairs))[:, 0] if pairs else np.zeros(0, np.float32)

    def bearings(self, proofs: Sequence[str], observation: str, offered_for: str | None = None) -> list[Bearing]:
        """The observation is taken to be about the proof that it was `offered_for`, unless it plainly is not."""
        related = [proof for proof in proofs if self._cosine(proof, observation) >= RELATED]
        found: dict[str, Bearing] = {}
        for proof, logits in zip(related, _run("evidence", self.evidence_rows(related, observation)), strict=True):
            odds = np.exp(logits - logits.max() - [OFFERED * (proof == offered_for), 0, 0])
            bearing, least = BEARINGS[int(odds.argmax())], 0.6 if proof == offered_for else SURE_DENIAL
            found[proof] = "neither" if bearing == "denies" and odds.max() < least * odds.sum() else bearing
        return [found.get(proof, "neither") for proof in proofs]

    def conditions(self, procedure: Procedure, words: str) -> tuple[str, ...]:
        """The procedure's exclusions, and the conditions of its warnings, that the words show to hold."""
        usual = " ".join([procedure.name, procedure.when, *(step.text for step in procedure.steps)])
        return tuple(condition for condition in procedure.conditions if self.holds(condition, words, usual))

    def holds(self, condition: str, words: str, usual: str = "") -> bool:
        """The words must have what sets it apart from the `usual`: the "instant" of "using instant coffee"."""
        wanted, said = wording(condition), wording(words)
        if wanted.is_negated != said.is_negated or (cosine := self._cosine(condition, words)) < RELATED:
            return False
        if features.are_opposed(wanted, said) or (wanted.numbers and not wanted.numbers & said.numbers):
            return meets_limit(condition, words) is True
        own = wanted.others if wanted.others and re.match(r"\w+ing ", wanted.text) else (wanted.verb, *wanted.others)
        telling = [word for word in own if not roots(word) <= roots(usual)] or list(own)
        # A "tube" is no sign of "tubeless" in a procedure that has one.
        unusual = [word for word in (said.verb, *said.others) if not roots(word) <= roots(usual)]
        alike = (
            self._phrases.vectors(telling) @ self._phrases.vectors(unusual).T
            if unusual
            else np.zeros((len(telling), 1))
        )
        met = [row.max() >= SYNONYM or roots(word) <= roots(words) for word, row in zip(telling, alike, strict=True)]
        return sum(met) / len(met) >= (0.5 if cosine >= CLOSE else 0.66) and not (len(met) == 2 and not met[0])

    def vectors(self, known: Sequence[str], *, save: bool = False) -> Vectors:
        """Of a procedure's texts. What is saved is not worked out again at the next start."""
        if save:
            parsed = map(wording, known)
            self._phrases.vectors([word for each in parsed for word in (each.verb, *each.others)], save=True)
        return self._phrases.vectors([wording(text).text for text in known], save=save)

    def vector(self, words: str) -> Vectors:
        """Of passing words, which are not kept."""
        return self._passing(wording(words).text)

    def evidence_rows(self, proofs: Sequence[str], observation: str) -> Vectors:
        odds = self._models.intent_reader.judge([(premise(f"when {p}", (), "tell me"), observation) for p in proofs])
        rows = [
            [*self._pair(proof, observation), *features.of_evidence(wording(proof), wording(observation), verdicts)]
            for proof, verdicts in zip(proofs, odds, strict=True)
        ]
        return np.array(rows, np.float32)

    def need_rows(self, pairs: Sequence[tuple[str, str]]) -> Vectors:
        self.vectors([text for pair in pairs for text in pair])
        rows = [
            features.of_pair(wording(a), wording(b), float(np.dot(*self.vectors([a, b]))), self._phrases.vectors)
            for a, b in pairs
        ]
        return np.array(rows, np.float32)

    def _pair(self, known: str, words: str) -> list[float]:
        return features.of_pair(wording(known), wording(words), self._cosine(known, words), self._phrases.vectors)

    def _cosine(self, known: str, words: str) -> float:
        return float(self.vectors([known])[0] @ self.vector(words))


@cache
def _weights() -> dict[str, Vectors]:
    return dict(load_file(STEP_WEIGHTS))


def _run(judge: Judge, rows: Vectors) -> Vectors:
    if not len(rows):
        return rows
    first, first_bias, second, second_bias = (
        _weights()[f"{judge}.{layer}.{part}"] for layer in (0, 2) for part in ("weight", "bias")
    )
    hidden = np.maximum(np.einsum("ik,jk->ij", rows, first) + first_bias, 0)
    logits: Vectors = np.einsum("ik,jk->ij", hidden, second) + second_bias
    return logits
