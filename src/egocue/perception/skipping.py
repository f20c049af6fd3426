"""Spares the decoder the packets that no wanted frame depends on. The wanted frames come out exactly the same."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import av
from av.video.codeccontext import VideoCodecContext

CODECS = ("h264", "hevc", "vp8", "vp9", "av1", "mjpeg")
"""Those whose key frames can be trusted to stand alone."""
LONGEST_RUN = 600
_SLACK = 1e-5

Packets = list["av.Packet[Any]"]


def needed(
    packets: Iterable["av.Packet[Any]"], decoder: VideoCodecContext, unwanted: Callable[[], tuple[float, float]]
) -> Iterator["av.Packet[Any]"]:
    """`unwanted` gives the timestamps of the last frame that came out and of the next one that is wanted."""
    for run, next_key in _runs(packets):
        times = [_time(packet) for packet in run]
        for at, packet in enumerate(run):
            last, wanted = unwanted()
            if last < next_key <= wanted + _SLACK and all(last < time < wanted - _SLACK for time in times[at:]):
                decoder.flush_buffers()
                break
            decoder.skip_frame = "NONREF" if last < times[at] < wanted - _SLACK else "DEFAULT"
            yield packet


def _runs(packets: Iterable["av.Packet[Any]"]) -> Iterator[tuple[Packets, float]]:
    """The packets from one key frame to the next, with that one's timestamp, or NaN."""
    run: Packets = []
    for packet in packets:
        if run and (packet.is_keyframe or len(run) == LONGEST_RUN):
            yield run, _time(packet) if packet.is_keyframe and packet.size else float("nan")
            run = []
        run.append(packet)
    yield run, float("nan")


def _time(packet: "av.Packet[Any]") -> float:
    return float("nan") if packet.pts is None or packet.time_base is None else float(packet.pts * packet.time_base)
