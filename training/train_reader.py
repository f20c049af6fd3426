"""Trains the note reader's adapters and heads, and prints their scores on held-out notes.

It learns from the broad notes first, and then, more gently, from those in notes/late and notes/implicit.
"""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from batches import Batch, Pair, Strangers, chunks, epoch, story_pairs
from corpus import WEIGHTS, Example, Story, read_stories
from safetensors.torch import load_file, save_file
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from egocue.core.settings import ModelSettings
from egocue.models.hub import model_folder
from egocue.models.reader_net import Logits, ReaderNet
from egocue.models.spans import KINDS, RELATIONS, ROLES, ranked_spans, word_edges
from egocue.models.thesaurus import thesaurus

SEED = 0
RATES = {"broad": 1.2e-3, "late": 4e-4, "implicit": 5e-4}
RECAST_BOOST = 4
"""That part of the thing head is first trained in the last phase, and has few steps in which to learn."""
NEVER = -1e4

BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
COLUMNS = {thing: column for column, thing in enumerate([*thesaurus().things, None])}


def forward(net: ReaderNet, tokenizer: Tokenizer, batch: Batch) -> tuple[list[Encoding], Logits]:
    encodings = tokenizer.encode_batch([(x.earlier, x.later) if isinstance(x, Pair) else x.text for x in batch])
    ids, mask = torch.tensor([e.ids for e in encodings]), torch.tensor([e.attention_mask for e in encodings])
    with torch.autocast("cpu", enabled=BFLOAT16):
        kinds, relations, spans, things = (output.float() for output in net(ids, mask))
    return encodings, Logits(kinds, relations, spans.unflatten(-1, (len(ROLES), 3)), things)


def span_loss(note: Example, encoding: Encoding, logits: Tensor) -> Tensor:
    """For each role, a softmax over all spans and "no span", scored as `ranked_spans` scores them."""
    opens, closes = word_edges(note.text, encoding.offsets)
    allowed = torch.from_numpy(np.triu(opens[:, None] & closes[None, :]))
    starts, ends = np.array(encoding.offsets).T
    gold = torch.zeros(len(ROLES), *allowed.shape, dtype=torch.bool)
    for row, role in enumerate(ROLES):
        for start, end in note.spans(role):
            firsts, lasts = np.flatnonzero(opens & (ends > start)), np.flatnonzero(closes & (starts < end))
            if len(firsts) and len(lasts):
                gold[row, firsts[0], lasts[-1]] = True
    opening, closing, within = logits.permute(2, 1, 0)
    inside = within.cumsum(1)
    scores = ((opening - inside + within)[:, :, None] + (closing + inside)[:, None, :]).flatten(1)
    gold, marked = gold.flatten(1), gold.flatten(1).sum(1)
    wrong = softplus(scores.masked_fill(gold | ~allowed.flatten(), NEVER).logsumexp(1))
    missed = (softplus(wrong[:, None] - scores) * gold).sum(1) / marked.clamp(min=1)
    weights = torch.tensor([2.0 if role == "trigger" else 1.0 for role in ROLES])
    return (weights * torch.where(marked > 0, missed, wrong)).sum()


def thing_loss(note: Example, logits: Tensor) -> Tensor:
    """Each of a note's things should beat all that are not its things."""
    gold = torch.zeros(len(COLUMNS), dtype=torch.bool)
    gold[[COLUMNS[thing] for thing in note.things]] = True
    return softplus(logits[~gold].logsumexp(0) - logits[gold]).mean()


def batch_loss(net: ReaderNet, tokenizer: Tokenizer, batch: Batch) -> Tensor:
    encodings, logits = forward(net, tokenizer, batch)
    if isinstance(batch[0], Pair):
        relations = torch.tensor([RELATIONS.index(pair.relation) for pair in batch])
        return 3 * cross_entropy(logits.relations, relations, label_smoothing=0.01)
    kinds = torch.tensor([KINDS.index(note.kind) for note in batch])
    # Spans and things are learnt only where they are used, so that they do not also have to guess the kind.
    losses = [span_loss(*row) for row in zip(batch, encodings, logits.spans, strict=True) if row[0].kind != "none"]
    losses += [thing_loss(note, things) for note, things in zip(batch, logits.things, strict=True) if note.things]
    return 3 * cross_entropy(logits.kinds, kinds, label_smoothing=0.02) + 0.4 * sum(losses) / len(batch)


@torch.no_grad()
def score(net: ReaderNet, tokenizer: Tokenizer, stories: list[Story]) -> str:
    right, seen = Counter[str](), Counter[str]()

    def count(name: str, correct: object) -> None:
        right[name] += bool(correct)
        seen[name] += 1

    for batch in chunks(sorted((note for story in stories for note in story.examples), key=lambda n: len(n.text))):
        encodings, logits = forward(net, tokenizer, batch)
        for row, note in enumerate(batch):
            count("kind", KINDS[logits.kinds[row].argmax()] == note.kind)
            if note.things:
                count("thing", int(logits.things[row].argmax()) in map(COLUMNS.get, note.things))
            for index, role in enumerate(ROLES):
                if gold := note.spans(role):
                    tokens = logits.spans[row, :, index].numpy()
                    [((start, end), _)] = ranked_spans(note.text, encodings[row].offsets, tokens, most=1)
                    overlaps = [(min(end, b) - max(start, a)) / (max(end, b) - min(start, a)) for a, b in gold]
                    count(role, max(overlaps) >= 0.5)
    for batch in chunks(story_pairs(stories)):
        for pair, relation in zip(batch, forward(net, tokenizer, batch)[1].relations, strict=True):
            count("relation", RELATIONS[relation.argmax()] == pair.relation)
    return ", ".join(f"{name} {right[name] / total:.1%} of {total}" for name, total in sorted(seen.items()))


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
    folder = model_folder(ModelSettings().reader)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_padding(pad_id=tokenizer.token_to_id("<pad>"))
    net = ReaderNet(folder).eval()  # No dropout: the adapters are small, and it is slow on a CPU.
    if phase != "broad":
        net.load_state_dict(load_file(weights), strict=False)
    for parameter in net.parameters():
        if BFLOAT16 and not parameter.requires_grad:
            parameter.data = parameter.data.bfloat16()
    epochs = plan(phase, random.Random(SEED))

    trained = [parameter for parameter in net.parameters() if parameter.requires_grad]
    recast = list(net.things.recast.parameters())
    groups = [{"params": [parameter for parameter in trained if parameter not in set(recast)]}, {"params": recast}]
    rates = [RATES[phase], RATES[phase] * RECAST_BOOST * (phase == "implicit")]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rates, sum(map(len, epochs)), pct_start=0.04, anneal_strategy="linear", cycle_momentum=False
    )
    began, losses = time.monotonic(), []
    for number, batches in enumerate(epochs, 1):
        for step, batch in enumerate(batches, 1):
            loss = batch_loss(net, tokenizer, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            losses.append(loss.item())
            if step % 50 == 0:
                place = f"{time.monotonic() - began:.0f} s, epoch {number}, batch {step} of {len(batches)}"
                print(f"{place}: loss {np.mean(losses[-50:]):.2f}", flush=True)
    save_file(net.trained_weights(), weights)
    print("held out:", score(net, tokenizer, [s for s in read_stories("*/*.txt") if s.held_out]), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phase", choices=RATES, help="run this one alone; a later one goes on from the saved weights")
    parser.add_argument("--weights", type=Path, default=WEIGHTS / "reader.safetensors")
    options = parser.parse_args()
    for name in [options.phase] if options.phase else RATES:
        run_phase(name, options.weights)
