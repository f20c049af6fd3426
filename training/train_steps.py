"""Trains the judges of evidence and of prerequisites, in about ten minutes.

python training/train_steps.py [--cache FOLDER]
"""

import argparse
import random
import tempfile
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import torch
from procedure_corpus import Procedure, read_procedures
from safetensors.torch import save_file
from torch import Tensor, nn

from egocue import Assistant
from egocue.cli.terminal import progress
from egocue.memory_graph.procedures.matcher import BEARINGS, RELATED, Matcher
from egocue.models.onnx_cache import STEP_WEIGHTS

SEED = 0

Examples = Iterator[tuple[np.ndarray, int]]


def evidence(procedure: Procedure, matcher: Matcher, rng: random.Random) -> Examples:
    steps, cases = procedure["steps"], []
    for step in steps:
        claim, other = step[rng.choice(["proof", "proof", "text"])], rng.choice([s for s in steps if s is not step])
        cases += [(claim, step["shown"], "shows"), (claim, step["denied"], "denies")]
        cases += [(claim, rng.choice([step["proof"], step["shown"]]), "shows")] if rng.random() < 0.4 else []
        cases += [(claim, words, "neither") for words in (other["shown"], other["denied"], rng.choice(step["near"]))]
    for claim, words, bearing in dict.fromkeys(cases):
        if matcher.vectors([claim])[0] @ matcher.vector(words) >= RELATED:
            yield matcher.evidence_rows([claim], words)[0], BEARINGS.index(bearing)


def need(procedure: Procedure, matcher: Matcher, rng: random.Random) -> Examples:
    """Direct prerequisites, against pairs that may come in either order."""
    before: dict[str, set[str]] = {}
    for step in procedure["steps"]:
        before[step["id"]] = set(step["needs"]).union(*(before.get(key, set()) for key in step["needs"]))
    for first, later in combinations(procedure["steps"], 2):
        if (is_direct := first["id"] in later["needs"]) or first["id"] not in before[later["id"]]:
            yield matcher.need_rows([(first["text"], later["text"])])[0], int(is_direct)


def examples(make: Callable[..., Examples], held_out: bool, matcher: Matcher, cache: Path) -> tuple[Tensor, Tensor]:
    if not (path := cache / f"{make.__name__}-{held_out}.npz").exists():
        procedures = read_procedures("held-out" if held_out else None)
        rng, found = random.Random(SEED), []
        for done, procedure in enumerate(procedures, 1):
            found += make(procedure, matcher, rng)
            progress(f"Examples of {make.__name__}", done, len(procedures))
        np.savez(path, *map(np.array, zip(*found, strict=True)))
    rows, labels = np.load(path).values()
    return torch.from_numpy(rows), torch.from_numpy(labels)


def logits(net: nn.Sequential, rows: Tensor) -> Tensor:
    """A judge with one output is held against "none", whose logit is 0."""
    found: Tensor = net(rows)
    return found if found.shape[-1] > 1 else nn.functional.pad(found, (1, 0))


def fit(rows: Tensor, labels: Tensor, hidden: int, outputs: int, epochs: int) -> nn.Sequential:
    torch.manual_seed(SEED)
    net = nn.Sequential(nn.Linear(rows.shape[-1], hidden), nn.ReLU(), nn.Linear(hidden, outputs))
    optimizer = torch.optim.AdamW(net.parameters(), 1e-2, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, epochs)
    for _ in range(epochs):
        for batch in torch.randperm(len(labels)).split(128):
            nn.functional.cross_entropy(logits(net, rows[batch]), labels[batch]).backward()
            optimizer.step()
            optimizer.zero_grad()
        schedule.step()
    return net.eval()


def main(cache: Path) -> None:
    weights = {}
    with tempfile.TemporaryDirectory() as home, Assistant(home) as assistant:
        matcher = Matcher(assistant.memory.models, assistant.memory.phrases)
        for make, shape in ((need, (8, 1, 30)), (evidence, (24, 3, 40))):
            net = fit(*examples(make, False, matcher, cache), *shape)
            rows, labels = examples(make, True, matcher, cache)
            right = logits(net, rows).argmax(1) == labels
            shares = (f"{right[side].float().mean():.1%} of {side.sum()}" for side in (labels > 0, labels == 0))
            print(
                f"{make.__name__}, held out: right for", " that are so, and ".join(shares), "that are not", flush=True
            )
            weights |= {f"{make.__name__}.{name}": value for name, value in net.state_dict().items()}
            save_file(weights, STEP_WEIGHTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="keep the examples' features here")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().cache or Path(scratch))
