"""Reads the procedures in training/procedures."""

import json
from pathlib import Path
from typing import Any

MATERIAL = Path(__file__).parent / "procedures"
UNTRAINED = ("development", "held-out")

Procedure = dict[str, Any]


def read_procedures(name: str | None = None) -> list[Procedure]:
    """Those of one file, or else all that may be trained on."""
    files = sorted(MATERIAL.glob("*.jsonl"))
    wanted = [file for file in files if (file.stem == name if name else file.stem not in UNTRAINED)]
    return [json.loads(line) for file in wanted for line in file.read_text(encoding="utf-8").splitlines()]
