"""The filter and the gate on ProactiveBench's reward data: was this offer of help, or this silence, right?

An offer becomes a candidate whose score is its likeness to the latest activity, and is judged right if egocue speaks
it. With no offer egocue is silent, so it judges every silence right. The least score is the one thing fitted: for each
of five folds of the test situations, on the training items that share no event with that fold.
"""

import json
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

import numpy as np

from egocue import Assistant, Candidate, Context, Note, Observation, Settings
from egocue.cli.terminal import progress
from egocue.core.text_files import read_text
from egocue.models.suite import Models

FOLDS, LATEST = 5, 3


class Offer:
    def __init__(self, item: dict) -> None:
        self._item = item

    def retrieve(self, observation: Observation, context: Context) -> list[Candidate]:
        if not (offer := self._item["pred_task"]):
            return []
        return [Candidate(Note("offer", "offer", context.now, offer, "rule"), self._item["score"], "screen", ())]


def read(path: Path, models: Models) -> list[dict]:
    items = [json.loads(line) for line in read_text(path).splitlines() if line.strip()]
    scenes = [" ".join(event["event"] for event in item["obs"][-LATEST:]) for item in items]
    offers = models.text_encoder.encode([item["pred_task"] or "" for item in items], progress)
    scores = (offers * models.text_encoder.encode(scenes, progress)).sum(1).clip(0, 1)
    return [
        item | {"scene": scene, "score": float(score)} for item, scene, score in zip(items, scenes, scores, strict=True)
    ]


def events(items: list[dict]) -> set[tuple[str, str]]:
    return {(event["time"], event["event"]) for item in items for event in item["obs"]}


def best_threshold(items: list[dict]) -> float:
    """By balanced accuracy, since most of the training offers were unwelcome."""
    scores, valid = (np.array([item[key] for item in items if item["pred_task"]]) for key in ("score", "valid"))
    return float(max(np.linspace(0, 1, 101), key=lambda t: (scores[valid] >= t).mean() + (scores[~valid] < t).mean()))


def judges_right(item: dict, least: float, models: Models) -> bool:
    options = {"settings": Settings(policy={"min_score": least}), "retriever": Offer(item), "models": models}
    with tempfile.TemporaryDirectory() as home, Assistant(home, **options) as assistant:
        spoke = assistant.step(Observation(item["scene"]), "2026-06-01 12:00").hint is not None
    return spoke == bool(item["pred_task"])


def main(folder: Path) -> None:
    models, count = Models(Settings().models), Counter()
    test, train = read(folder / "test_data.jsonl", models), read(folder / "train_data.jsonl.gz", models)
    for fold in range(FOLDS):
        held = [item for item in test if zlib.crc32(json.dumps(item["obs"]).encode()) % FOLDS == fold]
        shown = events(held)
        apart = [item for item in train if not events([item]) & shown]
        least = best_threshold(apart)
        print(f"Fold {fold + 1}: {len(held)} items; a least score of {least:.2f} from {len(apart):,} others")
        count.update((item["valid"], judges_right(item, least, models)) for item in held)
    accuracy = (count[True, True] + count[False, False]) / count.total()
    f1 = 2 * count[True, True] / (2 * count[True, True] + count[True, False] + count[False, True])
    print(f"{count.total()} items: accuracy {accuracy:.1%}, F1 {100 * f1:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
