"""Picks each stage: the object passed in, the class that the settings name, or the default."""

import pkgutil
from pathlib import Path
from typing import Any, TypeVar

from egocue.core.errors import InputError
from egocue.core.settings import Settings
from egocue.models.suite import Models
from egocue.policies.learnt.policy import PolicyFile, policy_path

T = TypeVar("T")

_METHODS = {"retriever": "retrieve", "filter": "judge", "gate": "choose", "wording": "word", "captioner": "caption"}


def learnt_policy(
    settings: Settings, home: Path, models: Models, *, own_gate: bool, own_stage: bool
) -> PolicyFile | None:
    """None for the rules. Unless a policy is named, they go with any stage that no policy was trained beside."""
    named = settings.policy.use
    if not named and (own_gate or own_stage or settings.replaces_deciding):
        return None
    if (path := policy_path(named, home)) and own_gate:
        raise InputError(f"The policy {named} is a gate, and so is the stage that was given; choose one of the two.")
    return PolicyFile(path, models) if path else None


def replacement(stage: str, given: T | None, named: str | None) -> T | None:
    """None where the default is wanted."""
    chosen: Any = given
    if given is None and named:
        try:
            chosen = pkgutil.resolve_name(named)()
        except Exception as error:  # It is the user's code, and may raise anything.
            raise InputError(
                f"stages.{stage} = {named!r} cannot be loaded ({type(error).__name__}: {error}). "
                "Give module:Class, for a class on the Python path that takes no arguments."
            ) from error
    if chosen is None:
        return None
    if isinstance(chosen, type) or not callable(getattr(chosen, _METHODS[stage], None)):
        raise InputError(f"The {stage} must be an object with a method {_METHODS[stage]}(); {chosen!r} is not.")
    result: T = chosen
    return result
