"""A model behind an OpenAI-compatible server, such as vLLM, llama.cpp, Ollama or LM Studio."""

import base64
import os
import time
from collections.abc import Sequence
from typing import Any

import cv2
import httpx

from egocue.core.errors import ModelError
from egocue.core.memories import Image
from egocue.core.settings import EndpointSettings
from egocue.models.chat import Reply

KEY_VARIABLE = "EGOCUE_API_KEY"
PAUSES = (1, 2, 4, 8, 15, 30)
"""The seconds to wait before each retry, while the server is busy or its model is loading."""
_BUSY = (429, 502, 503, 504)


class EndpointChat:
    """It never falls back on a local model: a run that mixed the two would measure neither."""

    def __init__(self, settings: EndpointSettings) -> None:
        assert settings.url
        self._model, self._name = settings.model, settings.address
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"{KEY_VARIABLE} holds characters that no key can have")
        self._client = httpx.Client(
            base_url=settings.url.rstrip("/").removesuffix("/chat/completions"),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=settings.timeout_seconds,
            limits=httpx.Limits(max_connections=None),
        )
        self._optional = {"reasoning_effort": "none"}

    def reply(self, prompt: str, max_tokens: int, images: Sequence[Image] = ()) -> Reply:
        content = [*map(_picture, images), {"type": "text", "text": prompt}] if images else prompt
        messages = [{"role": "user", "content": content}]
        request = {"model": self._model, "messages": messages, "max_tokens": max_tokens, "temperature": 0}
        optional = self._optional
        response = self._post(request | optional)
        if response.status_code in (400, 422) and optional and (response := self._post(request)).is_success:
            self._optional = {}
        if not response.is_success:
            cause = " ".join(response.text.split())[:300]
            raise ModelError(f"{self._name}: the server answered {response.status_code} ({cause})")
        try:
            body = response.json()
            choice, usage = body["choices"][0], body.get("usage") or {}
            text = (choice["message"].get("content") or "").strip()
            reply = Reply(text, int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelError(f"{self._name}: the answer is no chat completion; does the URL end in /v1?") from None
        if not text and choice.get("finish_reason") == "length":
            raise ModelError(f"{self._name}: {self._model} spent all {max_tokens} tokens on reasoning; turn that off")
        return reply

    def _post(self, request: dict[str, Any]) -> httpx.Response:
        for pause in (*PAUSES, 0):
            try:
                response = self._client.post("chat/completions", json=request)
            except httpx.HTTPError as error:
                raise ModelError(f"{self._name}: no answer from the server ({type(error).__name__})") from None
            if response.status_code not in _BUSY:
                break
            time.sleep(pause)
        return response


def _picture(image: Image) -> dict[str, Any]:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}}
