import os
import shutil
from datetime import UTC, datetime

import av
import numpy as np
import pytest
from support import marked

from egocue.core.decisions import Candidate, Decision, Hint, Understanding, Verdict
from egocue.core.errors import InputError
from egocue.core.memories import Note
from egocue.runtime import lettering, overlay
from egocue.runtime.rendering import Renderer

NOW = datetime(2026, 6, 1, tzinfo=UTC)
GREY = np.full((360, 640, 3), 128, np.uint8)
KETTLE = Candidate(Note("n-1", "e-1", NOW, "Hold the lid.", "lesson"), 0.83, "kettle", ())
HELD = Decision(NOW, "", held=(Verdict(KETTLE, False, "too soon after the last hint"),))


def hinted(text="Hold the lid.", chosen=None):
    return Decision(NOW, "", Hint("h-1", NOW, "recall", text, (), "n-1"), chosen=chosen)


def read(path):
    with av.open(f"file:{path}") as container:
        return {round(frame.time, 3): frame.to_ndarray(format="rgb24") for frame in container.decode()}


def seconds(path):
    with av.open(f"file:{path}") as container:
        return container.duration / av.time_base


def inked(image):
    return np.abs(image.astype(int) - 128).max(axis=2) > 40


def where_inked(image):
    return "top" * int(inked(image)[:180].any()) + "bottom" * int(inked(image)[180:].any())


def test_the_video_is_private_plays_in_browsers_and_keeps_time_and_colour(tmp_path):
    path, colour = tmp_path / "out-10:30 é.mp4", np.full((361, 641, 3), (200, 60, 30), np.uint8)
    path.write_text("an older one")
    with Renderer(path) as renderer:
        for n in range(10):
            renderer.add(colour, 5 + n / 10)
    with av.open(f"file:{path}") as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 640, 360)
    assert list(read(path)) == [n / 10 for n in range(10)]
    assert seconds(path) == pytest.approx(1.0)
    assert read(path)[0][100, 100] == pytest.approx((200, 60, 30), abs=4)
    assert path.stat().st_mode & 0o777 == 0o600


def test_text_comes_and_goes_on_time_though_frames_are_far_apart(tmp_path):
    with Renderer(tmp_path / "a.mp4") as renderer:
        renderer.add(GREY, 0)
        renderer.show(HELD, 0)
        renderer.show(hinted(), 3)
        renderer.show(Decision(NOW, "", understood=Understanding("e-2", "request", "I will remind you.")), 10)
        renderer.add(GREY, 3600)
    shown = {t: where_inked(image) for t, image in read(tmp_path / "a.mp4").items()}
    assert shown == {0: "top", 2: "", 3: "bottom", 7: "", 10: "bottom", 14: "", 3600: ""}
    assert (GREY == 128).all()


@pytest.mark.parametrize("text", ["Hold the lid down while you pour. " * 8, "w" * 270], ids=["words", "one word"])
def test_a_long_hint_is_wrapped_and_stays_to_be_read_even_at_the_end(tmp_path, text):
    with Renderer(tmp_path / "a.mp4") as renderer:
        renderer.add(GREY, 0)
        renderer.show(hinted(text), 0)
    ink = inked(read(tmp_path / "a.mp4")[0])
    assert ink.any(axis=1).sum() > 80
    assert not ink[:, :3].any() and not ink[:, -3:].any()
    assert seconds(tmp_path / "a.mp4") > 15


def test_each_cue_has_one_line_and_a_chosen_one_is_not_displaced(monkeypatch):
    texts = []
    monkeypatch.setattr(overlay, "label", lambda text, *a, **k: texts.append(text) or lettering.label(text, *a, **k))
    screen = overlay.Overlay()
    for t, decision in enumerate([HELD, hinted(chosen=KETTLE), HELD, HELD]):
        screen.update(decision, t)
        screen.drawn_on(GREY, t)
    held, chosen = "kettle  0.83  held back: too soon after the last hint", "kettle  0.83  hint"
    assert [text for text in texts if text.startswith("kettle")] == [held, chosen, chosen, held]


def drawn(text):
    return lettering.label(text, (255, 255, 255), 20, 300, 100, centred=True).ink.tobytes()


def test_other_scripts_are_drawn_as_letters():
    if not any("DejaVu" in (file or "") for file in lettering._installed_fonts()):
        pytest.skip("the DejaVu font is not installed")
    assert len({drawn(letter) for letter in "eéèЖДλ\uffff"}) == 7


def test_without_a_system_font_accents_are_dropped(monkeypatch):
    monkeypatch.setattr(lettering, "_installed_fonts", lambda: (None,))
    assert drawn("Dvořák") == drawn("Dvorak") != drawn("Dvo\uffff\uffffk")


def test_frames_of_any_size_and_times_that_stand_still(tmp_path):
    with Renderer(tmp_path / "a.mp4") as renderer:
        renderer.show(hinted(chosen=KETTLE), 0)
        for t, size in [(0, (97, 65)), (0.0001, (1, 1)), (1, (768, 2)), (1, (9, 9)), (0.5, (64, 96)), (5, (64, 96))]:
            renderer.add(marked(*size), t)
    last = read(tmp_path / "a.mp4")[5]
    assert last.shape == (214, 320, 3)
    assert last[20, 120].min() > 200 > 20 > last[20, 20].max()


def test_the_video_plays_after_an_interrupt_or_a_kill(tmp_path):
    with pytest.raises(KeyboardInterrupt), Renderer(tmp_path / "a.mp4") as renderer:
        for t in range(10):
            renderer.add(GREY, t)
        shutil.copy(tmp_path / "a.mp4", tmp_path / "killed.mp4")
        raise KeyboardInterrupt
    assert len(read(tmp_path / "a.mp4")) == 10
    assert len(read(tmp_path / "killed.mp4")) >= 6


def test_a_file_is_left_alone_if_no_frame_comes(tmp_path, caplog):
    (tmp_path / "a.mp4").write_text("precious")
    with Renderer(tmp_path / "a.mp4") as renderer:
        renderer.show(hinted(), 0)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
    assert "no frame came" in caplog.text


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (".", "is a folder"),
        ("pipe.mp4", "not an ordinary file"),
        ("missing/a.mp4", "folder does not exist"),
        ("diary.jsonl", "must end in .mp4"),
        ("a" * 300 + ".mp4", "cannot be written"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_path_fails_at_once(tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe.mp4")
    with pytest.raises(InputError, match=cause):
        Renderer(tmp_path / name)
