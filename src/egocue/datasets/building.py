"""Makes a seeded case folder from a data set and a scenario bank."""

import json
import logging
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.progress import Progress, silent
from egocue.core.text_files import Record, write_json_lines
from egocue.datasets.casting import WEEK, Plan, barred_by, cast, plan_cases
from egocue.datasets.clips import cut_clip
from egocue.datasets.recordings import Action, Dataset, Recording
from egocue.datasets.scenarios import Scenario
from egocue.datasets.stretches import Footage
from egocue.datasets.years import write_year

log = logging.getLogger(__name__)

ROUTINE_SHARE = 0.3
"""Of a wearer's recordings, those that go into the history. No case is cut from them."""
REMARKS_PER_SCENARIO = 2.5


@dataclass(frozen=True, slots=True)
class Recipe:
    seed: int = 0
    wearers: int = 4
    scenarios: int = 30
    entries: int = 19_500
    quiet_hours: float = 0.0
    pixels: bool = True


@dataclass(frozen=True, slots=True)
class Built:
    pixels: bool
    kinds: dict[str, int]
    areas: dict[str, int]


@dataclass(frozen=True, slots=True)
class _Wearer:
    name: str
    split: str
    routine: list[Recording]
    filmed: list[Recording]


def build_cases(
    dataset: Dataset, bank: Sequence[Scenario], out: Path, recipe: Recipe, progress: Progress = silent
) -> Built:
    """No two wearers share a participant, a video or a scenario. The folder appears whole or not at all."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: already holds something; name a new folder")
    rng = random.Random(recipe.seed)
    pixels = recipe.pixels and any(recording.video for recording in dataset.recordings)
    wearers = _wearers(dataset, recipe.wearers, pixels, rng)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        folder = _Folder(Path(scratch) / "cases", pixels)
        unused, voices = rng.sample(list(bank), len(bank)), sorted({scenario.voice for scenario in bank})
        for number, wearer in enumerate(wearers):
            # A wearer keeps to one voice for as long as its scenarios last.
            offered = sorted(unused, key=lambda scenario: scenario.voice != voices[number % len(voices)])
            used = folder.add_wearer(wearer, offered, recipe, rng, progress)
            unused = [scenario for scenario in unused if scenario.id not in used]
        if not folder.cases:
            raise InputError(f"No scenario's trigger is narrated in the {dataset.name} recordings that can be used.")
        folder.finish(dataset, wearers, recipe)
        if out.is_dir():
            out.rmdir()
        folder.path.rename(out)
    areas = Counter(label["area"] for label in folder.labels if label.get("area"))
    return Built(pixels, dict(Counter(label["kind"] for label in folder.labels).most_common()), dict(areas))


def _wearers(dataset: Dataset, count: int, pixels: bool, rng: random.Random) -> list[_Wearer]:
    """Deals out the participants, each to the wearer who has least to cut cases from so far."""
    people: dict[str, list[Recording]] = defaultdict(list)
    for recording in dataset.recordings:
        people[recording.wearer].append(recording)

    def material(recordings: Iterable[Recording]) -> tuple[int, int]:
        sizes = [(len(recording.actions), bool(recording.video) or not pixels) for recording in recordings]
        return sum(size for size, usable in sizes if usable), sum(size for size, _ in sizes)

    hands: list[list[Recording]] = [[] for _ in range(count)]
    for person in sorted(rng.sample(sorted(people), len(people)), key=lambda p: not material(people[p])[0]):
        min(hands, key=material if material(people[person])[0] else len).extend(people[person])
    wearers = []
    for number, hand in enumerate(hands, 1):
        hand = sorted(rng.sample(hand, len(hand)), key=lambda recording: pixels and bool(recording.video))
        unfilmed = sum(pixels and not recording.video for recording in hand)
        cut = unfilmed or max(1, round(ROUTINE_SHARE * len(hand)))
        if not hand[cut:]:
            raise InputError(
                f"There are too few {dataset.name} recordings for {count} wearer(s): each needs participants of its "
                f"own, with one recording for its history and another{', with its video,' if pixels else ''} for its "
                f"cases. Lower --wearers{', or pass --narrations' if pixels else ''}."
            )
        wearers.append(_Wearer(f"w{number}", "train" if number <= count // 2 else "test", hand[:cut], hand[cut:]))
    return wearers


class _Folder:
    def __init__(self, path: Path, pixels: bool) -> None:
        self.path, self._pixels = path, pixels
        self.cases: list[Record] = []
        self.labels: list[Record] = []
        (path / "sources").mkdir(parents=True)
        (path / "histories").mkdir()

    def add_wearer(
        self, wearer: _Wearer, bank: Sequence[Scenario], recipe: Recipe, rng: random.Random, progress: Progress
    ) -> set[str]:
        """Returns the ids of the scenarios that it used up."""
        footage = Footage(wearer.filmed)
        scenarios = cast([scenario for scenario in bank if scenario.trigger], footage, recipe.scenarios)
        if len(scenarios) < recipe.scenarios:
            log.info("%s: the recordings can set off only %s of the scenarios left.", wearer.name, len(scenarios))
        remarks = [scenario for scenario in bank if not scenario.trigger][: int(REMARKS_PER_SCENARIO * len(scenarios))]
        entries, evidence = write_year(wearer.name, scenarios + remarks, wearer.routine, recipe.entries, rng)
        write_json_lines(self.path / "histories" / f"{wearer.name}.jsonl", entries)
        plans = list(plan_cases(scenarios, footage, rng))
        for done, plan in enumerate(rng.sample(plans, len(plans)), 1):
            self._add_case(wearer, plan, evidence)
            progress(f"Cutting the cases of {wearer.name}", done, len(plans))
        seconds = recipe.quiet_hours * 3600
        if actions := footage.without(barred_by(scenarios, footage), seconds):
            name, start = f"{wearer.name}-day", WEEK + timedelta(hours=10)
            self._add(wearer, name, self._narration(name, actions), start.isoformat(), seconds)
            self.labels.append({"id": name, "kind": "quiet_day", "window": None})
        return {scenario.id for scenario in scenarios + remarks}

    def finish(self, dataset: Dataset, wearers: Sequence[_Wearer], recipe: Recipe) -> None:
        write_json_lines(self.path / "cases.jsonl", self.cases)
        write_json_lines(self.path / "labels.jsonl", self.labels)
        videos = {
            w.name: {"split": w.split, "history": [r.id for r in w.routine], "cases": [r.id for r in w.filmed]}
            for w in wearers
        }
        record = {"dataset": dataset.name, **asdict(recipe), "pixels": self._pixels, "videos": videos}
        (self.path / "build.json").write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")

    def _add_case(self, wearer: _Wearer, plan: Plan, evidence: dict[str, list[str]]) -> None:
        name, stretch, scenario = f"c{len(self.cases) + 1:04}", plan.stretch, plan.scenario
        if self._pixels and stretch.recording.video:
            source = f"sources/{name}.mp4"
            cut_clip(stretch.recording.video, stretch.start, stretch.seconds, self.path / source)
        else:
            source = self._narration(name, stretch.actions)
        self._add(wearer, name, source, plan.start.isoformat(), stretch.seconds)
        label: Record = {"id": name, "kind": plan.kind, "window": None}
        if scenario:
            label |= {"scenario": scenario.id, "voice": scenario.voice, "area": scenario.area}
        if scenario and scenario.calls_for_hint and plan.kind == scenario.kind:
            mention = [stem.lower() for stem in scenario.mention]
            label |= {"window": stretch.window, "evidence": evidence[scenario.id], "mention": mention}
        self.labels.append(label | {"video_id": stretch.recording.id, "offset_s": round(stretch.start, 2)})

    def _add(self, wearer: _Wearer, name: str, source: str, start: str, seconds: float) -> None:
        case = {"id": name, "history": wearer.name, "source": source, "start": start, "duration": seconds}
        self.cases.append(case | {"split": wearer.split})

    def _narration(self, name: str, actions: Sequence[Action]) -> str:
        write_json_lines(self.path / (source := f"sources/{name}.jsonl"), map(asdict, actions))
        return source
