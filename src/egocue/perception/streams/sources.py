"""What a live source is called, how it is opened, and what its failures mean."""

import errno
import os
import re
import select
import stat
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from egocue.core.errors import InputError
from egocue.perception.pictures import JPEG_START

_SCHEME = re.compile(r"([a-zA-Z][\w+.-]+)://")
_AUTHORITY = re.compile(r"(?:[^/?#]*@)?((?:[\w.-]+|\[[\w:.%]+\])(?::(\d{1,5}))?)(?=[/?#]|$)")
_CAMERA = re.compile(r"[0-9]{1,4}|/dev/video[0-9]+|/dev/v4l/.+")
_RTSP, _HTTP = "tcp,tls,rtp,udp", "http,https,tcp,tls,crypto,httpproxy"
_PROTOCOLS = {"rtsp": _RTSP, "rtsps": _RTSP, "http": _HTTP, "https": _HTTP, "tcp": "tcp", "udp": "udp"}
"""All that FFmpeg may use for each scheme, whatever a redirect or a playlist asks for."""
_PROBING = {"analyzeduration": "500000", "fpsprobesize": "0"}
_OPENING_SECONDS = 5.0
_RECORDING_SECONDS = 10
"""A live MP4 gives the length of its first fragment as its own, so a shorter length proves nothing."""
_REFUSALS: dict[type[Exception], str] = {
    av.HTTPUnauthorizedError: "the server wants a user name and password, or refused those given (401)",
    av.HTTPForbiddenError: "the server forbids access (403)",
    av.HTTPNotFoundError: "the server has no stream at that path (404)",
    av.HTTPBadRequestError: "the server did not understand the request (400)",
}


def is_live(source: str | Path) -> bool:
    text = str(source)
    mode = _mode_of(text)
    if stat.S_ISREG(mode) and text != "/dev/stdin":
        return False
    return text in ("-", "/dev/stdin") or stat.S_ISFIFO(mode) or bool(_SCHEME.match(text) or _CAMERA.fullmatch(text))


class Source(ABC):
    name: str
    """Fit to print."""
    reconnects = True

    @abstractmethod
    def open(self) -> AbstractContextManager[InputContainer]: ...

    @abstractmethod
    def refusal(self, error: Exception) -> str | None:
        """The cause, if this is an error that waiting is unlikely to mend."""

    def is_recording(self, container: InputContainer) -> bool:
        """Whether it has an end, and comes as fast as it is read."""
        return False

    def may_be_recording(self, container: InputContainer) -> bool:
        return False

    def keep(self, packet: "av.Packet[Any]") -> "av.Packet[Any]":
        """The packet, fit to outlive the connection."""
        return packet


def source_named(text: str, stall_seconds: float, closed: threading.Event) -> Source:
    if scheme := _SCHEME.match(text):
        return Server(scheme[1].lower(), text[scheme.end() :], stall_seconds)
    return Camera(text) if _CAMERA.fullmatch(text) else Pipe(text, closed)


class Server(Source):
    def __init__(self, scheme: str, rest: str, stall_seconds: float) -> None:
        # No message repeats the URL. Some cameras take their password even in the path.
        if scheme not in _PROTOCOLS:
            raise InputError(f"{scheme}:// is not supported; a stream's URL starts with {', '.join(_PROTOCOLS)}.")
        authority = _AUTHORITY.match(rest)
        if not authority or int(authority[2] or 0) > 65535 or not rest.isprintable():
            raise InputError(f"The {scheme} URL has no valid host and port. In a password, write / ? # as %2F %3F %23.")
        # Before a later @, what looks like a host may be the start of a password.
        self.name = f"the {scheme} stream" if "@" in rest[authority.end() :] else f"{scheme}://{authority[1]}"
        self._url, self._scheme, self._stall_seconds = f"{scheme}://{rest}", scheme, stall_seconds

    def open(self) -> InputContainer:
        opening = max(self._stall_seconds, _OPENING_SECONDS)
        options = _PROBING | {
            "protocol_whitelist": _PROTOCOLS[self._scheme],
            "rtsp_flags": "prefer_tcp",
            "timeout": str(round(opening * 1e6)),  # PyAV's own timeouts do not cover closing.
        }
        timeout = (opening, self._stall_seconds)
        return av.open(self._url, container_options=options, timeout=timeout, metadata_errors="replace")

    def refusal(self, error: Exception) -> str | None:
        # RTSP reports "invalid data" also for a server that has not answered.
        if isinstance(error, av.InvalidDataError) and self._scheme.startswith("http"):
            return "what it sends is not video; give the URL of the stream itself, not of a page that shows it"
        return _REFUSALS.get(type(error))

    def is_recording(self, container: InputContainer) -> bool:
        if not self.may_be_recording(container):
            return False
        seconds = (container.duration or 0) / av.time_base
        if container.format.name == "hls":
            return seconds > 0
        return (container.size or 0) > 0 or seconds > _RECORDING_SECONDS

    def may_be_recording(self, container: InputContainer) -> bool:
        return self._scheme.startswith("http") and container.format.name != "mpjpeg"


class Camera(Source):
    def __init__(self, text: str) -> None:
        self.name = f"camera {text}"
        self._device = f"/dev/video{int(text)}" if text.isdigit() and sys.platform == "linux" else text
        if sys.platform not in ("linux", "darwin"):
            raise InputError(f"{self.name}: cameras work on Linux and macOS; here, pipe one in with ffmpeg")
        if sys.platform == "linux" and not _mode_of(self._device):
            present = ", ".join(sorted(map(str, Path("/dev").glob("video[0-9]*"))))
            raise InputError(f"{self.name}: no such camera; " + (f"there is {present}" if present else "none is found"))

    def open(self) -> InputContainer:
        options = _PROBING | {"video_size": "1280x720"}  # The driver gives the nearest size that it has.
        if sys.platform == "darwin":
            options |= {"framerate": "30", "pixel_format": "nv12"}
            return av.open(f"{self._device}:none", format="avfoundation", container_options=options)
        try:
            return av.open(self._device, format="v4l2", container_options=options | {"input_format": "mjpeg"})
        except av.FFmpegError as error:
            if error.errno != errno.EINVAL:
                raise
        return av.open(self._device, format="v4l2", container_options=options)

    def refusal(self, error: Exception) -> str | None:
        if isinstance(error, PermissionError):
            return "permission denied; your user may need to be in the group `video`"
        if getattr(error, "errno", None) == errno.EBUSY:
            return "another program is using it"
        return f"it gives no video ({cause_of(error)}); for a Raspberry Pi camera, pipe rpicam-vid in"

    def keep(self, packet: "av.Packet[Any]") -> "av.Packet[Any]":
        # The packet points into the driver's memory, which is unmapped when the camera is closed.
        copy: av.Packet[Any] = av.Packet(packet.size)
        copy.update(bytes(packet))
        copy.is_keyframe = packet.is_keyframe
        return copy


class Pipe(Source):
    reconnects = False

    def __init__(self, text: str, closed: threading.Event) -> None:
        self._path, self._closed = None if text in ("-", "/dev/stdin") else text, closed
        self.name = self._path or "standard input"
        if self._path and not stat.S_ISFIFO(_mode_of(self._path)):
            raise InputError("The source is not a camera, a stream's URL or a pipe.")
        if not self._path and os.isatty(0):
            raise InputError("Standard input is a terminal. Pipe video in, as in: rpicam-vid -t 0 -o - | egocue run -")

    @contextmanager
    def open(self) -> Iterator[InputContainer]:
        # Without O_NONBLOCK, opening a named pipe waits for its writer and cannot be called off.
        descriptor = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK) if self._path else os.dup(0)
        try:
            reader: Any = _PipeReader(descriptor, self._closed)
            options = _PROBING | {"protocol_whitelist": "none"}
            # FFmpeg would read a megabyte before it settled on MJPEG.
            kind = "mjpeg" if reader.peek().startswith(JPEG_START) else None
            with av.open(reader, "r", kind, container_options=options, metadata_errors="replace") as container:
                yield container
        finally:
            os.close(descriptor)

    def refusal(self, error: Exception) -> str | None:
        if isinstance(error, av.InvalidDataError | EOFError):
            return "the pipe holds no video; send H.264, MJPEG, MPEG-TS or Matroska"
        return cause_of(error)

    def is_recording(self, container: InputContainer) -> bool:
        return not self._path and stat.S_ISREG(os.fstat(0).st_mode)

    def may_be_recording(self, container: InputContainer) -> bool:
        return True


class _PipeReader:
    """Gives whatever has arrived, without waiting for more, and ends when the capture is closed."""

    def __init__(self, descriptor: int, closed: threading.Event) -> None:
        self._descriptor, self._closed = descriptor, closed
        self._peeked = b""

    def peek(self) -> bytes:
        self._peeked = self.read(len(JPEG_START))
        return self._peeked

    def read(self, size: int) -> bytes:
        if peeked := self._peeked:
            self._peeked = peeked[size:]
            return peeked[:size]
        while not self._closed.is_set():
            if sys.platform == "win32" or select.select([self._descriptor], [], [], 0.2)[0]:
                return os.read(self._descriptor, size)
        return b""


def cause_of(error: Exception) -> str:
    """In a few words. FFmpeg's full text is never used, since it holds the URL."""
    if isinstance(error, av.ExitError | TimeoutError):
        return "no answer"
    if isinstance(error, EOFError):
        return "the stream ended"
    if getattr(error, "errno", None) == errno.EIO:
        return "the connection was lost"
    cause = str(error if isinstance(error, InputError) else getattr(error, "strerror", None) or type(error).__name__)
    return cause[0].lower() + cause[1:].rstrip(".")


def _mode_of(path: str) -> int:
    try:
        return Path(path).stat().st_mode
    except (OSError, ValueError):
        return 0
