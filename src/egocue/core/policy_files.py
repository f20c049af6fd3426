"""What every policy file has, whatever its format: a header that says what it is, under a checksum of the whole."""

import hashlib
import json
import re
from pathlib import Path
from typing import Literal

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.text_files import Record

RULES = "rules"
"""As a policy's name, the untrained gate."""

Kind = Literal["gate", "lm"]

_BLANK = b"0" * 64
_SEAL = re.compile(rb"egocue-policy (gate|lm) features=(\d{1,9}) sha256=([0-9a-f]{64})")
_MADE_BY = {"gate": "a gate's policy", "lm": "a language model's policy, for `eval --system properagent`"}


def header(kind: Kind, version: int, about: Record) -> dict[str, str]:
    """The metadata to write into the file, before it is saved."""
    return {"egocue": f"egocue-policy {kind} features={version} sha256={_BLANK.decode()}", "about": json.dumps(about)}


def check_replaceable(path: Path) -> None:
    """A new policy takes the place of an old one, and of nothing else."""
    if path.is_dir() or not path.name:
        raise InputError(f"{path}: is a folder, but a policy is one file")
    size = path.stat().st_size if path.exists() else 0
    if size > limits.POLICY_BYTES or (size and not _SEAL.search(path.read_bytes())):
        raise InputError(f"{path}: holds something that is not a policy; choose another --out, or delete it")


def save(content: bytes, path: Path) -> None:
    """Fills in the checksum. The file is replaced whole or not at all."""
    seal = _SEAL.search(content)
    assert seal
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.part")
    draft.touch(mode=0o600)
    draft.write_bytes(_with_checksum(content, seal, hashlib.sha256(content).hexdigest().encode()))
    draft.replace(path)


def load(path: Path, kind: Kind, version: int) -> bytes:
    """The file's content, which no parser has seen yet."""
    if not path.is_file():
        raise InputError(f'{path}: no such policy file; give one that `egocue train` made, or "{RULES}"')
    if path.stat().st_size > limits.POLICY_BYTES:
        raise InputError(f"{path}: a policy file may have at most {limits.POLICY_BYTES:,} bytes")
    content = path.read_bytes()
    if (seal := _SEAL.search(content)) is None:
        raise InputError(f"{path}: is not a policy that `egocue train` made, or is damaged or cut short")
    if hashlib.sha256(_with_checksum(content, seal, _BLANK)).hexdigest().encode() != seal[3]:
        raise InputError(f"{path}: the policy is damaged (its checksum does not match); copy or train it again")
    if (found := seal[1].decode()) != kind:
        raise InputError(f"{path}: is {_MADE_BY[found]}, but this needs {_MADE_BY[kind]}")
    if int(seal[2]) != version:
        raise InputError(
            f"{path}: the policy was trained on feature version {int(seal[2])}, but this egocue has version "
            f"{version}; train it again"
        )
    return content


def _with_checksum(content: bytes, seal: re.Match[bytes], checksum: bytes) -> bytes:
    return content[: seal.start(3)] + checksum + content[seal.end(3) :]
