"""Trains the note reader's adapters and heads, and prints their scores on held-out notes.

It learns from the broad notes first, and then, more gently, from those in notes/subtle.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from corpus import WEIGHTS, Example, Story, read_stories, vary
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from torch.nn.functional import cross_entropy

from egocue.models.reader_net import ReaderNet
from egocue.models.spans import KINDS, RELATIONS, ROLES, ranked_spans, word_edges

SEED = 0
BATCH = 24
PHASES = ("broad", "subtle")
READER = WEIGHTS / "reader.safetensors"
BACKBONE = "sentence-transformers/all-mpnet-base-v2"


@dataclass(frozen=True)
class Pair:
    relation: str
    earlier: str
    later: str


Batch = list[Example] | list[Pair]


def story_pairs(stories: list[Story]) -> list[Pair]:
    return [Pair(relation, story.first.text, note.text) for story in stories for relation, note in story.later]


def stranger_pairs(stories: list[Story], rng: random.Random) -> list[Pair]:
    """Notes from different stories that share some words but no trigger or subject, and so are unrelated."""

    def named(note: Example) -> set[str]:
        spans = note.spans("trigger") + note.spans("subject")
        return {word[:4] for start, end in spans for word in note.text[start:end].lower().split()}

    firsts = [(s.first.text, named(s.first), set(s.first.text.lower().split())) for s in stories if named(s.first)]
    laters = [note for story in stories for relation, note in story.later if relation != "unrelated" and named(note)]
    pairs = []
    for note in rng.sample(laters, len(laters) // 3):
        words, names = {word for word in note.text.lower().split() if len(word) > 3}, named(note)
        strangers = [first for first in rng.sample(firsts, min(200, len(firsts))) if not first[1] & names]
        pairs.append(Pair("unrelated", max(strangers, key=lambda first: len(first[2] & words))[0], note.text))
    return pairs


def batches(stories: list[Story], rng: random.Random) -> list[Batch]:
    notes = [note for story in stories for note in story.examples]
    asides = [note.marked for note in notes if note.kind == "none" and len(note.text) < 60]
    # Like lengths share a batch, so that little time goes on padding.
    varied = sorted((vary(note, asides, rng) for note in notes), key=lambda note: len(note.text) + 10 * rng.random())
    pairs = story_pairs(stories) + stranger_pairs(stories, rng)
    pairs.sort(key=lambda pair: len(pair.earlier + pair.later) + 20 * rng.random())
    result: list[Batch] = [*_chunks(varied), *_chunks(pairs)]
    rng.shuffle(result)
    return result


def _chunks(items: list) -> Iterator[list]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def forward(net: ReaderNet, tokenizer: Tokenizer, batch: Batch) -> tuple[list[Encoding], Tensor, Tensor, Tensor]:
    encodings = tokenizer.encode_batch([(x.earlier, x.later) if isinstance(x, Pair) else x.text for x in batch])
    ids, mask = torch.tensor([e.ids for e in encodings]), torch.tensor([e.attention_mask for e in encodings])
    kinds, relations, spans = net(ids, mask)
    return encodings, kinds, relations, spans.unflatten(-1, (len(ROLES), 3))


def span_loss(note: Example, encoding: Encoding, logits: Tensor) -> Tensor:
    """For each role, a softmax over all spans and "no span", scored as `ranked_spans` scores them."""
    opens, closes = word_edges(note.text, encoding.offsets)
    allowed = torch.from_numpy(np.triu(opens[:, None] & closes[None, :]))
    starts, ends = np.array(encoding.offsets).T
    loss = torch.zeros(())
    for role, (opening, closing, within) in zip(ROLES, logits.permute(1, 2, 0), strict=True):
        inside = within.cumsum(0)
        scores = (opening - inside + within)[:, None] + (closing + inside)[None, :]
        gold = torch.zeros_like(allowed)
        for start, end in note.spans(role):
            firsts, lasts = np.flatnonzero(opens & (ends > start)), np.flatnonzero(closes & (starts < end))
            if len(firsts) and len(lasts):
                gold[firsts[0], lasts[-1]] = True
        wrong = scores[allowed & ~gold].logsumexp(0)
        if gold.any():
            loss = loss + torch.nn.functional.softplus(wrong.logaddexp(torch.zeros(())) - scores[gold]).mean()
        else:
            loss = loss + torch.nn.functional.softplus(wrong)
    return loss


def batch_loss(net: ReaderNet, tokenizer: Tokenizer, batch: Batch) -> Tensor:
    encodings, kinds, relations, spans = forward(net, tokenizer, batch)
    if isinstance(batch[0], Pair):
        return 2 * cross_entropy(relations, torch.tensor([RELATIONS.index(pair.relation) for pair in batch]))
    loss = 2 * cross_entropy(kinds, torch.tensor([KINDS.index(note.kind) for note in batch]), label_smoothing=0.03)
    # Spans are learnt only where they are used, so that they do not also have to guess the kind.
    losses = [span_loss(*row) for row in zip(batch, encodings, spans, strict=True) if row[0].kind != "none"]
    return loss + 0.5 * sum(losses) / len(batch)


@torch.no_grad()
def score(net: ReaderNet, tokenizer: Tokenizer, stories: list[Story]) -> str:
    right, seen = Counter[str](), Counter[str]()

    def count(name: str, correct: object) -> None:
        right[name] += bool(correct)
        seen[name] += 1

    for batch in _chunks(sorted((note for story in stories for note in story.examples), key=lambda n: len(n.text))):
        encodings, kinds, _, spans = forward(net, tokenizer, batch)
        for note, encoding, kind, logits in zip(batch, encodings, kinds, spans.numpy(), strict=True):
            count("kind", KINDS[kind.argmax()] == note.kind)
            for index, role in enumerate(ROLES):
                if gold := note.spans(role):
                    [((start, end), _)] = ranked_spans(note.text, encoding.offsets, logits[:, index], most=1)
                    overlaps = [(min(end, b) - max(start, a)) / (max(end, b) - min(start, a)) for a, b in gold]
                    count(role, max(overlaps) >= 0.5)
    for batch in _chunks(story_pairs(stories)):
        for pair, relation in zip(batch, forward(net, tokenizer, batch)[2], strict=True):
            count("relation", RELATIONS[relation.argmax()] == pair.relation)
    return ", ".join(f"{name} {right[name] / total:.1%} of {total}" for name, total in sorted(seen.items()))


def fit(net: ReaderNet, tokenizer: Tokenizer, epochs: list[list[Batch]], rate: float) -> None:
    held_out = [story for story in read_stories() if story.held_out]
    trained = [parameter for parameter in net.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, sum(map(len, epochs)), pct_start=0.06, anneal_strategy="linear", cycle_momentum=False
    )
    for number, epoch in enumerate(epochs, 1):
        for step, batch in enumerate(epoch):
            loss = batch_loss(net, tokenizer, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            if step % 50 == 0:
                print(f"epoch {number}, batch {step} of {len(epoch)}: loss {loss.item():.2f}", flush=True)
    print("held out:", score(net, tokenizer, held_out), flush=True)
    save_file(net.trained_weights(), READER)


def run_phase(phase: str) -> None:
    torch.manual_seed(SEED)
    rng = random.Random(SEED)
    folder = snapshot_download(BACKBONE, allow_patterns=["*.json", "model.safetensors"])
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.enable_padding(pad_id=tokenizer.token_to_id("<pad>"))
    net = ReaderNet(folder).eval()  # No dropout: the adapters are small, and it is slow on a CPU.
    broad, subtle = ([s for s in read_stories(files) if not s.held_out] for files in ("*.txt", "subtle/*.txt"))
    if phase == "broad":
        fit(net, tokenizer, [batches(broad, rng) for _ in range(4)], rate=1.5e-3)
    else:
        net.load_state_dict(load_file(READER), strict=False)
        # A fresh share of the broad notes goes into each epoch, so that they are not forgotten.
        fit(net, tokenizer, [batches(subtle + rng.sample(broad, 1300), rng) for _ in range(2)], rate=6e-4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phase", choices=PHASES, help="run this one alone; subtle goes on from the saved weights")
    chosen = parser.parse_args().phase
    for name in [chosen] if chosen else PHASES:
        run_phase(name)
