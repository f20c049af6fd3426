"""Reads a source's packets as they come, and connects again when it is lost."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import av
from av.container import InputContainer

from egocue.core.errors import InputError
from egocue.perception.streams.backlog import Backlog, Break, Coded
from egocue.perception.streams.decoding import Decoder
from egocue.perception.streams.sources import Source, cause_of
from egocue.perception.video import main_stream

log = logging.getLogger(__name__)

FIRST_WAIT = 0.25
LONGEST_WAIT = 5.0
STEADY_SECONDS = 10.0
"""After a connection that held this long, the waits start short again."""
_FAILURES = (av.FFmpegError, OSError, IndexError)  # PyAV raises IndexError for a track that appears midway.
_USUAL_INTERVAL = 1 / 25
_LONGEST_INTERVAL = 10.0
"""A longer step between timestamps is a jump of the sender's clock."""


class Reader:
    def __init__(
        self,
        source: Source,
        backlog: Backlog,
        on_audio: Callable[[av.AudioFrame], None] | None,
        stall_seconds: float,
        closed: threading.Event,
    ) -> None:
        self._source, self._backlog, self._on_audio = source, backlog, on_audio
        self._stall_seconds, self._closed = stall_seconds, closed
        self._connections = 0
        """How many have given video. After the first, even a refusal may pass: a server can be restarting."""

    def run(self) -> None:
        wait = FIRST_WAIT
        while not self._closed.is_set():
            began, before = time.monotonic(), self._connections
            outcome = self._connect()
            self._backlog.put(outcome)
            if outcome.is_final:
                return
            if self._connections > before and time.monotonic() - began > STEADY_SECONDS:
                wait = FIRST_WAIT
            self._closed.wait(wait)
            wait = min(2 * wait, LONGEST_WAIT)

    def _connect(self) -> Break:
        try:
            with self._source.open() as container:
                return self._read(container)
        except InputError as error:
            return Break(str(error).removeprefix(f"{self._source.name}: "), is_final=not self._connections)
        except _FAILURES as error:
            refusal = None if self._connections else self._source.refusal(error)
            return Break(refusal or cause_of(error), is_final=bool(refusal) or not self._source.reconnects)

    def _read(self, container: InputContainer) -> Break:
        is_first = not self._connections
        is_recording = is_first and self._source.is_recording(container)
        is_paced = is_recording or container.format.name == "hls"  # HLS comes a few seconds at a time.
        ends, clock = is_recording or not self._source.reconnects, _SourceClock()
        cause = self._queue_packets(container, clock, is_paced=is_paced, ends=ends)
        if is_first and not is_paced and self._source.may_be_recording(container) and clock.has_raced():
            log.warning(
                "%s came faster than it plays, so most of it was skipped. To watch a recording, give its file.",
                self._source.name,
            )
            return Break(is_final=True)
        if ends and not clock.packets and "mp4" in container.format.name:
            return Break("this MP4 cannot be played as it comes; save it, and give the file", is_final=True)
        if is_recording and not container.size:  # Closing the connection is the only end that it can have.
            return Break(is_final=True)
        return Break(cause, is_final=True) if ends else Break(cause or "the stream ended")

    def _queue_packets(
        self, container: InputContainer, clock: "_SourceClock", *, is_paced: bool, ends: bool
    ) -> str | None:
        """Until the end, or until a fault, whose cause is returned."""
        video = main_stream(container, self._source.name)
        decoder = Decoder(video.codec_context)
        sounds = [stream for stream in container.streams.audio if self._on_audio and stream.codec_context][:1]
        last_video = time.monotonic()
        try:
            for packet in container.demux(video, *sounds):
                # This also catches sound that goes on alone, and the stale frame that FFmpeg lets go as it gives up.
                if self._closed.is_set() or (not ends and time.monotonic() - last_video >= self._stall_seconds):
                    return "no video is arriving"
                if packet.stream.index != video.index:
                    self._hear(packet)
                elif packet.size:
                    self._connections += not clock.packets
                    clock.count(packet)
                    if is_paced:
                        self._closed.wait(clock.lead())
                    self._backlog.put(Coded(self._source.keep(packet), decoder))
                    last_video = time.monotonic()
                elif ends:  # An empty packet brings out the frames that the decoder still holds.
                    self._backlog.put(Coded(packet, decoder))
        except _FAILURES as error:
            return cause_of(error)
        return None

    def _hear(self, packet: "av.Packet[Any]") -> None:
        frames = []
        with suppress(av.FFmpegError):
            frames = packet.decode()
        for frame in frames:
            if self._on_audio and isinstance(frame, av.AudioFrame):
                self._on_audio(frame)


class _SourceClock:
    """How much video has come, by its own timestamps, against the time that it took."""

    def __init__(self) -> None:
        self.packets = 0
        self._began, self._played = time.monotonic(), 0.0
        self._stamp: float | None = None

    def count(self, packet: "av.Packet[Any]") -> None:
        stamp = float(packet.dts * packet.time_base) if packet.dts is not None else None
        if self.packets:
            step = -1.0 if stamp is None or self._stamp is None else stamp - self._stamp
            length = float(packet.duration * packet.time_base) if packet.duration else _USUAL_INTERVAL
            self._played += step if 0 <= step < _LONGEST_INTERVAL else min(length, _LONGEST_INTERVAL)
        self.packets, self._stamp = self.packets + 1, stamp

    def lead(self) -> float:
        return self._played - (time.monotonic() - self._began)

    def has_raced(self) -> bool:
        return self._played > 4 * (time.monotonic() - self._began) + 2
