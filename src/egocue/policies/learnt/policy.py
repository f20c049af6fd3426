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
    def opened(self) -> OnnxPolicy:
        return load_policy(self._path, self._models)

    @property
    def domains(self) -> tuple[features.Domain, ...]:
        return self.opened.domains

    def act(self, offer: Offer) -> int:
        return self.opened.act(offer)


def load_policy(path: Path, models: Models) -> OnnxPolicy:
    try:
        policy = _opened(policy_files.load(path, "gate", features.VERSION))
        encoder, names = policy.about["text_encoder"], tuple(policy.about["features"])
    except (ModelError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: the policy's network cannot be run; train it again") from None
    if names != features.NAMES:
        raise InputError(f"{path}: the policy was trained on other features than this egocue has; train it again")
    if encoder != models.export("text_encoder").fingerprint:
        raise InputError(
            f"{path}: the policy was trained with another text encoder than {models.settings.text_encoder}"
        )
    return policy


def policy_path(named: str | None, home: Path | None = None) -> Path | None:
    """The file that a name stands for, or else the home's own. None stands for the rules."""
    if named:
        return None if named == policy_files.RULES else Path(named).expanduser()
    return home / HOME_POLICY if home and (home / HOME_POLICY).exists() else None


_opened = lru_cache(maxsize=4)(OnnxPolicy)
