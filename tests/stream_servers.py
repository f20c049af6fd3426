"""Servers on loopback that play a video file at its own pace, from its start for each connection.

with RtspServer(video) as server:   # or MjpegServer
    ...                             # server.url
    server.stop()                   # as if its power were cut
    server.start()                  # on the same port
"""

import base64
import io
import itertools
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import pytest

RTSP_COMMAND = ["/usr/bin/python3", "-I", str(Path(__file__).with_name("rtsp_server.py"))]


class _Server:
    """`login` is user:password. `freeze` keeps connections open but silent, until `thaw`."""

    scheme = ""
    port = 0
    login = None

    @property
    def url(self):
        return f"{self.scheme}://{self.login + '@' if self.login else ''}127.0.0.1:{self.port}/live"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def restart(self, after=0.0):
        self.stop()
        time.sleep(after)
        self.start()


@cache
def has_rtsp_server():
    return bool(shutil.which(RTSP_COMMAND[0])) and not subprocess.run(RTSP_COMMAND, capture_output=True).returncode


class RtspServer(_Server):
    """Plays an MP4 of H.264, with its AAC track if it has one, and then ends the stream. Without GStreamer it skips."""

    scheme = "rtsp"

    def __init__(self, video, login=None):
        if not has_rtsp_server():
            pytest.skip("GStreamer's RTSP server is not installed; .ci/run lists the Debian packages")
        with av.open(f"file:{video}") as container:
            self._arguments = [str(video), "audio" if container.streams.audio else "silent", *filter(None, [login])]
        self.login, self._process = login, None

    def start(self):
        command = [*RTSP_COMMAND, str(self.port), *self._arguments]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.port = int(self._process.stdout.readline())

    def stop(self):
        if self._process:
            with self._process:
                self._process.kill()
            self._process = None

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)


class WebServer(_Server):
    """Answers each GET with `respond(request)`."""

    scheme = "http"

    def __init__(self, respond):
        self._respond, self._server = respond, None
        self.requests = 0

    def start(self):
        outer, stopped = self, threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                outer.requests += 1
                self.stopped = stopped
                with suppress(ConnectionError):
                    outer._respond(self)

            def begin(self, status, headers=()):
                self.send_response(status)
                for name, value in dict(headers).items():
                    self.send_header(name, str(value))
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self._server, self._stopped = ThreadingHTTPServer(("127.0.0.1", self.port), Handler), stopped
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self):
        if self._server:
            self._stopped.set()
            self._server.shutdown()
            self._server.server_close()
            self._server = None


class MjpegServer(WebServer):
    """Plays any video round and round, as multipart JPEG. `jpegs` may be changed before it starts."""

    def __init__(self, video, login=None, *, lengths=True):
        super().__init__(self._play)
        self.login, self._lengths, self._is_frozen, self.viewers = login, lengths, False, 0
        with av.open(f"file:{video}") as container:
            self._interval = 1 / float(container.streams.video[0].guessed_rate)
            self.jpegs = [_jpeg(frame) for frame in container.decode(video=0)]

    def freeze(self):
        self._is_frozen = True

    def thaw(self):
        self._is_frozen = False

    def _play(self, request):
        if self.login and request.headers["Authorization"] != f"Basic {base64.b64encode(self.login.encode()).decode()}":
            return request.begin(401, {"WWW-Authenticate": 'Basic realm="camera"'})
        if request.path.partition("?")[0] != "/live":
            return request.begin(404)
        request.begin(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        self.viewers += 1
        try:
            return self._send(request)
        finally:
            self.viewers -= 1

    def _send(self, request):
        began = time.monotonic()
        for n, jpeg in enumerate(itertools.cycle(self.jpegs)):
            if request.stopped.wait(began + n * self._interval - time.monotonic()):
                break
            length = b"Content-Length: %d\r\n" % len(jpeg) if self._lengths else b""
            if not self._is_frozen:
                request.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n%s\r\n%s\r\n" % (length, jpeg))


def _jpeg(frame):
    buffer = io.BytesIO()
    frame.to_image().save(buffer, "JPEG", quality=90)
    return buffer.getvalue()
