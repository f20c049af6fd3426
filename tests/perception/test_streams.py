import errno
import io
import logging
import os
import pty
import socket
import subprocess
import sys
import threading
import time
import traceback
import wave
from contextlib import contextmanager, suppress

import av
import numpy as np
import pytest
from stream_servers import MjpegServer, RtspServer, WebServer
from support import marked, tag_rotation, write_video

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.perception import pictures
from egocue.perception.streams import Capture, backlog, decoding, is_live, reading, sources
from egocue.perception.streams.backlog import Backlog, Coded

RATE = 20
PATIENT = 30.0
"""A stall limit that a busy machine does not reach."""


def numbered(n):
    image = np.full((64, 128, 3), 90, np.uint8)
    image[:32] = np.repeat([255 * (n >> bit & 1) for bit in range(8)], 16)[:, None]
    return image


def number_of(picture):
    image = picture()
    return sum(int(image[16, 16 * bit + 8, 0] > 128) << bit for bit in range(8))


def write_numbered(path, count, **more):
    return write_video(path, [numbered(n % 256) for n in range(count)], rate=RATE, **{"options": {"g": "5"}, **more})


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """A minute of numbered frames, with a tone of 440 Hz."""
    path = tmp_path_factory.mktemp("streams") / "numbered.mp4"
    tone = np.sin(2 * np.pi * 440 * np.arange(60 * 8000, dtype=np.float32) / 8000)[None] / 2
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", RATE, {"g": "5", "preset": "ultrafast"}, width=128, height=64)
        sound = output.add_stream("aac", 8000, layout="mono")
        samples = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
        samples.sample_rate, samples.pts = 8000, 0
        output.mux(sound.encode(samples) + sound.encode())
        for n in range(60 * RATE):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(numbered(n % 256), "rgb24")))
        output.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def short_video(tmp_path_factory):
    return write_numbered(tmp_path_factory.mktemp("streams") / "short.mp4", 10)


@pytest.fixture(params=["rtsp", "mjpeg"])
def make_server(request, video, short_video):
    return lambda **more: RtspServer(video, **more) if request.param == "rtsp" else MjpegServer(short_video, **more)


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


@pytest.fixture
def watch(caplog, monkeypatch):
    """Starts a capture, whose `frames` are its pictures."""
    caplog.set_level(logging.INFO, "egocue")
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(reading, "LONGEST_WAIT", 0.25)
    captures = []

    def start(source, stall_seconds=PATIENT, **more):
        frames = []
        captures.append(Capture(str(source), frames.append, stall_seconds=stall_seconds, **more))
        captures[-1].frames = frames
        captures[-1].start()
        return captures[-1]

    yield start
    for capture in captures:
        capture.close()


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def more_frames(capture, count=3):
    enough = len(capture.frames) + count
    until(lambda: len(capture.frames) >= enough)


def fault_of(capture):
    assert capture.ended.wait(20)
    assert capture.state == "ended"
    return capture.fault and str(capture.fault)


def send(fifo, data):
    with suppress(BrokenPipeError):
        fifo.write_bytes(data)


def serving(data, kind="application/octet-stream", *, with_length=True):
    def respond(request):
        request.begin(200, {"Content-Type": kind} | ({"Content-Length": len(data)} if with_length else {}))
        request.wfile.write(data)

    return WebServer(respond)


@contextmanager
def standard_input(descriptor):
    saved = os.dup(0)
    os.dup2(descriptor, 0)
    try:
        yield
    finally:
        os.dup2(saved, 0)
        os.close(saved)


def test_what_is_live(tmp_path, fifo, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1").write_text("a file")
    assert all(map(is_live, ["0", "/dev/video2", "RTSP://camera/" + "a" * 5000, "ftp://a/b", "-", fifo]))
    assert not any(map(is_live, ["1", "missing.mp4", "clip-10:30.mp4", "2026.mp4", "", tmp_path]))


def test_a_server_that_is_restarted_is_announced_once_and_joined_again(make_server, watch, caplog, capfd):
    with make_server(login="bob:s3cret") as server:
        capture = watch(f"{server.url}?token=t0ken")
        more_frames(capture, 5)
        assert capture.state == "live"
        until(lambda: len(set(map(number_of, list(capture.frames)))) > 1)
        server.stop()
        until(lambda: capture.state == "stalled")
        server.restart(after=0.6)
        more_frames(capture)
        assert capture.state == "live"
        capture.close()
    assert [record.levelname for record in caplog.records] == ["WARNING", "INFO"]
    assert caplog.messages[0].startswith(f"Capture from {server.scheme}://127.0.0.1:{server.port} has stopped")
    assert caplog.messages[1].endswith("is back.")
    assert "s3cret" not in caplog.text
    assert "t0ken" not in caplog.text
    assert capfd.readouterr() == ("", "")


def test_a_server_that_falls_silent_is_announced_and_joined_again(make_server, watch, caplog):
    with make_server() as server:
        capture = watch(server.url, stall_seconds=0.7)
        more_frames(capture)
        server.freeze()
        until(lambda: capture.state == "stalled")
        assert "has stopped: no " in caplog.text
        time.sleep(0.3)
        server.thaw()
        more_frames(capture)
        assert capture.fault is None
        until(lambda: caplog.messages[-1].endswith("is back."))


def test_a_server_that_is_not_up_yet_is_waited_for(make_server, watch, caplog):
    with make_server() as server:
        server.stop()
        capture = watch(server.url)
        until(lambda: caplog.messages)
        assert "has not started: connection refused" in caplog.messages[0]
        assert capture.state == "connecting"
        server.start()
        more_frames(capture)
        assert caplog.messages[1].endswith("has started.")


def test_a_wrong_password_or_path_is_an_error_that_keeps_the_secret(make_server, watch):
    with make_server(login="bob:s3cret") as server:
        for url, status in [(server.url.replace("bob", "eve"), "401"), (f"{server.url[:-4]}pw=s3cret", "404")]:
            capture = watch(url)
            assert f"({status})" in fault_of(capture)
            assert "s3cret" not in "".join(traceback.format_exception(capture.fault))
            assert capture.fault.__context__ is None


def test_a_refusal_later_on_is_tried_again_less_and_less_often(short_video, watch, monkeypatch):
    monkeypatch.setattr(reading, "FIRST_WAIT", 0.05)
    monkeypatch.setattr(reading, "LONGEST_WAIT", 5.0)
    times = []
    with MjpegServer(short_video) as server:
        capture = watch(server.url)
        more_frames(capture)
    refusing = WebServer(lambda request: (times.append(time.monotonic()), request.begin(404)))
    refusing.port = server.port
    with refusing:
        until(lambda: len(times) >= 3)
    assert times[2] - times[1] >= 0.2
    assert capture.state == "stalled"


def test_rtsp_brings_its_sound(video, watch):
    sound = []
    with RtspServer(video) as server:
        watch(server.url, on_audio=sound.append)
        until(lambda: len(sound) >= 6)
    samples = np.concatenate([frame.to_ndarray()[0] for frame in sound[2:6]])
    peak = np.abs(np.fft.rfft(samples)).argmax() * sound[0].sample_rate / len(samples)
    assert peak == pytest.approx(440, abs=5)


@pytest.mark.parametrize("lengths", [True, False])
def test_mjpeg_skips_bad_frames_and_decodes_only_what_is_asked_for(short_video, watch, monkeypatch, lengths):
    decoded, decode = [], pictures._decoded
    monkeypatch.setattr(pictures, "_decoded", lambda data: decoded.append(data) or decode(data))
    server = MjpegServer(short_video, lengths=lengths)
    server.jpegs[2], server.jpegs[4] = b"not a picture", server.jpegs[4][:-40]
    with server:
        capture = watch(server.url)
        more_frames(capture, 9)
    capture.close()
    assert not decoded
    assert {2, 4}.isdisjoint(numbers := set(map(number_of, capture.frames)))
    assert max(numbers) > 4


@pytest.mark.parametrize(
    ("kind", "codec", "pix_fmt"),
    [
        ("h264", "libx264", "yuv420p"),
        ("mjpeg", "mjpeg", "yuvj420p"),
        ("mpegts", "libx264", "yuv420p"),
        ("yuv4mpegpipe", "wrapped_avframe", "yuv420p"),
    ],
)
def test_a_pipe_gives_frames_without_waiting_for_more(fifo, watch, kind, codec, pix_fmt):
    capture = watch(fifo)
    noise = np.random.default_rng(0).integers(0, 255, (30, 24, 128, 3), np.uint8)
    with av.open(str(fifo), "w", kind, container_options={"flush_packets": "1"}) as output:
        stream = output.add_stream(codec, RATE, {"tune": "zerolatency"}, width=128, height=88, pix_fmt=pix_fmt)
        for n in range(30):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.vstack([numbered(n), noise[n]]), "rgb24")))
        # A frame is known to be whole when the next begins, and MPEG-TS wraps it once more.
        until(lambda: capture.frames and number_of(capture.frames[-1]) >= 27)
    assert fault_of(capture) is None
    assert number_of(capture.frames[-1]) == 29


def test_a_silent_pipe_is_announced_and_damage_in_it_is_skipped(tmp_path, fifo, watch, caplog):
    data = write_numbered(tmp_path / "a.ts", 60).read_bytes()
    capture, half = watch(fifo, stall_seconds=0.3), len(data) // 2
    with fifo.open("wb", buffering=0) as pipe:
        pipe.write(data[:half])
        until(lambda: capture.state == "stalled")
        assert "has stopped: no frame for 0.3 s" in caplog.text
        pipe.write(np.random.default_rng(0).bytes(3000) + data[half + 500 :])
    assert fault_of(capture) is None
    assert number_of(capture.frames[-1]) == 59


def test_frames_are_upright_and_shrunk(tmp_path, fifo, watch):
    sideways = np.ascontiguousarray(np.rot90(marked(1536, 64)))
    tag_rotation(write_video(tmp_path / "a.mp4", [sideways] * 3, container_options={"movflags": "faststart"}), 90)
    capture = watch(fifo)
    send(fifo, (tmp_path / "a.mp4").read_bytes())
    assert fault_of(capture) is None
    image = capture.frames[0]()
    assert image.shape == (32, 768, 3)
    assert image[5, 5].min() > 200 > 150 > image[-5, -5].max()


def sound_file():
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "holds no video"), (b"my shopping list\n" * 200, "holds no video"), (sound_file(), "only audio")],
    ids=["empty", "text", "sound"],
)
def test_a_pipe_without_video_is_an_error(fifo, watch, data, cause):
    capture = watch(fifo)
    send(fifo, data)
    assert cause in fault_of(capture)


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"), [("a.ts", "libx264", "yuv420p"), ("a.mjpeg", "mjpeg", "yuvj420p")]
)
def test_oversized_frames_are_refused(tmp_path, fifo, watch, monkeypatch, name, codec, pix_fmt):
    monkeypatch.setattr(limits, "FRAME_PIXELS", 8000)
    capture = watch(fifo)
    send(fifo, write_numbered(tmp_path / name, 5, codec=codec, pix_fmt=pix_fmt).read_bytes())
    assert "128x64 are over the limit" in fault_of(capture)
    assert not capture.frames


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("9999", "camera 9999: no such camera"),
        ("file://bob:s3cret@127.0.0.1/a.mp4", "file:// is not supported"),
        ("rtsp://bob:s3cret/more@127.0.0.1/live", "write / ? # as %2F"),
        ("http://bob:s3cret@127.0.0.1:99999/", "no valid host and port"),
        ("rtsp:/bob:s3cret@127.0.0.1", "not a camera"),
    ],
)
def test_an_unusable_source_is_refused_at_once(source, cause):
    with pytest.raises(InputError) as refusal:
        Capture(source, print, stall_seconds=1)
    assert cause in str(refusal.value)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("rtsp://bob:p@ss@127.0.0.1:554/user=bob&password=x?token=y", "rtsp://127.0.0.1:554"),
        ("HTTP://[::1]:80?token=y", "http://[::1]:80"),
        ("rtsp://bob:1234/5@127.0.0.1/live", "the rtsp stream"),
    ],
)
def test_a_name_holds_no_secret(source, name):
    assert Capture(source, print, stall_seconds=1).name == name


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for a V4L2 device")
def test_a_camera_without_mjpeg_is_used_and_a_busy_one_is_named(tmp_path, watch, monkeypatch):
    raw, real_open, is_busy = write_numbered(tmp_path / "a.nut", 3, codec="rawvideo"), av.open, False

    def open_device(device, format, container_options):
        assert (device, format) == ("/dev/video7", "v4l2")
        if is_busy or "input_format" in container_options:
            av.error.err_check(-errno.EBUSY if is_busy else -errno.EINVAL)
        return real_open(str(raw))

    monkeypatch.setattr(av, "open", open_device)
    monkeypatch.setattr(sources, "_mode_of", lambda path: 0o20660)
    capture = watch("7")
    more_frames(capture)
    capture.close()
    assert list(map(number_of, capture.frames[:3])) == [0, 1, 2]
    is_busy = True
    assert fault_of(watch("7")) == "camera 7: another program is using it"


def test_a_terminal_is_refused():
    descriptors = pty.openpty()
    with standard_input(descriptors[1]), pytest.raises(InputError, match="is a terminal"):
        Capture("-", print, stall_seconds=1)
    for descriptor in descriptors:
        os.close(descriptor)


def test_a_file_on_standard_input_is_played_at_its_pace(tmp_path, watch):
    with write_numbered(tmp_path / "a.ts", 15).open("rb") as file, standard_input(file.fileno()):
        began, capture = time.monotonic(), watch("-")
        assert fault_of(capture) is None
    assert time.monotonic() - began > 0.6
    assert number_of(capture.frames[-1]) == 14


def test_a_file_on_a_web_server_is_played_once_at_its_pace(tmp_path, watch, caplog):
    data = write_numbered(tmp_path / "a.mp4", 15, container_options={"movflags": "faststart"}).read_bytes()
    with serving(data) as server:
        began, capture = time.monotonic(), watch(server.url)
        assert fault_of(capture) is None
    assert time.monotonic() - began > 0.6
    assert (number_of(capture.frames[-1]), server.requests, caplog.messages) == (14, 1, [])


def test_a_recording_that_passes_for_a_stream_is_not_repeated(tmp_path, watch, caplog):
    data = write_video(tmp_path / "a.ts", [marked()] * 60, rate=1).read_bytes()
    with serving(data, with_length=False) as server:
        assert fault_of(watch(server.url)) is None
    assert "faster than it plays" in caplog.text


def test_an_mp4_with_its_index_at_the_end_cannot_be_piped(video, fifo, watch):
    capture = watch(fifo)
    send(fifo, video.read_bytes())
    assert "save it, and give the file" in fault_of(capture)


def test_a_web_page_is_an_error(watch):
    with serving(b"<html><img src='stream.mjpg'></html>", "text/html") as server:
        assert "not of a page" in fault_of(watch(server.url))


def test_a_source_cannot_have_a_local_file_played(tmp_path, fifo, watch, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    private = write_numbered(tmp_path / "private.ts", 10)
    piped = watch(fifo)
    send(fifo, b"ffconcat version 1.0\nfile private.ts\n")
    assert fault_of(piped)
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfile://{private}\n#EXT-X-ENDLIST\n".encode()
    with serving(playlist, "application/vnd.apple.mpegurl") as server:
        listed = watch(server.url)
        assert fault_of(listed)
    assert not piped.frames + listed.frames


def test_bare_tcp(tmp_path, watch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        capture = watch(f"tcp://127.0.0.1:{listener.getsockname()[1]}")
        with listener.accept()[0] as connection:
            connection.sendall(write_numbered(tmp_path / "a.h264", 200, options={"g": "5", "bf": "0"}).read_bytes())
            until(lambda: capture.frames and number_of(capture.frames[-1]) > 100)


def test_a_slow_decoder_skips_to_the_newest_frames(tmp_path, fifo):
    numbers, released = [], threading.Event()
    capture = Capture(str(fifo), lambda p: (released.wait(20), numbers.append(number_of(p))), stall_seconds=PATIENT)
    capture.start()
    send(fifo, write_numbered(tmp_path / "a.ts", 200).read_bytes())
    until(lambda: not capture._threads[1].is_alive())
    released.set()
    assert fault_of(capture) is None
    assert numbers == sorted(numbers)
    assert numbers[-1] == 199
    assert len(numbers) < 30


def decode_large(tmp_path, numbers, options):
    """The number that each packet's newest picture shows, and which pictures were decoded anew."""
    images = [np.pad(numbered(n), ((0, 0), (0, 672), (0, 0))) for n in numbers]
    write_video(tmp_path / "a.ts", images, options={"g": "10", "sc_threshold": "0", "qp": "20"} | options)
    with av.open(str(tmp_path / "a.ts")) as container:
        decoder = decoding.Decoder(container.streams.video[0].codec_context)
        pictures = [decoder.pictures(packet) for packet in container.demux()]
    return [number_of(some[-1]) if some else None for some in pictures], {p for some in pictures[40:] for p in some}


@pytest.mark.parametrize(("b_frames", "delay"), [("0", 0), ("2", 2)])
def test_a_still_scene_is_hardly_decoded_yet_a_change_shows_at_once(tmp_path, monkeypatch, b_frames, delay):
    monkeypatch.setattr(decoding, "LONGEST_REST", PATIENT)
    shown, decoded = decode_large(tmp_path, [1] * 95 + [254] * 5, {"bf": b_frames})
    assert shown[delay:93] == [1] * (93 - delay)
    assert shown[95 + delay] == 254
    assert len(decoded) < 15


def test_a_change_that_does_not_wake_the_decoder_shows_at_the_next_key_frame(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "LONGEST_REST", PATIENT)
    monkeypatch.setattr(decoding, "WAKING_GROWTH", 1000)
    shown, _ = decode_large(tmp_path, [1] * 55 + list(range(55, 80)), {"bf": "0"})
    assert shown[55:80] == [1] * 5 + list(range(60, 80))


def test_the_backlog_is_bounded_even_without_key_frames(monkeypatch):
    monkeypatch.setattr(backlog, "MOST_BYTES", 1000)
    queue, key = Backlog(), av.Packet(7)
    key.is_keyframe = True
    for packet in [*(av.Packet(400) for _ in range(5)), key, av.Packet(8)]:
        queue.put(Coded(packet, None))
    assert [item.packet.size for item in iter(lambda: queue.take(0), None)] == [7, 8]


def test_a_fault_in_a_callback_ends_the_capture(tmp_path, fifo):
    capture = Capture(str(fifo), lambda picture: 1 / 0, stall_seconds=PATIENT)
    capture.start()
    send(fifo, write_numbered(tmp_path / "a.ts", 5).read_bytes())
    assert "ZeroDivisionError" in fault_of(capture)


def test_closing_is_quick_and_the_process_exits_while_sources_are_blocked(fifo):
    script = """if True:
        import sys, time
        from egocue.perception.streams import Capture
        captures = [Capture(source, print, stall_seconds=600) for source in sys.argv[1:]]
        for capture in captures:
            capture.start()
        time.sleep(0.3)
        for capture in captures:
            began = time.monotonic()
            capture.close()
            assert time.monotonic() - began < 3 and capture.state == "ended"
    """
    with socket.create_server(("127.0.0.1", 0)) as mute:
        urls = [f"{scheme}://127.0.0.1:{mute.getsockname()[1]}/" for scheme in ("rtsp", "http")]
        reader, writer = os.pipe()
        command = [sys.executable, "-c", script, "-", str(fifo), *urls]
        result = subprocess.run(
            command, stdin=reader, capture_output=True, timeout=60, env=os.environ | {"no_proxy": "*"}
        )
        os.close(reader)
        os.close(writer)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
