"""What the measures run on. Each piece is made when it is first needed, and kept in the work folder."""

import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, partial
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.memories import Image, short_id
from egocue.core.progress import Progress
from egocue.core.settings import Settings
from egocue.core.text_files import write_json_lines
from egocue.lab.bench import histories, videos
from egocue.lab.bench.processes import Job, Outcome
from egocue.store.store import Store


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    value: float
    unit: str


@dataclass
class Materials:
    work: Path
    footage: Sequence[Path]
    history: Path | None
    seconds: float
    hours: float
    moving: float
    settings: Settings
    progress: Progress

    def __post_init__(self) -> None:
        given = [*self.footage, *filter(None, [self.history])]
        if missing := [path for path in given if not path.is_file()]:
            raise InputError(f"{missing[0]}: no such file")
        self.work /= short_id("bench", [(path.name, path.stat().st_size) for path in given], self.settings.models)
        self.work.mkdir(parents=True, exist_ok=True, mode=0o700)  # It will hold a copy of the history.
        # A bench must switch on nobody's lights.
        self.settings = self.settings.model_copy(update={"actions": {}})

    @cached_property
    def year(self) -> list[histories.Line]:
        if not self.history:
            return histories.made_up_year()
        with tempfile.TemporaryDirectory() as scratch, closing(Store(Path(scratch))) as store:
            if not (lines := histories.read_year(self.history, store)):
                raise InputError(f"{self.history}: holds no entries")
        return lines

    @property
    def start(self) -> datetime:
        return self.year[-1][0] + timedelta(days=1)

    def video(self) -> Path:
        return self._video("moving", videos.moving(self.footage), self.seconds)

    def still_video(self, seconds: float) -> Path:
        first = next(itertools.islice(videos.moving(self.footage), videos.RATE, None))
        return self._video("still", itertools.repeat(first), seconds)

    def trigger_video(self, times: Sequence[float]) -> Path:
        frames = videos.with_cat(videos.moving(self.footage), times)
        return self._video("triggers", frames, times[-1] + videos.TRIGGER_SECONDS + 2)

    def long_video(self) -> Path:
        """Small and at a low rate, as only the sampled frames bear on memory."""
        frames, seconds = videos.with_rests(videos.moving(self.footage, 2), 2, self.moving), 600 / self.moving
        write = partial(videos.write_video, frames=frames, seconds=seconds, progress=self.progress, shrink=3, rate=2)
        clip = self._made(f"loop-{self.moving:g}.mp4", write)
        name = f"day-{self.moving:g}-{self.hours:g}.mp4"
        return self._made(name, lambda path: videos.write_looped(path, clip, self.hours * 3600))

    def ingest(self, years: int) -> Outcome:
        """Into a new home, which the other measures then start from."""
        records = histories.years_like(self.year, years)
        history = self._made(f"years-{years}.jsonl", partial(write_json_lines, records=records))
        home = self.work / f"home-{years}"
        with tempfile.TemporaryDirectory(dir=self.work) as scratch:
            draft = Path(scratch) / "home"
            outcome = Job(["ingest", history], draft, self.settings, self.progress).finish()
            shutil.rmtree(home, ignore_errors=True)
            draft.rename(home)
        (self.work / f"seconds-{years}").write_text(str(outcome.seconds), encoding="utf-8")
        return outcome

    def ingest_seconds(self, years: int) -> float:
        """Of the last such ingest in the work folder."""
        if not (record := self.work / f"seconds-{years}").exists():
            self.ingest(years)
        return float(record.read_text(encoding="utf-8"))

    @contextmanager
    def home(self, years: int = 1) -> Iterator[Path]:
        """A copy to use up."""
        if not (self.work / f"home-{years}").is_dir():
            self.ingest(years)
        with tempfile.TemporaryDirectory(dir=self.work) as scratch:
            yield shutil.copytree(self.work / f"home-{years}", Path(scratch) / "home")

    def watch(self, source: Path | str, home: Path, **changes: dict[str, object]) -> Job:
        """`changes` are to sections of the settings."""
        sections = {name: getattr(self.settings, name).model_copy(update=values) for name, values in changes.items()}
        arguments = ["run", source, "--json", "--start", self.start.isoformat()]
        return Job(arguments, home, self.settings.model_copy(update=sections), self.progress)

    def _video(self, name: str, frames: Iterator[Image], seconds: float) -> Path:
        return self._made(
            f"{name}-{seconds:g}.mp4", lambda path: videos.write_video(path, frames, seconds, self.progress)
        )

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        if not (path := self.work / name).exists():
            make(draft := self.work / f"{name}.part")
            draft.rename(path)
        return path
