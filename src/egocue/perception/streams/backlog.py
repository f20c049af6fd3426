"""The bounded queue between the thread that reads a source and the one that decodes it."""

import threading
from collections import deque
from dataclasses import dataclass
from typing import Any

import av

from egocue.perception.streams.decoding import Decoder

LAGGING_PACKETS = 8
MOST_PACKETS = 600
MOST_BYTES = 64 * 2**20


@dataclass(frozen=True, slots=True)
class Coded:
    packet: "av.Packet[Any]"
    decoder: Decoder


@dataclass(frozen=True, slots=True)
class Break:
    """A connection is over. With no cause, a pipe or a recording has come to its end."""

    cause: str | None = None
    is_final: bool = False


class Backlog:
    """A decoder that lags is moved on to the newest key frame, since what lies between depends on earlier frames."""

    def __init__(self) -> None:
        self._items = deque[Coded | Break]()
        self._bytes = 0
        self._awaits_key_frame = False
        self._changed = threading.Condition()

    def put(self, item: Coded | Break) -> None:
        with self._changed:
            if isinstance(item, Coded):
                is_full = len(self._items) >= MOST_PACKETS or self._bytes >= MOST_BYTES
                is_key = item.packet.is_keyframe
                if is_full or (is_key and len(self._items) >= LAGGING_PACKETS):
                    self._items.clear()
                    self._bytes, self._awaits_key_frame = 0, True
                if self._awaits_key_frame and not is_key:
                    return
                self._bytes, self._awaits_key_frame = self._bytes + item.packet.size, False
            self._items.append(item)
            self._changed.notify()

    def take(self, timeout: float) -> Coded | Break | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._items, timeout):
                return None
            item = self._items.popleft()
            self._bytes -= item.packet.size if isinstance(item, Coded) else 0
            return item
