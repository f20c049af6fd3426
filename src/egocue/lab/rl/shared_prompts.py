"""Reads a prompt once for a whole group of answers. Prompts are some forty times as long as a filter's answers."""

import inspect
from typing import Any

import torch
from transformers import DynamicCache

IGNORED = -100


def share_prompts(model: Any) -> None:
    """From now on, what all rows of a batch begin with is computed once. The outputs and gradients stay the same.

    It works through the attention cache, so it cannot be combined with activation checkpointing.
    """
    decoder = model.get_decoder()
    plain = decoder.forward
    cache_name = "cache" if "cache" in inspect.signature(plain).parameters else "past_key_values"

    def forward(input_ids: Any = None, attention_mask: Any = None, scored: int = 0, **given: Any) -> Any:
        output = decode(input_ids, attention_mask, given)
        if scored:
            output.last_hidden_state = output.last_hidden_state[:, -scored - 1 : -1]
        return output

    def decode(input_ids: Any, attention_mask: Any, given: dict[str, Any]) -> Any:
        cache, positions = given.get(cache_name), given.get("position_ids")
        is_fresh = input_ids is not None and (cache is None or not cache.get_seq_length())
        if not (shared := _shared_length(input_ids, attention_mask) if is_fresh else 0):
            return plain(input_ids=input_ids, attention_mask=attention_mask, **given)
        cache = DynamicCache(config=decoder.config) if cache is None else cache

        def part(rows: slice, columns: slice) -> Any:
            own = {cache_name: cache, "use_cache": True}
            own["position_ids"] = None if positions is None else positions[rows, columns]
            mask = None if attention_mask is None else attention_mask[rows, : columns.stop]
            return plain(input_ids=input_ids[rows, columns], attention_mask=mask, **given | own)

        start = part(slice(1), slice(shared)).last_hidden_state.expand(len(input_ids), -1, -1)
        cache.batch_repeat_interleave(len(input_ids))
        rest = part(slice(None), slice(shared, None))
        rest.last_hidden_state = torch.cat([start, rest.last_hidden_state], dim=1)
        return rest

    decoder.forward = forward


def score_answers_only(_: Any, arguments: Any, given: dict[str, Any]) -> tuple[Any, dict[str, Any]] | None:
    """A pre-hook for a model that shares prompts. On a CPU, TRL would score each token of each prompt, and drop it."""
    if not given.get("fused_lm_head") or (labels := given.get("labels")) is None:
        return None
    scored = int(((labels != IGNORED).any(0).cumsum(0) > 0).sum())
    return (
        (arguments, given | {"labels": None, "shift_labels": labels[:, -scored:], "scored": scored}) if scored else None
    )


def _shared_length(tokens: Any, mask: Any) -> int:
    if len(tokens) < 2 or not (mask is None or (torch.is_tensor(mask) and mask.ndim == 2)):
        return 0
    same = (tokens == tokens[0]).all(0) & (True if mask is None else (mask == mask[0]).all(0))
    return int(same[:-1].cumprod(0).sum())
