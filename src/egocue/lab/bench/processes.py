"""Runs a command in a new process, as a user would, and watches its time and memory."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import psutil

from egocue.core.errors import EgocueError
from egocue.core.progress import Progress
from egocue.core.settings import Settings

POLL_SECONDS = 0.05


@dataclass
class Outcome:
    """Times are seconds since the process was started."""

    began: float
    """By `time.time`."""
    seconds: float = 0.0
    peak_bytes: int = 0
    cpu: list[tuple[float, float]] = field(default_factory=list)
    """The processor time spent so far."""
    lines: list[tuple[float, str]] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Job:
    arguments: Sequence[object]
    home: Path
    settings: Settings
    progress: Progress
    module: str = "egocue.lab.bench.probe"
    """It is given a folder that holds settings.json, and leaves notes.json there."""

    def finish(self, feed: Callable[[IO[bytes]], object] | None = None, source_seconds: float = 0) -> Outcome:
        """`feed` writes its standard input."""
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as errors:
            folder = Path(scratch)
            (folder / "settings.json").write_text(self.settings.model_dump_json(), encoding="utf-8")
            command = [sys.executable, "-P", "-m", self.module, scratch, *map(str, self.arguments)]
            environment = os.environ | {"EGOCUE_HOME": str(self.home)}
            outcome, given = Outcome(time.time()), subprocess.PIPE if feed else subprocess.DEVNULL
            with subprocess.Popen(
                command, stdin=given, stdout=subprocess.PIPE, stderr=errors, env=environment
            ) as child:
                threads = [threading.Thread(target=_read, args=(child.stdout, outcome))]
                threads += [threading.Thread(target=_write, args=(child.stdin, feed))] if feed else []
                for thread in threads:
                    thread.start()
                try:
                    self._follow(child, outcome, folder / "seconds", source_seconds)
                finally:
                    child.kill()
                    for thread in threads:
                        thread.join()
            if child.returncode:
                errors.seek(0)
                cause = (errors.read().decode(errors="replace").strip().splitlines() or ["no message"])[-1]
                raise EgocueError(f"The bench's `{self.arguments[0]}` failed: {cause.removeprefix('Error: ')}")
            outcome.notes = json.loads((folder / "notes.json").read_text(encoding="utf-8"))
        return outcome

    def _follow(self, child: "subprocess.Popen[bytes]", outcome: Outcome, reached: Path, total: float) -> None:
        process, task = psutil.Process(child.pid), f"Seconds of `{self.arguments[0]}`"
        while child.poll() is None:
            outcome.seconds = done = time.time() - outcome.began
            with suppress(psutil.Error):
                outcome.peak_bytes = max(outcome.peak_bytes, process.memory_info().rss)
                outcome.cpu.append((outcome.seconds, sum(process.cpu_times()[:2])))
            with suppress(OSError, ValueError):
                done = int(reached.read_text(encoding="utf-8")) if total else done
            self.progress(task, int(done), max(int(total), int(done) + 1))
            time.sleep(POLL_SECONDS)
        outcome.seconds = time.time() - outcome.began
        self.progress(task, 1, 1)


def _read(stream: IO[bytes], outcome: Outcome) -> None:
    outcome.lines.extend((time.time() - outcome.began, line.decode()) for line in stream)


def _write(stream: IO[bytes], feed: Callable[[IO[bytes]], object]) -> None:
    with suppress(OSError), stream:
        feed(stream)
