import os
import pty
import signal
import subprocess
import threading
from contextlib import suppress

import av
import numpy as np
import pytest
from running import Running
from stream_servers import MjpegServer, RtspServer
from support import CAT, photograph, read_lines, until, write_stills, write_video


@pytest.fixture
def warned(assistant, home):
    assistant.tell(CAT, "2026-05-01")
    (home / "settings.toml").write_text("[perception]\ncaptions = false\n")
    return assistant


@pytest.mark.parametrize(("serve", "number"), [(RtspServer, signal.SIGTERM), (MjpegServer, signal.SIGINT)])
def test_a_stream_is_watched_through_a_restart_and_stops_cleanly(warned, home, tmp_path, serve, number):
    images = [photograph(name, n / 40) for name in ("chelsea", "coffee") for n in range(40)]
    clip = write_video(tmp_path / "clip.mp4", images, options={"g": "5", "bf": "0"})
    with serve(clip, login="me:hunter2") as server, Running(server.url, "--json") as run:
        until(lambda: run.out)
        server.stop()
        run.says("has stopped")
        told = warned.tell("Next time I have a cup of coffee, remind me to take my vitamins.")
        server.start()
        run.says("is back")
        until(lambda: len(run.out) == 2)
        assert run.stop(number) == 0
    assert [hint["kind"] for hint in read_lines("".join(run.out))] == ["recall", "intent"]
    assert (warned.log()[-1].evidence, warned.log()[-1].status) == ((told.id,), "delivered")
    assert run.err[-1] == "Stopped, with 2 hints.\n"
    assert "hunter2" not in "".join(run.err)
    assert not any(b"hunter2" in path.read_bytes() for path in home.iterdir())


def test_a_sideways_pipe_is_rendered_upright_under_a_status_line(warned, tmp_path):
    clip = write_video(tmp_path / "clip.mp4", [np.rot90(photograph("chelsea", n / 20)).copy() for n in range(20)])
    (terminal, child_side), screen, stopped = pty.openpty(), bytearray(), threading.Event()

    def feed(pipe):
        with suppress(OSError), pipe:
            for jpeg in MjpegServer(clip).jpegs * 100:
                pipe.write(jpeg)
                pipe.flush()
                if stopped.wait(0.1):
                    return

    def has_shown_the_hint():
        with suppress(BlockingIOError):
            screen.extend(os.read(terminal, 4096))
        return b"frames/s, lag" in screen and b"last hint at" in screen

    os.set_blocking(terminal, False)
    with Running(
        "-", "--rotate", 90, "--render", tmp_path / "out.mp4", stdin=subprocess.PIPE, stderr=child_side
    ) as run:
        threading.Thread(target=feed, args=(run.stdin,)).start()
        until(has_shown_the_hint)
        stopped.set()
        assert run.wait(30) == 0
    with av.open(tmp_path / "out.mp4") as rendered:
        assert {(frame.width, frame.height) for frame in rendered.decode(video=0)} == {(480, 360)}


def test_a_file_is_rendered_with_its_hint_and_never_over_itself(warned, egocue, tmp_path):
    clip = write_stills(tmp_path / "clip.mp4", ("chelsea", 3))
    assert "being watched" in egocue("run", clip, "--render", "clip.mp4", ok=False).stderr
    [hint] = read_lines(egocue("run", clip, "--render", "out.mp4", "--json").stdout)
    with av.open(tmp_path / "out.mp4") as rendered, av.open(clip) as plain:
        changes = {
            drawn.time: np.abs(
                drawn.to_ndarray(format="gray")[240:] - 1.0 * frame.to_ndarray(format="gray")[240:]
            ).mean()
            for drawn, frame in zip(rendered.decode(video=0), plain.decode(video=0), strict=False)
        }
    assert [change > 8 for change in changes.values()] == [t >= hint["t"] for t in changes]


def test_a_file_that_is_stopped_is_not_called_finished(warned, tmp_path):
    with Running(write_stills(tmp_path / "clip.mp4", ("chelsea", 3)), "--realtime", "--duration", 600) as run:
        until(lambda: run.out)
        assert (run.stop(signal.SIGTERM), run.err[-1]) == (130, "Stopped, with 1 hint.\n")


def test_a_camera_that_is_not_there_is_named(warned, egocue):
    assert "amera 97" in egocue("run", "97", ok=False).stderr
