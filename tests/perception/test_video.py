import wave

import av
import numpy as np
import pytest
from support import marked, photograph, tag_rotation, write_video

from egocue import EgocueError
from egocue.core import limits
from egocue.perception.video import VideoFile


def read(path):
    with VideoFile(path) as video:
        return [(frame.t, frame.image()) for frame in video.frames()]


def assert_upright(image, shape=(64, 96, 3)):
    assert image.shape == shape
    assert image[5, 5].min() > 200
    assert max(image[5, -5].mean(), image[-5, 5].mean(), image[-5, -5].mean()) < 150


@pytest.mark.parametrize("clockwise", [90, 180, 270])
def test_phone_clips_arrive_upright(tmp_path, clockwise):
    sideways = np.ascontiguousarray(np.rot90(marked(), clockwise // 90))
    tag_rotation(write_video(tmp_path / "a.mp4", [sideways] * 3), clockwise)
    assert_upright(read(tmp_path / "a.mp4")[0][1])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_time_comes_from_timestamps(tmp_path, name, caplog):
    times = [0, 0.1, 0.5, 2.5, 2.6]
    write_video(tmp_path / name, [marked()] * 5, [100 + t for t in times], options={"bf": "0"})
    assert [t for t, _ in read(tmp_path / name)] == pytest.approx(times, abs=0.002)
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt", "size"),
    [
        ("hevc.mp4", "libx265", "yuv420p10le", (96, 64)),
        ("odd.mkv", "libx264", "yuv444p", (97, 65)),
        ("grey.mkv", "ffv1", "gray", (96, 64)),
        ("a.gif", "gif", "rgb8", (96, 64)),
        ("raw.h264", "libx264", "yuv420p", (96, 64)),
        ("clip-10:30.mp4", "libx264", "yuv420p", (96, 64)),
        ("my café 100%d.MP4", "libx264", "yuv420p", (96, 64)),
    ],
)
def test_formats_and_names(tmp_path, monkeypatch, name, codec, pix_fmt, size):
    monkeypatch.chdir(tmp_path)
    frames = read(write_video(tmp_path / name, [marked(*size)] * 4, codec=codec, pix_fmt=pix_fmt).relative_to(tmp_path))
    assert len(frames) == 4
    assert frames[0][0] == 0 < frames[3][0] < 0.5
    assert_upright(frames[0][1], (size[1], size[0], 3))


@pytest.mark.parametrize(("transfer", "white"), [("smpte2084", 0.58), ("arib-std-b67", 0.75)])
def test_hdr_white_comes_out_white(tmp_path, transfer, white):
    image = np.full((64, 96, 3), round(255 * white), np.uint8)
    options = {"x265-params": f"transfer={transfer}:colorprim=bt2020:colormatrix=bt2020nc:log-level=none"}
    write_video(tmp_path / "a.mkv", [image] * 6, codec="libx265", pix_fmt="yuv420p10le", options=options)
    assert read(tmp_path / "a.mkv")[0][1].mean() == pytest.approx(247, abs=6)


@pytest.mark.parametrize(
    ("size", "pix_fmt", "matrix"),
    [((1920, 1080), "yuv420p", "bt709"), ((1280, 720), "yuvj420p", "bt470bg"), ((1000, 562), "yuv420p", "bt470bg")],
)
def test_large_frames_are_shrunk_as_ffmpeg_would(tmp_path, size, pix_fmt, matrix):
    image = marked(*size) // np.array([1, 4, 2], np.uint8)
    image[:, -300::2] = 250  # Stripes that a careless scaler turns into bands.
    options = {"preset": "ultrafast", "colorspace": matrix}
    with VideoFile(write_video(tmp_path / "a.mp4", [image], pix_fmt=pix_fmt, options=options)) as video:
        frame = next(video.frames())
    expected = frame.decoded.to_ndarray(width=768, height=432, format="rgb24")
    difference = np.abs(frame.image().astype(int) - expected)
    assert difference[:, :500].mean() < 1.5
    assert size[0] < 1536 or difference[:, -100:].mean() < 5


def test_joined_recordings_of_two_sizes_keep_time_moving_on(tmp_path):
    parts = [write_video(tmp_path / f"{w}.ts", [marked(w, 64)] * 10).read_bytes() for w in (96, 128)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    frames = read(tmp_path / "joined.ts")
    assert [image.shape[1] for _, image in frames] == [96] * 10 + [128] * 10
    assert [t for t, _ in frames] == pytest.approx([n / 10 for n in range(20)], abs=0.11)


def test_a_timecode_track_is_passed_over(tmp_path):
    with av.open(str(tmp_path / "GOPR0001.mov"), "w") as output:
        output.metadata["timecode"] = "01:00:00:00"
        stream = output.add_stream("libx264", 25, width=96, height=64)
        output.mux(stream.encode(av.VideoFrame.from_ndarray(marked(), format="rgb24")) + stream.encode())
    with av.open(str(tmp_path / "GOPR0001.mov")) as written:
        assert written.streams.data
    assert_upright(read(tmp_path / "GOPR0001.mov")[0][1])


@pytest.mark.parametrize(("name", "options"), [("a.mkv", {}), ("a.mp4", {"movflags": "faststart"})])
def test_a_recording_that_was_cut_off_is_used_with_a_warning(tmp_path, caplog, name, options):
    images = [photograph("coffee", n / 60) for n in range(60)]
    path = write_video(tmp_path / name, images, options={"g": "5"}, container_options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 15 < len(read(path)) < 45
    assert "cut off" in caplog.text


def test_a_recording_without_its_index_says_so(tmp_path):
    path = write_video(tmp_path / "a.mp4", [marked()] * 5)
    path.write_bytes(path.read_bytes().partition(b"moov")[0][:-4])
    with pytest.raises(EgocueError, match="cut off before its index"):
        read(path)


def test_audio_alone_is_refused(tmp_path):
    with wave.open(str(tmp_path / "a.mp4"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    with pytest.raises(EgocueError, match="only audio"):
        read(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "is empty"),
        ("a.mp4", b"my shopping list\n" * 200, "holds text"),
        ("a.nfo", b"my shopping list\n" * 200, "holds text"),
        ("a.mp4", None, "no such file"),
    ],
    ids=["empty", "text", "nfo", "missing"],
)
def test_what_is_no_video_is_named(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(EgocueError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)


def test_oversized_frames_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FRAME_PIXELS", 1000)
    with pytest.raises(EgocueError, match="96x64 are over the limit"):
        read(write_video(tmp_path / "a.mp4", [marked()]))
