"""The pipeline that people write: caption each sampled frame, look up the nearest entries, ask a language model.

Run as `python -m egocue.lab.bench.plain FOLDER plain VIDEO FRAMES`. The history is taken as already embedded.
"""

import json
import sys
import time
from pathlib import Path

from egocue.core.settings import Settings
from egocue.models.any_vlm import AnyVLM
from egocue.models.captioner import PromptedCaptioner
from egocue.models.chat import LocalChat
from egocue.models.hardware import Hardware
from egocue.models.hub import model_folder
from egocue.perception.video import VideoFile
from egocue.runtime.assistant import Assistant

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
"""The smallest there is, which favours this pipeline."""
NEAREST = 5


def main(folder: Path, video: Path, frames: int) -> None:
    settings = Settings.model_validate_json((folder / "settings.json").read_text(encoding="utf-8"))
    hardware, finished = Hardware.of(settings.models), list[float]()
    captioner = PromptedCaptioner(AnyVLM(model_folder(settings.models.captioner), hardware, full_precision=True))
    judge = LocalChat(model_folder(LANGUAGE_MODEL), hardware)
    with Assistant(settings=settings) as assistant, VideoFile(video) as file:
        for frame in file.frames():
            if len(finished) < frames and frame.t >= len(finished) / settings.perception.frames_per_second:
                caption = captioner.caption(frame.image())
                memories = "\n".join(entry.text for entry, _ in assistant.memory.nearest(caption, NEAREST, None))
                judge.reply(f"Memories:\n{memories}\n\nScene: {caption}\nShould I speak up? Answer yes or no.", 1)
                finished.append(time.time())
            if len(finished) == frames:
                break
    (folder / "notes.json").write_text(json.dumps({"finished": finished}), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[3]), int(sys.argv[4]))
