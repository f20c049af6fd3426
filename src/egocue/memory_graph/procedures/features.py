"""What the small networks see of two texts. No feature names a word or a thing."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from egocue.core.memories import Vectors
from egocue.memory_graph.procedures.wordings import Wording
from egocue.models.thesaurus import roots, thesaurus

WordVectors = Callable[[Sequence[str]], Vectors]

_OPPOSITES = (("on", "off"), ("in", "out"), ("into", "out"), ("up", "down"), ("in", "from"), ("into", "from"))


def of_pair(first: Wording, second: Wording, cosine: float, vectors: WordVectors) -> list[float]:
    """`cosine` is that of the whole texts."""
    ones, others = vectors([first.verb, *first.others]), vectors([second.verb, *second.others])
    alike = np.einsum("ik,jk->ij", ones, others)
    shared, kin = first.roots & second.roots, _kindred(first.things, second.things)
    return [
        cosine,
        alike[0, 0],
        first.verb == second.verb,
        first.verb.removeprefix("un") == second.verb.removeprefix("un") and first.verb != second.verb,
        *_coverage(alike),
        *_coverage(alike.T),
        bool(roots(first.verb) & second.roots),
        bool(roots(second.verb) & first.roots),
        min(len(shared), 3) / 3,
        len(shared) / max(1, len(first.roots)),
        len(shared) / max(1, len(second.roots)),
        min(len(first.things & second.things), 2) / 2,
        min(len(kin), 2) / 2,
        min(len(second.things - kin), 2) / 2,
        min(len(first.things - _kindred(second.things, first.things)), 2) / 2,
        bool(first.particles & second.particles),
        are_opposed(first, second),
        min(len(first.others), 10) / 10,
        min(len(second.others), 10) / 10,
    ]


def of_evidence(proof: Wording, observation: Wording, odds: Mapping[str, float]) -> list[float]:
    """`odds` are the intent reader's, that the observation is what the proof waits for."""
    return [
        *(odds[verdict] for verdict in ("due", "did", "value")),
        float(np.log(max(odds["due"], 1e-4)) / 9),
        proof.is_negated,
        observation.is_negated,
        proof.is_negated != observation.is_negated,
        bool(proof.numbers & observation.numbers),
        bool(proof.numbers and observation.numbers and not proof.numbers & observation.numbers),
        bool(proof.numbers and not observation.numbers),
    ]


def _coverage(alike: Vectors) -> list[float]:
    """How well the words of the rows, the verb first, are met among those of the columns."""
    best = alike.max(axis=1)
    objects = best[1:] if len(best) > 1 else best
    return [best[0], objects[:2].max(), objects.mean(), objects.min(), objects.max(), np.sort(objects)[-2:].mean()]


def _kindred(known: frozenset[str], things: frozenset[str]) -> set[str]:
    """Those of the things that are among the known ones, or a kind of one, or their kind."""
    return {thing for thing in things if any(thesaurus().are_akin(thing, other) for other in known)}


def are_opposed(first: Wording, second: Wording) -> bool:
    """As "lid on" and "lid off" are."""
    sides = [(set(pair) & first.particles, set(pair) & second.particles) for pair in _OPPOSITES]
    return any(one and other and one.isdisjoint(other) for one, other in sides)
