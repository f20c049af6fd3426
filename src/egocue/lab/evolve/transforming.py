"""The evolver that needs no model. It picks transformations by the causes of the parent's failures."""

import random
from collections.abc import Iterator
from itertools import islice

from egocue.lab.evolve.draft import Brief, Draft
from egocue.lab.evolve.transformations import Kind, Move, applied, moves
from egocue.lab.evolve.tree import digest

PROMISE = {"add": 1.0, "replace": 1.0, "remove": 0.05, "raise": 0.15, "lower": 0.15}
"""A new stage can mend a kind of failure, where a constant only shifts the balance."""
RIVALS, TRIALS = 5, 10
"""So many of the most promising changes are each tried on so many of the failures that they are meant for."""
NEARER = 0.1
"""What an example counts for that comes nearer, but still fails."""
_OPPOSITES: dict[Kind, Kind] = {"raise": "lower", "lower": "raise", "add": "remove", "remove": "add"}


class TransformingEvolver:
    writes_code, most_steps = False, RIVALS * (TRIALS + 1) + 1

    def __init__(self, *, constants_only: bool = False) -> None:
        self.name, self._constants_only = "constants" if constants_only else "transformations", constants_only

    def expand(self, draft: Draft) -> None:
        rng, hopes = random.Random(draft.brief.seed), dict[tuple[Move, str], float]()
        for move, source in islice(self._untried(draft.brief, rng), RIVALS):
            draft.edit(source, [str(move)], f"{move}, for failures that are: {', '.join(move.treats)}")
            hopes[move, source] = _promise(move, draft.brief) * _share_mended(move, draft, rng)
        if not hopes:
            draft.terminate("every change to this parent has been tried")
            return
        move, source = max(hopes, key=hopes.__getitem__)
        if source != draft.source:
            draft.edit(source, [str(move)], f"back to: {move}")
        draft.terminate(f"of these, {move} promises most")

    def _untried(self, brief: Brief, rng: random.Random) -> Iterator[tuple[Move, str]]:
        """The most promising first."""
        possible = [
            m for m in moves(brief.source, brief.function) if m.kind in ("raise", "lower") or not self._constants_only
        ]
        known = {lesson.digest for lesson in brief.lessons}
        for move in sorted(possible, key=lambda move: -_promise(move, brief) * rng.uniform(0.8, 1.2)):
            if digest(source := applied(move, brief.source)) not in known:
                yield move, source


def _share_mended(move: Move, draft: Draft, rng: random.Random) -> float:
    """Only a crash makes it zero, as a few examples prove little."""
    meant = [failure for failure in draft.brief.failures if set(failure.causes) & set(move.treats)]
    mended = NEARER
    for before in rng.sample(meant, min(TRIALS, len(meant))):
        if not (after := draft.debug(before.id).outcome):
            return 0.0
        mended += (after.score - before.score) / (1 - before.score) + NEARER * (after.nearness > before.nearness)
    return max(mended, NEARER) / min(TRIALS, len(meant) or 1)


def _promise(move: Move, brief: Brief) -> float:
    """The points that it might win, weighed by how it and its opposite have done anywhere in the tree."""

    def gains(change: Move) -> list[float]:
        return [-1.0 if each.gain is None else each.gain for each in brief.lessons if str(change) in each.changes]

    promise = PROMISE[move.kind] * (0.1 + max(brief.assessment.get(cause, 0) for cause in move.treats))
    for gain in gains(move):
        promise *= 1 + gain if gain > 0 else 0.05
    for gain in gains(Move(_OPPOSITES[move.kind], move.target)) if move.kind in _OPPOSITES else ():
        promise *= 0.05 if gain > 0 else 2
    # Two stages in one role would otherwise take each other's place for ever.
    is_undoing = move.kind == "replace" and any(
        each.is_ancestor and change.startswith("switch") and change != str(move)
        for each in brief.lessons
        for change in each.changes
    )
    return promise * (0.1 if is_undoing else 1)
