"""Trains the intent reader, starting from the note reader's weights, and prints its scores on held-out threads."""

import random

import torch
from batches import chunks
from corpus import read_stories
from fitting import Tally, finds_span, fit, load_net, run_net, span_loss, thing_loss
from intent_batches import Pair, Strangers, epoch, references, singles, verdicts
from intent_corpus import Thread, read_threads
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor

from egocue.models.onnx_cache import INTENT_WEIGHTS, READER_WEIGHTS
from egocue.models.reader_net import INTENT_HEADS, ReaderNet, trained_weights
from egocue.models.spans import ACTS, FREQUENCIES, INTENT_ROLES, REFERENCES, SIGNS, VERDICTS

SEED = 0
EPOCHS = 3
RATE, THING_RATE = 1e-3, 1e-4
"""The thing head has learnt from far more notes than it meets here."""
SHARED_ROLES = 4
"""The first roles mean the same to both readers."""
SMOOTHING = 0.02

KIND_GROUPS, PAIR_GROUPS = (ACTS, SIGNS, FREQUENCIES), (REFERENCES, VERDICTS)


def choices(logits: Tensor, groups: tuple[tuple[str, ...], ...], label: str) -> dict[str, Tensor]:
    """The log-probabilities of the labels in the same group as this one."""
    parts = zip(groups, logits.split([len(group) for group in groups]), strict=True)
    return next(dict(zip(group, part.log_softmax(0), strict=True)) for group, part in parts if label in group)


def label_loss(logits: Tensor, groups: tuple[tuple[str, ...], ...], right: tuple[str, ...]) -> Tensor:
    odds = choices(logits, groups, right[0])
    hit = torch.stack([odds[label] for label in right]).logsumexp(0)
    return -(1 - SMOOTHING) * hit - SMOOTHING * torch.stack(list(odds.values())).mean()


def batch_loss(net: ReaderNet, tokenizer: Tokenizer, batch: list) -> Tensor:
    if isinstance(batch[0], Pair):
        rows = run_net(net, tokenizer, [(pair.first, pair.second) for pair in batch])[1].relations
        return 4 * sum(label_loss(row, PAIR_GROUPS, (x.label,)) for row, x in zip(rows, batch, strict=True)) / len(rows)
    encodings, logits = run_net(net, tokenizer, [sample.text for sample in batch])
    total = 0
    for sample, encoding, kinds, _, spans, things in zip(batch, encodings, *logits, strict=True):
        total += 0.4 * span_loss(sample.text, encoding, spans, INTENT_ROLES, sample.spans)
        total += 0.4 * thing_loss(sample.things, things) if sample.things else 0
        total += 2.5 * label_loss(kinds, KIND_GROUPS, sample.acts) if sample.acts else 0
        total += sum(label_loss(kinds, KIND_GROUPS, (label,)) for label in (sample.sign, sample.frequency) if label)
    return total / len(batch)


@torch.no_grad()
def score(net: ReaderNet, tokenizer: Tokenizer, threads: list[Thread]) -> str:
    def is_best(logits: Tensor, groups: tuple[tuple[str, ...], ...], label: str) -> bool:
        odds = choices(logits, groups, label)
        return max(odds, key=odds.__getitem__) == label

    count = Tally()
    for batch in chunks(sorted(singles(threads), key=lambda sample: len(sample.text))):
        encodings, logits = run_net(net, tokenizer, [sample.text for sample in batch])
        for sample, encoding, kinds, _, spans, _ in zip(batch, encodings, *logits, strict=True):
            for task, label in {"act": "".join(sample.acts), "sign": sample.sign, "always": sample.frequency}.items():
                if label:
                    count(task, is_best(kinds, KIND_GROUPS, label))
            for role, gold in sample.spans.items():
                if gold:
                    count(role, finds_span(sample.text, encoding, spans[:, INTENT_ROLES.index(role)], gold))
    for task, pairs in (("which request", references(threads)), ("verdict", verdicts(threads))):
        for batch in chunks(pairs):
            rows = run_net(net, tokenizer, [(pair.first, pair.second) for pair in batch])[1].relations
            for pair, row in zip(batch, rows, strict=True):
                count(task, is_best(row, PAIR_GROUPS, pair.label))
    return str(count)


def main() -> None:
    torch.manual_seed(SEED)
    rng, threads = random.Random(SEED), read_threads()
    notes = load_file(READER_WEIGHTS)
    new_heads = ("kind.", "relation.", "spans.2.")
    net, tokenizer = load_net(INTENT_HEADS, {k: v for k, v in notes.items() if not k.startswith(new_heads)})
    for name in ("spans.2.weight", "spans.2.bias"):
        net.get_parameter(name).data[: 3 * SHARED_ROLES] = notes[name][: 3 * SHARED_ROLES]

    seen = [thread for thread in threads if not thread.held_out]
    stories = [story for story in read_stories() if not story.held_out]
    strangers = Strangers([thread for thread in seen if thread.matters[0].act == "request"])
    epochs = [epoch(seen, stories, strangers, rng) for _ in range(EPOCHS)]
    fit(net, epochs, lambda batch: batch_loss(net, tokenizer, batch), list(net.things.parameters()), [RATE, THING_RATE])
    save_file(trained_weights(net), INTENT_WEIGHTS)
    print("held out:", score(net, tokenizer, [thread for thread in threads if thread.held_out]), flush=True)


if __name__ == "__main__":
    main()
