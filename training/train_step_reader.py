"""Trains the step reader, in about ten minutes, and prints its scores on the procedures that it never sees."""

import random

import numpy as np
import torch
from fitting import BFLOAT16, Tally, fit, halve_frozen
from lemminflect import getInflection
from procedure_corpus import UNTRAINED, Procedure, read_procedures
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot, pad
from transformers import AutoTokenizer

from egocue.core.settings import ModelSettings
from egocue.memory_graph.procedures.wordings import brief, wording
from egocue.models.dictionary import is_verb
from egocue.models.hub import model_folder
from egocue.models.onnx_cache import STEP_READER_WEIGHTS
from egocue.models.reader_net import trained_weights
from egocue.models.step_net import StepNet
from egocue.models.step_reader import EVEN, SHARPNESS
from egocue.models.suite import Models

SEED, EPOCHS, RATE = 0, 4, 1e-3
STRANGERS, TOO_ALIKE = 6, 0.6
"""Steps of other procedures that are on offer too. From this cosine, one may be the same step."""
STYLES = ("terse", "reworded", "synonyms")

Batch = tuple[list[str], list[tuple[str, int]]]
"""The steps on offer, and narrations, each with the step that it does: from 1, or 0 for none."""


def close_wording(step: Procedure, rng: random.Random) -> str:
    """The writers kept far from a step's own words, which narrators often do not."""
    text, told = brief(step["text"]), [wording(words) for words in step["doing"]]
    (verb, *rest), things = text.lower().split(), wording(text).others
    inflected = next(iter(getInflection(verb, rng.choice(["VBG", "VBZ", "VBD"]))), verb)
    other = rng.choice([each.verb for each in told if is_verb(each.verb)] or [verb])
    forms = [[inflected, *rest], [verb, *things[: rng.randint(1, 3)]], [other, *rest], [other, *things[:2]]]
    return " ".join(rng.choice(forms))


def batches(procedures: list[Procedure], rng: random.Random) -> list[list[Batch]]:
    """For each epoch, one of each procedure."""
    texts = [step["text"] for procedure in procedures for step in procedure["steps"]]
    vectors = dict(zip(texts, Models(ModelSettings()).text_encoder.encode(texts), strict=True))
    texts, table = list(vectors), np.array(list(vectors.values()))

    def batch(procedure: Procedure) -> Batch:
        own = [step["text"] for step in procedure["steps"]]
        cosines = (table @ np.array([vectors[text] for text in own]).T).max(axis=1)
        near = np.argsort(-np.where(cosines > TOO_ALIKE, 0, cosines))[: 8 * STRANGERS].tolist()
        told = [(rng.choice([*procedure["starts"], f"start {procedure['when']}"]), len(own) + 1)]
        told += [(words, 0) for words in rng.sample(procedure["others"], 2)]
        for number, step in enumerate(procedure["steps"], 1):
            told += [(words, number) for words in (*step["doing"], close_wording(step, rng))]
            told += [(words, 0) for words in step["near"]]
        whole = procedure[rng.choice(["when", "name"])]
        return [*own, whole, *(texts[row] for row in rng.sample(near, STRANGERS))], told

    return [[batch(procedure) for procedure in rng.sample(procedures, len(procedures))] for _ in range(EPOCHS)]


class Trainer:
    def __init__(self) -> None:
        folder = model_folder(ModelSettings().step_reader)
        self.net, self._tokenizer = StepNet(folder).eval(), AutoTokenizer.from_pretrained(folder)
        halve_frozen(self.net)

    def odds(self, steps: list[str], narrations: list[str]) -> Tensor:
        """As `log_odds` gives them, with a row for each narration."""
        step_whole, step_each, step_weights = self._read(steps)
        whole, each, weights = self._read(narrations)
        alike = torch.einsum("nik,sjk->nsij", each, step_each)
        is_padding = (weights[:, None, :, None, 0] == 0) | (step_weights[None, :, None, :, 0] == 0)
        alike = alike.masked_fill(is_padding, -1)
        met = (alike.amax(2) * step_weights[..., 0]).sum(-1) + (alike.amax(3) * weights[:, None, :, 1]).sum(-1)
        return SHARPNESS * ((whole @ step_whole.T + met) / 3 - EVEN)

    def loss(self, batch: Batch) -> Tensor:
        steps, told = batch
        odds, labels = self.odds(steps, [words for words, _ in told]), torch.tensor([label for _, label in told])
        # Each pair is judged by itself too, or the odds would say little where the right step is not on offer.
        wanted = one_hot(labels, 1 + len(steps))[:, 1:].float()
        pairs = binary_cross_entropy_with_logits(odds, wanted, pos_weight=torch.tensor(2.0))
        return cross_entropy(pad(odds, (1, 0)), labels) + len(steps) / 2 * pairs

    @torch.no_grad()
    def score(self, procedures: list[Procedure]) -> Tally:
        count = Tally()
        for procedure in procedures:
            told = [(words, 0, "no step") for words in procedure["others"]]
            for number, step in enumerate(procedure["steps"], 1):
                told += [(words, number, style) for words, style in zip(step["doing"], STYLES, strict=True)]
                told += [(words, 0, "no step") for words in step["near"]]
            odds = self.odds([step["text"] for step in procedure["steps"]], [words for words, _, _ in told])
            for (_, label, task), found in zip(told, pad(odds, (1, 0)).argmax(1), strict=True):
                count(task, found == label)
        return count

    def _read(self, texts: list[str]) -> tuple[Tensor, Tensor, Tensor]:
        inputs = self._tokenizer([wording(text).text for text in texts], padding=True, return_tensors="pt")
        with torch.autocast("cpu", enabled=BFLOAT16):
            return self.net(inputs["input_ids"], inputs["attention_mask"])


def main() -> None:
    torch.manual_seed(SEED)
    trainer, epochs = Trainer(), batches(read_procedures(), random.Random(SEED))
    fit(trainer.net, epochs, trainer.loss, list(trainer.net.weights.parameters()), [RATE, RATE])
    save_file(trained_weights(trainer.net), STEP_READER_WEIGHTS)
    for name in UNTRAINED:
        print(f"{name}:", trainer.score(read_procedures(name)), flush=True)


if __name__ == "__main__":
    main()
