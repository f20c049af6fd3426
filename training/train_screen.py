"""Trains the screen, a small head on the text encoder that passes all but routine and small talk.

python training/train_screen.py
"""

import random

import torch
from corpus import Example, read_stories, vary
from safetensors.torch import save_file
from torch import Tensor, nn

from egocue.core.settings import ModelSettings
from egocue.models.onnx_cache import SCREEN_WEIGHTS
from egocue.models.suite import Models
from egocue.models.text_encoder import TextEncoder

SEED = 0
RECALL = 0.98


def embed(encoder: TextEncoder, notes: list[Example]) -> tuple[Tensor, Tensor]:
    vectors = torch.from_numpy(encoder.encode([note.text for note in notes]))
    return vectors, torch.tensor([note.kind != "none" for note in notes]).float()


def main() -> None:
    torch.manual_seed(SEED)
    rng, stories = random.Random(SEED), read_stories()
    encoder = Models(ModelSettings()).text_encoder
    notes = [note for story in stories if not story.held_out for note in story.examples]
    asides = [note.marked for note in notes if note.kind == "none" and len(note.text) < 60]
    varied = {vary(note, asides, rng) for note in notes}.difference(notes)
    vectors, labels = embed(encoder, notes + sorted(varied, key=lambda note: note.marked))
    head = nn.Sequential(nn.Linear(vectors.shape[1], 128), nn.ReLU(), nn.Linear(128, 1))
    optimizer = torch.optim.AdamW(head.parameters(), 2e-3, weight_decay=0.05)
    for _ in range(12):
        for batch in torch.randperm(len(labels)).split(128):
            logits = head(nn.functional.dropout(vectors[batch], 0.2))[:, 0]
            nn.functional.binary_cross_entropy_with_logits(logits, labels[batch]).backward()
            optimizer.step()
            optimizer.zero_grad()

    vectors, labels = embed(encoder, [note for story in stories if story.held_out for note in story.examples])
    with torch.no_grad():
        head[2].bias -= head(vectors)[labels == 1].quantile(1 - RECALL)
        blocked = (head(vectors)[labels == 0] <= 0).float().mean()
    print(f"held out: with {RECALL:.0%} of the notes that matter passed, {blocked:.0%} of the others are blocked")
    save_file(head.state_dict(), SCREEN_WEIGHTS, {"encoder": encoder.fingerprint})


if __name__ == "__main__":
    main()
