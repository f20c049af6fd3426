"""Results go to standard output; progress, warnings and errors go to standard error."""

import json
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.0
"""A task shows no progress until it has taken this long."""
LINE_SECONDS = 10.0
"""How often progress is written where there is no terminal to redraw."""
STATUS_SECONDS = 60.0
"""The same for the status of a live run."""

_WRITING = threading.RLock()
_DRIVING = (*range(9), *range(11, 32), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
"""Codes that drive a terminal, break a line or turn text round."""
_SPELT_OUT = {code: rf"\u{code:04x}" for code in _DRIVING}
"""As in JSON, so that a record means the same."""


class _ProgressDisplay:
    def __init__(self) -> None:
        self._task, self._next_shown = "", 0.0
        self._bar: Progress | None = None

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if task != self._task or done >= total:
            self.clear()
            self._task, self._next_shown = task, now + QUIET_SECONDS
        elif now >= self._next_shown and sys.stderr.isatty():
            self._bar = self._bar or _new_bar(task)
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)
        elif now >= self._next_shown:
            self._next_shown = now + LINE_SECONDS
            print(f"{task}: {done:,} of {total:,}", file=sys.stderr)

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def _new_bar(task: str) -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=2)
    bar.add_task(task)
    bar.start()
    return bar


class _StatusLine:
    def __init__(self) -> None:
        self._shown, self._next_written = "", 0.0

    def __call__(self, text: str) -> None:
        if not sys.stderr.isatty():
            now = time.monotonic()
            self._next_written = self._next_written or now + 5 * QUIET_SECONDS
            if now >= self._next_written:
                self._next_written = now + STATUS_SECONDS
                tell_user(text)
        elif text != self._shown:
            from rich.cells import set_cell_size

            with _WRITING:
                self._shown, width = text, (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
                fitted = set_cell_size(text.translate(_SPELT_OUT), width).rstrip()
                print(f"\r{fitted}\x1b[K", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._shown:
            self._shown = ""
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


progress, status_line = _ProgressDisplay(), _StatusLine()


def _write(text: str, stream: TextIO) -> None:
    with _WRITING:
        progress.clear()
        status_line.clear()
        print(text.translate(_SPELT_OUT), file=stream, flush=True)


def show(text: str) -> None:
    _write(text, sys.stdout)


def show_record(record: Mapping[str, object]) -> None:
    show(json.dumps(record, ensure_ascii=False))


def show_table(rows: Sequence[Sequence[str]], say: Callable[[str], None] = show) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def tell_user(text: str) -> None:
    _write(text, sys.stderr)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def minutes(t: float) -> str:
    return f"{int(t) // 60}:{int(t) % 60:02}"


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell_user(f"{'Warning: ' if record.levelno >= logging.WARNING else ''}{record.getMessage()}")


def show_logs() -> None:
    logger = logging.getLogger("egocue")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Handler()]
