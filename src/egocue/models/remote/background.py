"""Work that can be walked away from."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    """Unlike a pool's thread, this one does not keep an interrupted program waiting for a silent server."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # It is raised again for whoever still waits.
            future.set_exception(error)

    threading.Thread(target=run, name="egocue-endpoint", daemon=True).start()
    return future
