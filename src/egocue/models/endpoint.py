"""A model behind an OpenAI-compatible server, such as vLLM, llama.cpp, Ollama or LM Studio."""

import base64
import json
import math
import os
import time
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import cv2
import httpx

from egocue.core.addresses import may_use_proxy
from egocue.core.errors import ModelError
from egocue.core.memories import Image
from egocue.core.settings import EndpointSettings
from egocue.models.chat import Reply

KEY_VARIABLE = "EGOCUE_API_KEY"
PAUSES = (1, 2, 4, 8, 15, 30)
"""The seconds to wait before each retry, while the server is busy or its model is loading."""
BRIEF_PAUSES = (0.2, 0.4)
"""The same, where someone is waiting for the answer."""
ANSWER_BYTES = 2**20
_BUSY = (429, 502, 503, 504)
_REFUSED = (400, 413, 415, 422, 500, 501)
"""llama.cpp answers 500 to what its model cannot take."""

Schema = dict[str, Any]


class RefusedError(ModelError):
    """The server would not take this request, though it may take another."""


class TooSlowError(ModelError):
    """The server did not answer in time."""


class _Answer(NamedTuple):
    status: int
    body: str


class _DiscreetURL(httpx.URL):
    """httpx logs each request's URL, and a query may hold a key."""

    def __str__(self) -> str:
        return super().__str__().partition("?")[0]


class EndpointChat:
    """It never falls back on a local model: a run that mixed the two would measure neither."""

    def __init__(self, settings: EndpointSettings) -> None:
        assert settings.url
        self._model, self._name, self._timeout = settings.model, settings.address, settings.timeout_seconds
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"{KEY_VARIABLE} holds characters that no key can have")
        try:
            url = httpx.URL(settings.url)
        except httpx.InvalidURL:
            raise ModelError(f"{self._name}: is not a valid URL") from None
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        self._url = _DiscreetURL(url.copy_with(userinfo=b"", path=f"{path}/chat/completions"))
        login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode() if url.userinfo else ""
        authorization = f"Basic {login}" if login else f"Bearer {key}" if key else ""
        secrets = {key, login, url.password or url.username, url.query.decode(), *url.params.values()}
        self._secrets = sorted(filter(None, secrets), key=len, reverse=True)
        self._client = httpx.Client(
            headers={"Authorization": authorization} if authorization else {},
            limits=httpx.Limits(max_connections=None),
            trust_env=may_use_proxy(settings.url),
            follow_redirects=False,
        )
        self._unsupported: set[str] = set()

    def close(self) -> None:
        self._client.close()

    def reply(
        self,
        prompt: str,
        max_tokens: int,
        images: Sequence[Image] = (),
        *,
        schema: Schema | None = None,
        deadline: float = math.inf,
    ) -> Reply:
        """The server is free to ignore the `schema`. With a monotonic `deadline`, a busy one is barely waited for."""
        content = [*map(_picture, images), {"type": "text", "text": prompt}] if images else prompt
        messages = [{"role": "user", "content": content}]
        request = {"model": self._model, "messages": messages, "max_tokens": max_tokens, "temperature": 0}
        wishes: dict[str, Any] = {"reasoning_effort": "none"}
        if schema:
            described = {"name": "answer", "strict": True, "schema": schema}
            wishes["response_format"] = {"type": "json_schema", "json_schema": described}
        status, body = self._negotiate(request, wishes, deadline)
        if httpx.codes.is_redirect(status):
            raise ModelError(f"{self._name}: the server redirects, which egocue does not follow; give the final URL")
        if not httpx.codes.is_success(status):
            error = RefusedError if status in _REFUSED else ModelError
            raise error(f"{self._name}: the server answered {status} ({self._fit_to_show(body)})")
        return self._read(body, max_tokens)

    def _negotiate(self, request: dict[str, Any], wishes: dict[str, Any], deadline: float) -> _Answer:
        """Does without as few of the wishes as the server allows, and remembers which."""
        names = [name for name in wishes if name not in self._unsupported]
        for dropped in (some for count in range(len(names) + 1) for some in combinations(names, count)):
            answer = self._retry(request | {name: wishes[name] for name in names if name not in dropped}, deadline)
            if httpx.codes.is_success(answer.status):
                self._unsupported.update(dropped)
            if answer.status not in (_REFUSED if "response_format" in names else (400, 422)):
                break
        return answer

    def _retry(self, request: dict[str, Any], deadline: float) -> _Answer:
        for pause in (*(PAUSES if deadline == math.inf else BRIEF_PAUSES), math.inf):
            answer = self._post(request, min(deadline, time.monotonic() + self._timeout))
            if answer.status not in _BUSY or time.monotonic() + pause >= deadline:
                break
            time.sleep(pause)
        return answer

    def _post(self, request: dict[str, Any], deadline: float) -> _Answer:
        too_slow, body = TooSlowError(f"{self._name}: no answer from the server in time"), bytearray()
        if (seconds := deadline - time.monotonic()) <= 0:
            raise too_slow
        post = self._client.build_request("POST", self._url, json=request, timeout=seconds)
        post.url = self._url
        try:
            response = self._client.send(post, stream=True)
            try:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > ANSWER_BYTES:
                        raise ModelError(f"{self._name}: the answer is far longer than was asked for")
                    if time.monotonic() > deadline:
                        raise too_slow
            finally:
                response.close()
        except httpx.TimeoutException:
            raise too_slow from None
        except (httpx.HTTPError, UnicodeError, OverflowError) as error:  # The last two: an impossible host or port.
            raise ModelError(f"{self._name}: no answer from the server ({type(error).__name__})") from None
        return _Answer(response.status_code, body.decode("utf-8-sig", errors="replace"))

    def _read(self, body: str, max_tokens: int) -> Reply:
        try:
            completion = json.loads(body)
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            text = (choice["message"].get("content") or "").strip()
            reply = Reply(text, int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise ModelError(f"{self._name}: the answer is no chat completion; does the URL end in /v1?") from None
        if not text and choice.get("finish_reason") == "length":
            raise ModelError(f"{self._name}: {self._model} spent all {max_tokens} tokens on reasoning; turn that off")
        return reply

    def _fit_to_show(self, body: str) -> str:
        """A server that rejects a key often quotes it."""
        for secret in self._secrets:
            for spelling in (secret, json.dumps(secret)[1:-1], secret.replace("/", r"\/")):
                body = body.replace(spelling, "***")
        return "".join(filter(str.isprintable, " ".join(body.split())[:300]))


def _picture(image: Image) -> dict[str, Any]:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}}
