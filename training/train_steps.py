"""Trains the three judges of procedures, in about ten minutes.

python training/train_steps.py [--cache FOLDER]
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lemminflect import getInflection
from safetensors.torch import save_file
from torch import Tensor, nn

from egocue import Assistant
from egocue.cli.terminal import progress
from egocue.memory_graph.procedures.features import PAIR
from egocue.memory_graph.procedures.matcher import BEARINGS, RELATED, Matcher
from egocue.memory_graph.procedures.wordings import brief, wording
from egocue.models.dictionary import parts_of_speech
from egocue.models.onnx_cache import STEP_WEIGHTS

SEED, OPTIONS = 0, 12
UNTRAINED = ("development", "held-out")
MATERIAL = Path(__file__).parent / "procedures"

Procedure = dict[str, Any]
Examples = Iterator[tuple[np.ndarray, int]]


def close_wordings(step: dict[str, Any], rng: random.Random) -> list[str]:
    """The writers kept far from a step's own words, which narrators often do not."""
    text, told = brief(step["text"]), [wording(words) for words in step["doing"]]
    (verb, *rest), things = text.split(), wording(text).others
    inflected = next(iter(getInflection(verb.lower(), rng.choice(["VBG", "VBZ", "VBD"]))), verb)
    other_verbs = [each.verb for each in told if each.verb != verb.lower() and "VERB" in parts_of_speech(each.verb)]
    asides = [word for each in told for word in each.others if word not in things]
    longer = [*rest[: (at := rng.randint(0, len(rest)))], *rng.sample(asides, min(1, len(asides))), *rest[at:]]
    return [
        rng.choice([step["text"], " ".join([inflected, *rest]), " ".join([verb, *things[: rng.randint(1, 3)]])]),
        " ".join([rng.choice(other_verbs or [verb]), *rng.choice([rest, things[:3]])]),
        " ".join([rng.choice([verb, *other_verbs]), *longer]),
        " ".join([rng.choice(other_verbs or [verb]), *things[:2]]),
    ]


def doing(procedure: Procedure, others: list[Procedure], matcher: Matcher, rng: random.Random) -> Examples:
    """A narration against the steps, the task as a whole and two strangers. The label is the one it does, from 1."""
    own = [*(step["text"] for step in procedure["steps"]), procedure[rng.choice(["when", "name"])]]
    foreign = [step["text"] for other in others if other is not procedure for step in other["steps"]]
    vectors = matcher.vectors(foreign)
    told = [(words, len(own)) for words in (*procedure["starts"], f"start {procedure['when']}")]
    told += [(words, 0) for words in procedure["others"]]
    for number, step in enumerate(procedure["steps"], 1):
        told += [(words, number) for words in (*step["doing"], *close_wordings(step, rng))]
        told += [(words, 0) for words in step["near"]]
    for words, label in told:
        cosines = vectors @ matcher.vector(words)
        # The nearest may be the same step, of another procedure.
        strangers = [foreign[row] for row in np.argsort(-np.where(cosines > 0.55, 0, cosines))[:2]]
        rows = matcher.doing_rows([*own, *strangers], words)
        yield np.pad(rows, ((0, OPTIONS - len(rows)), (0, 0)), constant_values=np.nan), label


def evidence(procedure: Procedure, _: list[Procedure], matcher: Matcher, rng: random.Random) -> Examples:
    steps, cases = procedure["steps"], []
    for step in steps:
        claim, other = step[rng.choice(["proof", "proof", "text"])], rng.choice([s for s in steps if s is not step])
        cases += [(claim, step["shown"], "shows"), (claim, step["denied"], "denies")]
        cases += [(claim, rng.choice([step["proof"], step["shown"]]), "shows")] if rng.random() < 0.4 else []
        cases += [(claim, words, "neither") for words in (other["shown"], other["denied"], rng.choice(step["near"]))]
    for claim, words, bearing in dict.fromkeys(cases):
        if matcher.vectors([claim])[0] @ matcher.vector(words) >= RELATED:
            yield matcher.evidence_rows([claim], words)[0], BEARINGS.index(bearing)


def need(procedure: Procedure, _: list[Procedure], matcher: Matcher, rng: random.Random) -> Examples:
    """Direct prerequisites, against pairs that may come in either order."""
    before: dict[str, set[str]] = {}
    for step in procedure["steps"]:
        before[step["id"]] = set(step["needs"]).union(*(before.get(key, set()) for key in step["needs"]))
    for first, later in combinations(procedure["steps"], 2):
        if (is_direct := first["id"] in later["needs"]) or first["id"] not in before[later["id"]]:
            yield matcher.need_rows([(first["text"], later["text"])])[0], int(is_direct)


def examples(make: Callable[..., Examples], held_out: bool, matcher: Matcher, cache: Path) -> tuple[Tensor, Tensor]:
    if not (path := cache / f"{make.__name__}-{held_out}.npz").exists():
        files = [
            file
            for file in sorted(MATERIAL.glob("*.jsonl"))
            if (file.stem == "held-out" if held_out else file.stem not in UNTRAINED)
        ]
        procedures = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
        rng, found = random.Random(SEED), []
        for done, procedure in enumerate(procedures, 1):
            found += make(procedure, procedures, matcher, rng)
            progress(f"Examples of {make.__name__}", done, len(procedures))
        np.savez(path, *map(np.array, zip(*found, strict=True)))
    rows, labels = np.load(path).values()
    return torch.from_numpy(rows), torch.from_numpy(labels)


def logits(net: nn.Sequential, rows: Tensor) -> Tensor:
    """A judge with one output is held against "none", whose logit is 0."""
    known = rows.nan_to_num()
    if rows.ndim == 3:
        known = torch.cat([known[..., :PAIR], nn.functional.dropout(known[..., PAIR:], 0.3, net.training)], -1)
    found: Tensor = net(known)
    if found.shape[-1] > 1:
        return found
    return nn.functional.pad(found.masked_fill(rows[..., :1].isnan(), -30).flatten(1), (1, 0))


def fit(rows: Tensor, labels: Tensor, hidden: int, outputs: int, epochs: int) -> nn.Sequential:
    torch.manual_seed(SEED)
    net = nn.Sequential(nn.Linear(rows.shape[-1], hidden), nn.ReLU(), nn.Linear(hidden, outputs))
    optimizer = torch.optim.AdamW(net.parameters(), 1e-2, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, epochs)
    for _ in range(epochs):
        for batch in torch.randperm(len(labels)).split(128):
            found = logits(net, rows[batch])
            loss = nn.functional.cross_entropy(found, labels[batch])
            if rows.ndim == 3:
                # Each pair is judged by itself too, or the odds would say little where the right step is not on offer.
                wanted = nn.functional.one_hot(labels[batch], 1 + OPTIONS).float()
                pairs = nn.functional.binary_cross_entropy_with_logits(
                    found[:, 1:], wanted[:, 1:], pos_weight=torch.tensor(3.0)
                )
                loss = loss + OPTIONS * pairs + 3e-4 * net[0].weight[:, PAIR:].square().sum()
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        schedule.step()
    return net.eval()


def main(cache: Path) -> None:
    weights = {}
    with tempfile.TemporaryDirectory() as home, Assistant(home) as assistant:
        matcher = Matcher(assistant.memory.models, assistant.memory.phrases)
        for make, shape in ((need, (8, 1, 30)), (doing, (32, 1, 12)), (evidence, (24, 3, 40))):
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
