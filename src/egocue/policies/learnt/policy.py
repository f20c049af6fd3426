"""A trained policy, run from its ONNX file."""

import json
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from egocue.core import policy_files
from egocue.core.errors import InputError, ModelError
from egocue.core.memories import Vectors
from egocue.models.sessions import open_session
from egocue.models.suite import Models
from egocue.policies.learnt import features
from egocue.policies.learnt.gate import Offer

SHIPPED = Path(__file__).with_name("default.onnx")
HOME_POLICY = "policy.onnx"
"""The wearer's own, in their home."""


class OnnxPolicy:
    """It takes the action with the highest logit, where waiting has 0."""

    def __init__(self, content: bytes) -> None:
        self.content, self._session = content, open_session(content, threads=1)
        self.about = json.loads(self._session.get_modelmeta().custom_metadata_map["about"])
        self.domains: tuple[features.Domain, ...] = tuple(self.about["domains"])

    def act(self, offer: Offer) -> int:
        return int(np.argmax([0.0, *self.logits(offer)]))

    def logits(self, offer: Offer) -> Vectors:
        logits: Vectors = self._session.run(None, {"features": offer.features, "domains": offer.domains})[0]
        return logits


class PolicyFile:
    """It is opened when it is first needed, so that a damaged one keeps nobody from their memories."""

    def __init__(self, path: Path, models: Models) -> None:
        self._path, self._models = path, models

    @cached_property
    def _policy(self) -> OnnxPolicy | None:
        return load_policy(self._path, self._models)

    @property
    def domains(self) -> tuple[features.Domain, ...]:
        return self._policy.domains if self._policy else ()

    def act(self, offer: Offer) -> int:
        assert self._policy
        return self._policy.act(offer)


def load_policy(path: Path, models: Models) -> OnnxPolicy | None:
    """None stands for the rules, to which the shipped policy gives way under a text encoder that it does not know."""
    try:
        policy = _opened(policy_files.load(path, "gate", features.VERSION))
        encoder = policy.about["text_encoder"]
    except (ModelError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: the policy's network cannot be run; train it again") from None
    if encoder == models.export("text_encoder").fingerprint:
        return policy
    if path == SHIPPED:
        return None
    raise InputError(f"{path}: the policy was trained with another text encoder than {models.name_of('text_encoder')}")


def policy_path(named: str | None, home: Path | None = None) -> Path | None:
    """The file that a name stands for, or None for the rules."""
    if named:
        return None if named == policy_files.RULES else Path(named).expanduser()
    return home / HOME_POLICY if home and (home / HOME_POLICY).exists() else (SHIPPED if SHIPPED.exists() else None)


_opened = lru_cache(maxsize=4)(OnnxPolicy)
