"""Compares two runs case by case."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from egocue.core.errors import InputError
from egocue.lab.intervals import Estimate, ratio
from egocue.lab.run_folder import REPORT, RUN, RunFolder
from egocue.lab.scoring import Scored


@dataclass(frozen=True, slots=True)
class Difference:
    """Percentages of A and B, B less A in points with its paired interval, and the cases that B won and lost."""

    measure: str
    a: float
    b: float
    change: Estimate
    won: int
    lost: int


def compare(a: Path, b: Path) -> list[Difference]:
    """Strict, quiet and then each kind, over the cases that both ran."""
    (first, first_hashes), (second, second_hashes) = _scored(a), _scored(b)
    shared = [key for key in first if key in second]
    if not shared:
        raise InputError(f"{a} and {b} have no case in common")
    for key in shared:
        one, other = first[key], second[key]
        if (one.kind, one.scenario, first_hashes.get(key)) != (other.kind, other.scenario, second_hashes.get(key)):
            raise InputError(f"{a} and {b} were run on different cases: {key} is not the same in both")
    pairs = [(first[key], second[key]) for key in shared]
    groups = {"strict": [pair for pair in pairs if pair[0].due], "quiet": [pair for pair in pairs if not pair[0].due]}
    for kind in sorted({one.kind for one, _ in pairs}):
        groups[f"kind {kind}"] = [pair for pair in pairs if pair[0].kind == kind]
    return [difference for name, group in groups.items() if (difference := _difference(name, group))]


def _difference(measure: str, pairs: Sequence[tuple[Scored, Scored]]) -> Difference | None:
    changes = [(one.scenario, other.passed - one.passed, 1) for one, other in pairs]
    if (change := ratio(changes)) is None:
        return None
    a, b = (round(100 * sum(pair[side].passed for pair in pairs) / len(pairs), 1) for side in (0, 1))
    return Difference(measure, a, b, change, *(sum(row[1] == sign for row in changes) for sign in (1, -1)))


def _scored(path: Path) -> tuple[dict[str, Scored], dict[str, str]]:
    folder = RunFolder(path)
    report, run = folder.read(REPORT), folder.read(RUN)
    if report is None or run is None:
        raise InputError(f"{path}: holds no {REPORT}; give the --out folder of a finished `egocue eval` with labels")
    try:
        return {key: Scored(**row) for key, row in report["cases"].items()}, dict(run["cases"]["each"])
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{path / REPORT}: is damaged; run `egocue eval` again") from None
