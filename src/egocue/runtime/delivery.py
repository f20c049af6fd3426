"""The actions that the settings allow: webhooks, and functions by name."""

import pkgutil
from collections.abc import Callable
from datetime import tzinfo
from functools import partial

from egocue.core.actions import Action
from egocue.core.addresses import may_use_proxy
from egocue.core.decisions import Hint
from egocue.core.errors import EgocueError, InputError
from egocue.core.settings import ActionSettings, Settings


def allowed_actions(settings: Settings) -> dict[str, Action]:
    return {
        name: Action(partial(_run, action, settings.zone), action.does, action.risky, action.default)
        for name, action in settings.actions.items()
    }


def function_named(name: str) -> Callable[[Hint], object]:
    try:
        function: Callable[[Hint], object] = pkgutil.resolve_name(name)
    except Exception as error:  # It is the user's code, and may raise anything.
        raise InputError(f"call = {name!r} cannot be loaded ({type(error).__name__}: {error})") from error
    if not callable(function):
        raise InputError(f"call = {name!r} is no function; give module:function")
    return function


def _run(action: ActionSettings, zone: tzinfo, hint: Hint) -> None:
    if action.call:
        function_named(action.call)(hint)
    elif action.webhook:
        _post(action.webhook, action.timeout_seconds, hint, zone)


def _post(url: str, timeout: float, hint: Hint, zone: tzinfo) -> None:
    """Errors leave out the URL, which often holds a secret. No redirect is followed: the wearer allowed one place."""
    import httpx

    time = hint.time.astimezone(zone).isoformat()
    body = {"id": hint.id, "key": hint.key, "time": time, "text": hint.text, "evidence": hint.evidence}
    headers = {"Idempotency-Key": hint.key}
    try:
        response = httpx.post(url, json=body, headers=headers, timeout=timeout, trust_env=may_use_proxy(url))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise EgocueError(f"no answer from the webhook ({type(error).__name__})") from None
    if not response.is_success:
        raise EgocueError(f"the webhook answered {response.status_code}")
