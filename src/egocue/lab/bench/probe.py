"""Runs an egocue command and notes what its steps did: `python -m egocue.lab.bench.probe FOLDER ARGUMENT...`."""

import json
import runpy
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil

from egocue.core.events import Observation, Scene
from egocue.core.settings import Settings
from egocue.runtime.assistant import Assistant


def main(folder: Path, arguments: list[str]) -> None:
    counts, memory, real_step = Counter[str](), list[tuple[float, int]](), Assistant.step
    notes: dict[str, Any] = {"counts": counts, "memory": memory}
    settings = Settings.model_validate_json((folder / "settings.json").read_text(encoding="utf-8"))

    def step(assistant: Assistant, event: Any, now: Any, t: float = 0.0) -> Any:
        decision = real_step(assistant, event, now, t)
        if isinstance(event, Observation):
            notes.setdefault("first_decision", time.time())
            counts["frames"] += 1
            if t >= 60 * len(memory):
                memory.append((t, psutil.Process().memory_info().rss))
        elif isinstance(event, Scene):
            counts.update(scenes=1, captions=bool(event.caption))
        return decision

    sys.argv = ["egocue", *arguments]
    try:
        with patch.object(Assistant, "step", step), patch.object(Settings, "of_home", lambda home: settings):
            runpy.run_module("egocue", run_name="__main__")
    finally:
        (folder / "notes.json").write_text(json.dumps(notes), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
