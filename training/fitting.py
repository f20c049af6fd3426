"""What training the readers has in common: the network, the losses on spans and things, and the loop."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn.functional import softplus

from egocue.core.settings import ModelSettings
from egocue.models.hub import model_folder
from egocue.models.reader_net import Heads, Logits, ReaderNet
from egocue.models.spans import Span, ranked_spans, word_edges
from egocue.models.thesaurus import thesaurus

NEVER = -1e4
BFLOAT16 = torch.cpu._is_avx512_bf16_supported()
COLUMNS = {thing: column for column, thing in enumerate([*thesaurus().things, None])}


def load_net(heads: Heads, weights: Mapping[str, Tensor]) -> tuple[ReaderNet, Tokenizer]:
    folder = model_folder(ModelSettings().reader)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_padding(pad_id=tokenizer.token_to_id("<pad>"))
    net = ReaderNet(folder, heads).eval()  # No dropout: the adapters are small, and it is slow on a CPU.
    net.load_state_dict(weights, strict=False)
    halve_frozen(net)
    return net, tokenizer


def halve_frozen(net: nn.Module) -> None:
    """Casts the weights that are not trained to bfloat16, where the processor computes in it."""
    for parameter in net.parameters():
        if BFLOAT16 and not parameter.requires_grad:
            parameter.data = parameter.data.bfloat16()


def run_net(net: ReaderNet, tokenizer: Tokenizer, texts: list) -> tuple[list[Encoding], Logits]:
    encodings = tokenizer.encode_batch(texts)
    ids, mask = torch.tensor([e.ids for e in encodings]), torch.tensor([e.attention_mask for e in encodings])
    with torch.autocast("cpu", enabled=BFLOAT16):
        kinds, relations, spans, things = (output.float() for output in net(ids, mask))
    return encodings, Logits(kinds, relations, spans.unflatten(-1, (-1, 3)), things)


def span_loss(
    text: str, encoding: Encoding, logits: Tensor, roles: Sequence[str], spans: Mapping[str, list[Span]]
) -> Tensor:
    """For each role in `spans`, a softmax over all spans and "no span", scored as `ranked_spans` scores them."""
    opens, closes = word_edges(text, encoding.offsets)
    allowed = torch.from_numpy(np.triu(opens[:, None] & closes[None, :]))
    starts, ends = np.array(encoding.offsets).T
    gold = torch.zeros(len(spans), *allowed.shape, dtype=torch.bool)
    for row, labelled in enumerate(spans.values()):
        for start, end in labelled:
            firsts, lasts = np.flatnonzero(opens & (ends > start)), np.flatnonzero(closes & (starts < end))
            if len(firsts) and len(lasts):
                gold[row, firsts[0], lasts[-1]] = True
    opening, closing, within = logits[:, [roles.index(role) for role in spans]].permute(2, 1, 0)
    inside = within.cumsum(1)
    scores = ((opening - inside + within)[:, :, None] + (closing + inside)[:, None, :]).flatten(1)
    gold, marked = gold.flatten(1), gold.flatten(1).sum(1)
    wrong = softplus(scores.masked_fill(gold | ~allowed.flatten(), NEVER).logsumexp(1))
    missed = (softplus(wrong[:, None] - scores) * gold).sum(1) / marked.clamp(min=1)
    weights = torch.tensor([2.0 if role == "trigger" else 1.0 for role in spans])
    return (weights * torch.where(marked > 0, missed, wrong)).sum()


def thing_loss(things: Sequence[str | None], logits: Tensor) -> Tensor:
    """Each of a note's things should beat all that are not its things."""
    gold = torch.zeros(len(COLUMNS), dtype=torch.bool)
    gold[[COLUMNS[thing] for thing in things]] = True
    return softplus(logits[~gold].logsumexp(0) - logits[gold]).mean()


def finds_span(text: str, encoding: Encoding, logits: Tensor, gold: list[Span]) -> bool:
    """Whether the best span overlaps a labelled one by half or more."""
    [((start, end), _)] = ranked_spans(text, encoding.offsets, logits.numpy(), most=1)
    return max((min(end, b) - max(start, a)) / (max(end, b) - min(start, a)) for a, b in gold) >= 0.5


def fit(
    net: nn.Module, epochs: list[list], loss_of: Callable[[list], Tensor], apart: list[nn.Parameter], rates: list[float]
) -> None:
    """The second rate is for the parameters `apart`, and the first for all others."""
    trained = [parameter for parameter in net.parameters() if parameter.requires_grad]
    groups = [{"params": [parameter for parameter in trained if parameter not in set(apart)]}, {"params": apart}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rates, sum(map(len, epochs)), pct_start=0.04, anneal_strategy="linear", cycle_momentum=False
    )
    began, losses = time.monotonic(), []
    for number, batches in enumerate(epochs, 1):
        for step, batch in enumerate(batches, 1):
            loss = loss_of(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            losses.append(loss.item())
            if step % 50 == 0:
                place = f"{time.monotonic() - began:.0f} s, epoch {number}, batch {step} of {len(batches)}"
                print(f"{place}: loss {np.mean(losses[-50:]):.2f}", flush=True)


class Tally:
    """Counts right answers by task."""

    def __init__(self) -> None:
        self._right, self._seen = Counter[str](), Counter[str]()

    def __call__(self, task: str, correct: object) -> None:
        self._right[task] += bool(correct)
        self._seen[task] += 1

    def __str__(self) -> str:
        return ", ".join(f"{task} {self._right[task] / n:.1%} of {n}" for task, n in sorted(self._seen.items()))
