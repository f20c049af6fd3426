"""Converts one model to ONNX: `python -m egocue.models.export PART MODEL_FOLDER OUT_FOLDER`."""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from egocue.models.export.siglip import export_image_encoder
from egocue.models.export.smolvlm import export_captioner
from egocue.models.export.text import export_reader, export_reranker, export_step_reader, export_text_encoder
from egocue.models.onnx_cache import INTENT_WEIGHTS, READER_WEIGHTS, STEP_READER_WEIGHTS, write_manifest
from egocue.models.reader_net import INTENT_HEADS, NOTE_HEADS

EXPORTERS: dict[str, Callable[[Path, Path], dict[str, object] | None]] = {
    "text_encoder": export_text_encoder,
    "reranker": export_reranker,
    "reader": partial(export_reader, NOTE_HEADS, READER_WEIGHTS),
    "intent_reader": partial(export_reader, INTENT_HEADS, INTENT_WEIGHTS),
    "step_reader": partial(export_step_reader, STEP_READER_WEIGHTS),
    "image_encoder": export_image_encoder,
    "captioner": export_captioner,
}

if __name__ == "__main__":
    part, model, out = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    shutil.copyfile(model / "tokenizer.json", out / "tokenizer.json")
    torch.set_flush_denormal(True)  # Idle channels are full of them, and each is slow.
    with torch.no_grad():
        write_manifest(part, model, out, EXPORTERS[part](model, out) or {})
