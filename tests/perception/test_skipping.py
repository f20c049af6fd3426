import itertools

import numpy as np
import pytest
from support import photograph, write_video

from egocue.perception.video import VideoFile

IMAGES = [photograph("coffee", n / 150)[:96, :128].copy() for n in range(150)]


def sampled(path, *, skips):
    """At uneven times, as after a blurred frame."""
    gaps, wanted, taken, decoded = itertools.cycle([1, 1, 0.15, 0.85, 2.5]), [0.0], [], 0
    with VideoFile(path) as video:
        for frame in video.frames((lambda: wanted[0]) if skips else None):
            decoded += 1
            if frame.t >= wanted[0] - 1e-6:
                taken.append((frame.t, frame.image()))
                wanted[0] += next(gaps)
    return taken, decoded


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("plain.mp4", "libx264", {"g": "15", "bf": "0"}),
        ("one key.mp4", "libx264", {"x264-params": "b-adapt=0"}),
        ("open.ts", "libx264", {"g": "20", "x264-params": "open-gop=1:b-adapt=0"}),
        ("open.mkv", "libx265", {"x265-params": "keyint=20:log-level=none"}),
        ("vp9.webm", "libvpx-vp9", {"g": "15", "deadline": "realtime"}),
        ("mjpeg.avi", "mjpeg", {}),
    ],
)
def test_the_wanted_frames_are_the_same_for_less_decoding(tmp_path, caplog, name, codec, options):
    pixels = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    path = write_video(tmp_path / name, IMAGES, codec=codec, pix_fmt=pixels, rate=25, options=options)
    (every, all_decoded), (some, decoded) = sampled(path, skips=False), sampled(path, skips=True)
    assert [t for t, _ in some] == [t for t, _ in every]
    assert all(np.array_equal(one, other) for (_, one), (_, other) in zip(some, every, strict=True))
    assert (decoded < 0.8 * all_decoded, caplog.text) == (True, "")
