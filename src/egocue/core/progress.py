"""How long work reports its progress. The library prints nothing itself."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, int, int], None]
"""Called with the name of a task, the units done and the units in all."""


def silent(task: str, done: int, total: int) -> None:
    """Reports nothing."""


def in_batches(items: Sequence[T], size: int, task: str = "", progress: Progress = silent) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), size):
        progress(task, start, len(items))
        yield items[start : start + size]
    if items:
        progress(task, len(items), len(items))
