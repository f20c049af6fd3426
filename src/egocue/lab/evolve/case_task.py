"""A labelled case folder: the mean of strict accuracy and the quiet rate, with the program in the live assistant."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.memories import short_id
from egocue.core.progress import Progress, in_batches
from egocue.datasets.cases import Labelled, labelled
from egocue.lab.evolve.outcomes import Cause, Outcome, Side
from egocue.lab.evolve.tasks import Bench, thirds
from egocue.lab.player import Job, Player, Setup
from egocue.lab.results import Result
from egocue.lab.scoring import PASSED, outcome
from egocue.memory_graph.program.choice import Program
from egocue.memory_graph.program.confined import ConfinedProgram

TIMED = 3
"""Training cases."""


class CaseTask:
    measure, function = "the mean of strict accuracy and the quiet rate", "bring_up"

    def __init__(self, path: Path, only: Collection[str], bench: Bench) -> None:
        cases = labelled(path, only)
        self._bench, self._sides = bench, _divided(cases, path)
        self.digest = short_id("t", cases[0].folder.digests(), [(item.case.split, item.label) for item in cases])

    def evaluate(self, program: Program, side: Side, progress: Progress) -> list[Outcome]:
        """Cases with a hint due weigh as much as the rest together, or silence would score well."""
        cases = self._sides[side]
        like = Counter(item.label.window is None for item in cases)
        return [
            _outcome(item, self._play(item, program), 1 / like[item.label.window is None])
            for [item] in in_batches(cases, 1, f"Playing the {side} side", progress)
        ]

    def rerun(self, program: ConfinedProgram, example: str, trace: list[str]) -> Outcome:
        item = next(item for item in self._sides["train"] if item.case.id == example)
        self._bench.home(item.folder.history(item.case), program)
        program.trace = trace
        return _outcome(item, self._play(item, program), 1.0)

    def seconds(self, program: ConfinedProgram) -> Iterator[float]:
        """Of `retrieve` alone: on video, a whole step is mostly the frame's embedding."""
        for item in self._sides["train"][:TIMED]:
            program.timings = timings = list[float]()
            self._play(item, program, timed=True)
            program.timings = None
            yield from timings[1:]

    def _play(self, item: Labelled, program: Program, *, timed: bool = False) -> Result:
        bench, folder, case = self._bench, item.folder, item.case
        home = bench.home(folder.history(case), program, for_video=folder.is_filmed(case))
        start = folder.start(case, bench.settings.zone)
        player = Player(Setup(settings=bench.settings), bench.models if timed else bench.quick_models, program)
        return player.play(Job(case, start, folder.source(case), home))


def _divided(cases: list[Labelled], path: Path) -> dict[Side, list[Labelled]]:
    """By history if there are enough, or else by scenario. Cases of the split "test" are the test side."""
    tested = [item for item in cases if item.case.split == "test"]
    rest = [item for item in cases if item not in tested]
    if not rest:
        raise InputError(f"{path}: every case is of the split test, which leaves none to evolve on")
    least = 2 if tested else 3
    by_history = len({item.case.history for item in rest}) >= least
    group = {item: item.case.history if by_history else item.label.scenario or item.case.id for item in rest}
    if len(groups := sorted(set(group.values()))) < least:
        raise InputError(f"{path}: it takes three histories or scenarios: to evolve, select and test on")
    names = thirds([*groups, *[""] * max(1, len(groups) // 4)] if tested else groups)
    sides = {side: [item for item in rest if group[item] in own] for side, own in names.items()}
    if tested:
        sides |= {"select": sides["select"] + sides["test"], "test": tested}
    # A scenario that is told to several wearers stays on the latest side that has it.
    held: set[str | None] = set()
    for side in reversed(sides):
        sides[side] = [item for item in sides[side] if item.label.scenario not in held]
        held |= {item.label.scenario for item in sides[side]} - {None}
        if not sides[side]:
            raise InputError(f"{path}: its histories share all their scenarios, which leaves no {side} side")
    return sides


def _outcome(item: Labelled, result: Result, weight: float) -> Outcome:
    label, verdict = item.label, outcome(item.label, result.predictions)
    opens, closes = label.window or (0, -1)
    within = [beat for beat in result.timeline if opens <= beat.t <= closes]
    was_found = any(set(beat.retrieved) & set(label.evidence) for beat in within)
    unsaid: Cause = "held back" if was_found else "not brought up"
    causes: dict[str, tuple[Cause, ...]] = {
        "missed": (unsaid,),
        "ungrounded": (unsaid, "unwanted"),
        "early": ("mistimed",),
        "late": ("mistimed", unsaid),
    }
    wanted = f"a hint citing {', '.join(label.evidence)} between {opens} and {closes} s" if label.window else "silence"
    telling = [beat for beat in result.timeline if beat in within or beat.retrieved]
    lines = [
        f"Wanted: {wanted}. Outcome: {verdict}.",
        *(f"At {b.t} s, {b.scene!r} brought up {', '.join(b.retrieved) or 'nothing'}. {b.reason}" for b in telling),
        *(f"Said at {hint.t} s: {hint.text}" for hint in result.predictions),
    ]
    return Outcome(
        id=label.id,
        categories=("strict" if label.window else "quiet", f"kind {label.kind}"),
        score=verdict in PASSED,
        weight=weight,
        nearness=(verdict in PASSED) + was_found / 2 - abs(len(result.predictions) - bool(label.window)) / 4,
        causes=() if verdict in PASSED else causes.get(verdict, ("unwanted",)),
        account="\n".join(lines),
    )
