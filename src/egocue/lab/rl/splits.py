"""Divides labelled case folders into a side to train on and a side to test on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from egocue.core.errors import InputError
from egocue.datasets.cases import Labelled, labelled

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Split:
    train: list[Labelled]
    test: list[Labelled]


def split(paths: Sequence[Path], tests: Sequence[str] = ()) -> Split:
    """Each of `tests` names cases of these folders, or is another folder. By default it is the split "test"."""
    folders = {path.resolve(): path for path in paths}
    cases = [item for path in folders.values() for item in labelled(path)]
    held_out, others = set() if tests else _named("test", cases), []
    for name in dict.fromkeys(tests):
        if named := _named(name, cases):
            held_out |= named
        elif not Path(name).is_dir():
            raise InputError(f"--test {name}: is no folder, and no case has it as its id, history or split")
        elif Path(name).resolve() in folders:
            raise InputError(f"--test {name}: this folder is also to be trained on; name a history or split of it")
        else:
            others += labelled(Path(name))
    train = [item for item in cases if item not in held_out]
    test = others + [item for item in cases if item in held_out]
    _check(train, test)
    return Split(train, test)


def _named(name: str, cases: Sequence[Labelled]) -> set[Labelled]:
    """By id, history or split: in every folder, or as FOLDER:NAME in one."""
    folder, _, own = name.rpartition(":")
    return {
        item
        for item in cases
        for names in [(item.case.id, item.case.history, item.case.split)]
        if name in names or (folder and own in names and item.folder.path.resolve() == Path(folder).resolve())
    }


def _check(train: Sequence[Labelled], test: Sequence[Labelled]) -> None:
    if not train:
        raise InputError("Every case is on the test side, which leaves none to train on.")
    if not any(item.label.window for item in train):
        raise InputError("No training case has a window, so all that could be learnt is silence.")
    trained = {item.label.scenario: item for item in train if item.label.scenario}
    if shared := {item.label.scenario: item for item in test if item.label.scenario in trained}:
        scenario, tested = next(iter(shared.items()))
        one, other = (f"case {item.case.id} of {item.folder.path}" for item in (trained[scenario], tested))
        raise InputError(
            f"The training cases share {len(shared)} scenario(s) with the test side, so its figures would be too good: "
            f"{scenario} is in {one} and in {other}. Split by history, or build the folders from separate banks."
        )
    wearers = [{item.folder.history(item.case).resolve() for item in side} for side in (train, test)]
    if both := wearers[0] & wearers[1]:
        log.warning("%s is the history of cases on both sides, so the test is not of a new wearer.", min(both))
