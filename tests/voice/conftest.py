import json
import os
import shutil
import subprocess
import tempfile
import time
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest

from egocue import Settings
from egocue.models.speech import RATE
from egocue.models.speech.files import configuration_of, speaker_file
from egocue.models.speech.speaker import shared_speaker
from egocue.perception.audio import Resampler, frame_of


@pytest.fixture(scope="session")
def spoken(tmp_path_factory):
    """Sound made of texts, and of numbers for seconds of silence. Piper's randomness is turned off."""
    model, steady = speaker_file(Settings(voice={"speaker": "en_US-john-medium"})), tmp_path_factory.mktemp("voice")
    configuration = json.loads(configuration_of(model).read_bytes())
    configuration["inference"] |= {"noise_scale": 0, "noise_w": 0}
    (steady / "john.onnx").symlink_to(model)
    (steady / "john.onnx.json").write_text(json.dumps(configuration))
    speaker = shared_speaker(Settings(voice={"speaker": str(steady / "john.onnx")}))

    @cache
    def sound_of(part):
        if isinstance(part, str):
            return Resampler()(frame_of(speaker.synthesise(part), speaker.rate))
        return np.zeros(round(part * RATE), np.float32)

    return lambda *parts: np.concatenate([sound_of(part) for part in parts])


@pytest.fixture
def film(tmp_path):
    def write(*pieces, video_at=0, name="clip.mkv", codec="pcm_s16le"):
        """Each piece is a timestamp and the sound that starts at it."""
        with av.open(tmp_path / name, "w") as output:
            video = output.add_stream("mpeg4", 10, width=64, height=64)
            audio = output.add_stream(codec, 44_100, layout="stereo") if pieces else None
            picture = av.VideoFrame(64, 64, "yuv420p")
            picture.pts, picture.time_base = 10 * video_at, Fraction(1, 10)
            output.mux([*video.encode(picture), *video.encode()])
            for at, sound in pieces:
                for start in range(0, len(sound), 800):
                    frame = frame_of(sound[start : start + 800], RATE)
                    frame.pts, frame.time_base = round(at * RATE) + start, Fraction(1, RATE)
                    output.mux(audio.encode(frame))
        return tmp_path / name

    return write


class Room:
    """A PulseAudio server of the tests' own, with no hardware. The ALSA device "room" records what is played to it."""

    def __init__(self, folder):
        self._folder = folder
        self.address = f"unix:{folder}/socket"
        self.alsa_configuration = folder / "alsa.conf"
        # PortAudio 19.6 aborts unless some device in the list fails to open.
        devices = f'pcm.room {{ type pulse; server "{self.address}" }}\npcm.unusable {{ type empty }}\n'
        self.alsa_configuration.write_text(devices)

    def open(self):
        modules = [
            "module-null-sink norewinds=1",
            f"module-native-protocol-unix auth-anonymous=1 socket={self._folder}/socket",
        ]
        self._server = subprocess.Popen(
            ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", *(f"--load={name}" for name in modules)],
            env={"PATH": os.environ["PATH"], "HOME": str(self._folder), "XDG_RUNTIME_DIR": str(self._folder)},
            stderr=subprocess.DEVNULL,
        )
        while not (self._folder / "socket").exists():
            assert self._server.poll() is None
            time.sleep(0.02)

    def close(self):
        self._server.terminate()
        self._server.wait()


@pytest.fixture(scope="session")
def room():
    if not shutil.which("pulseaudio"):
        pytest.skip("needs pulseaudio, libasound2-plugins and libportaudio2")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        room = Room(Path(folder))
        patch.setenv("ALSA_CONFIG_PATH", str(room.alsa_configuration))
        patch.setenv("PULSE_SERVER", room.address)
        room.open()
        yield room
        room.close()
