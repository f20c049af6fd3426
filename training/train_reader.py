"""Trains the note reader's adapters and heads, and prints their scores on held-out notes.

It learns from the broad notes first, and then, more gently, from those in notes/late and notes/implicit.
"""

import argparse
import random
from pathlib import Path

import torch
from batches import Batch, Pair, Strangers, chunks, epoch, story_pairs
from corpus import Story, read_stories
from fitting import COLUMNS, Tally, finds_span, fit, load_net, run_net, span_loss, thing_loss
from safetensors.torch import load_file, save_file
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from torch.nn.functional import cross_entropy

from egocue.models.onnx_cache import READER_WEIGHTS
from egocue.models.reader_net import NOTE_HEADS, Logits, ReaderNet, trained_weights
from egocue.models.spans import KINDS, RELATIONS, ROLES

SEED = 0
RATES = {"broad": 1.2e-3, "late": 4e-4, "implicit": 5e-4}
RECAST_BOOST = 4
"""That part of the thing head is first trained in the last phase, and has few steps in which to learn."""


def forward(net: ReaderNet, tokenizer: Tokenizer, batch: Batch) -> tuple[list[Encoding], Logits]:
    return run_net(net, tokenizer, [(x.earlier, x.later) if isinstance(x, Pair) else x.text for x in batch])


def batch_loss(net: ReaderNet, tokenizer: Tokenizer, batch: Batch) -> Tensor:
    encodings, logits = forward(net, tokenizer, batch)
    if isinstance(batch[0], Pair):
        relations = torch.tensor([RELATIONS.index(pair.relation) for pair in batch])
        return 3 * cross_entropy(logits.relations, relations, label_smoothing=0.01)
    kinds = torch.tensor([KINDS.index(note.kind) for note in batch])
    # Spans and things are learnt only where they are used, so that they do not also have to guess the kind.
    losses = [
        span_loss(note.text, encoding, spans, ROLES, {role: note.spans(role) for role in ROLES})
        for note, encoding, spans in zip(batch, encodings, logits.spans, strict=True)
        if note.kind != "none"
    ]
    losses += [thing_loss(note.things, row) for note, row in zip(batch, logits.things, strict=True) if note.things]
    return 3 * cross_entropy(logits.kinds, kinds, label_smoothing=0.02) + 0.4 * sum(losses) / len(batch)


@torch.no_grad()
def score(net: ReaderNet, tokenizer: Tokenizer, stories: list[Story]) -> str:
    count = Tally()
    for batch in chunks(sorted((note for story in stories for note in story.examples), key=lambda n: len(n.text))):
        encodings, logits = forward(net, tokenizer, batch)
        for row, note in enumerate(batch):
            count("kind", KINDS[logits.kinds[row].argmax()] == note.kind)
            if note.things:
                count("thing", int(logits.things[row].argmax()) in map(COLUMNS.get, note.things))
            for index, role in enumerate(ROLES):
                if gold := note.spans(role):
                    count(role, finds_span(note.text, encodings[row], logits.spans[row, :, index], gold))
    for batch in chunks(story_pairs(stories)):
        for pair, relation in zip(batch, forward(net, tokenizer, batch)[1].relations, strict=True):
            count("relation", RELATIONS[relation.argmax()] == pair.relation)
    return str(count)


def plan(phase: str, rng: random.Random) -> list[list[Batch]]:
    """The batches of each epoch."""
    plain, subtle, voices, late, implicit = (
        [story for story in read_stories(f"{folder}*.txt") if not story.held_out]
        for folder in ("", "subtle/", "voices/", "late/", "implicit/")
    )
    hard = subtle + voices
    if phase == "broad":
        strangers = Strangers(plain + hard)
        rng.shuffle(plain)
        half = round(len(plain) / 2)
        return [epoch(hard + (plain * 2)[n * half : (n + 1) * half], strangers, rng) for n in range(3)]
    # A fresh share of the earlier stories goes into each epoch, so that they are not forgotten.
    if phase == "implicit":
        # Every implicit note has a trigger, so these keep the reader from seeing one everywhere.
        idle = [story for story in hard + late + plain if story.first.kind == "none" or story.first.things == [None]]
        shares = [rng.sample(hard + plain, 300) + rng.sample(late, 350) + rng.sample(idle, 600) for _ in range(2)]
        strangers = Strangers(shares[0] + shares[1])
        return [epoch(implicit + share, strangers, rng) for share in shares]
    strangers, linked = Strangers(plain + hard + late), [story for story in hard if story.later]
    return [epoch(late + rng.sample(hard + plain, 700) + rng.sample(linked, 250), strangers, rng) for _ in range(2)]


def run_phase(phase: str, weights: Path) -> None:
    torch.manual_seed(SEED)
    net, tokenizer = load_net(NOTE_HEADS, {} if phase == "broad" else load_file(weights))
    recast = list(net.things.recast.parameters())
    rates = [RATES[phase], RATES[phase] * RECAST_BOOST * (phase == "implicit")]
    fit(net, plan(phase, random.Random(SEED)), lambda batch: batch_loss(net, tokenizer, batch), recast, rates)
    save_file(trained_weights(net), weights)
    print("held out:", score(net, tokenizer, [s for s in read_stories("*/*.txt") if s.held_out]), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phase", choices=RATES, help="run this one alone; a later one goes on from the saved weights")
    parser.add_argument("--weights", type=Path, default=READER_WEIGHTS)
    options = parser.parse_args()
    for name in [options.phase] if options.phase else RATES:
        run_phase(name, options.weights)
