"""Runs a command in a new process, as a user would, and watches its time and memory."""

import json
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any

import psutil

from egocue.core.errors import EgocueError
from egocue.core.progress import Progress
from egocue.core.settings import Settings

POLL_SECONDS = 0.05
_PROGRESS = re.compile(r"(.+): (\d+) of (\d+)$")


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

    def finish(self, feed: Callable[[IO[bytes]], object] | None = None) -> Outcome:
        """`feed` writes its standard input."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "settings.json").write_text(self.settings.model_dump_json(), encoding="utf-8")
            command = [sys.executable, "-P", "-m", self.module, scratch, *map(str, self.arguments)]
            environment = os.environ | {"EGOCUE_HOME": str(self.home)}
            outcome, errors = Outcome(time.time()), list[tuple[float, str]]()
            with Popen(command, stdin=PIPE if feed else DEVNULL, stdout=PIPE, stderr=PIPE, env=environment) as child:
                threads = [
                    threading.Thread(target=_read, args=(stream, lines, outcome.began))
                    for stream, lines in ((child.stdout, outcome.lines), (child.stderr, errors))
                ]
                threads += [threading.Thread(target=_write, args=(child.stdin, feed))] if feed else []
                for thread in threads:
                    thread.start()
                try:
                    self._follow(child, outcome, errors)
                finally:
                    child.kill()
                    for thread in threads:
                        thread.join()
            if child.returncode:
                cause = errors[-1][1].strip().removeprefix("Error: ") if errors else f"status {child.returncode}"
                raise EgocueError(f"The bench's `{self.arguments[0]}` failed: {cause}")
            outcome.notes = json.loads((folder / "notes.json").read_text(encoding="utf-8"))
        return outcome

    def _follow(self, child: "Popen[bytes]", outcome: Outcome, errors: list[tuple[float, str]]) -> None:
        """Samples the process, and passes its progress on."""
        process = psutil.Process(child.pid)
        while child.poll() is None:
            with suppress(psutil.Error):
                outcome.peak_bytes = max(outcome.peak_bytes, process.memory_info().rss)
                outcome.cpu.append((time.time() - outcome.began, sum(process.cpu_times()[:2])))
            if errors and (told := _PROGRESS.match(errors[-1][1].replace(",", ""))):
                self.progress(told[1], int(told[2]), int(told[3]))
            time.sleep(POLL_SECONDS)
        outcome.seconds = time.time() - outcome.began
        self.progress("", 1, 1)


def _read(stream: IO[bytes], lines: list[tuple[float, str]], began: float) -> None:
    for line in stream:
        lines.append((time.time() - began, line.decode(errors="replace")))


def _write(stream: IO[bytes], feed: Callable[[IO[bytes]], object]) -> None:
    with suppress(OSError), stream:
        feed(stream)
