"""Stands before every route: checks Host, Origin, token, rate and size, and sets the headers that confine the page."""

import secrets
import time
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from egocue.core import limits

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
FRAMES = "/api/frames"
BURST_SECONDS = 2
STRANGERS_PER_SECOND = 50.0
"""For requests without the token, which have an allowance of their own so that they cannot use up a client's."""
_REMEMBERED_CLIENTS = 1024

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Permissions-Policy": "camera=(self), microphone=(), geolocation=()",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Allowance:
    """A token bucket for each client."""

    def __init__(self, per_second: float) -> None:
        self.rate, self._most = per_second, max(1.0, BURST_SECONDS * per_second)
        self._left: dict[str, tuple[float, float]] = {}

    def spend(self, client: str) -> bool:
        now = time.monotonic()
        left, then = self._left.pop(client, (self._most, now))
        left = min(self._most, left + self.rate * (now - then))
        self._left[client] = left - (left >= 1), now
        if len(self._left) > _REMEMBERED_CLIENTS:
            del self._left[next(iter(self._left))]
        return left >= 1


class Guard:
    """Only the page's own files and the API's description, which hold nothing of the wearer, need no token."""

    def __init__(self, app: ASGIApp, token: str, names: Collection[str], requests_per_second: float) -> None:
        self._app, self._token = app, token.encode()
        self._names = {name.lower() for name in (*LOOPBACK_NAMES, *names)}
        self._clients, self._strangers = Allowance(requests_per_second), Allowance(STRANGERS_PER_SECOND)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        limit = limits.FRAME_REQUEST_BYTES if scope["path"] == FRAMES else limits.REQUEST_BYTES
        taken = 0

        async def receive_within_limit() -> Message:
            nonlocal taken
            message = await receive()
            if (taken := taken + len(message.get("body", b""))) > limit:
                raise _too_large(limit)
            return message

        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._check(scope, Headers(scope=scope), limit)
        except HTTPException as refusal:
            await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(
                scope, receive, send_confined
            )
        else:
            await self._app(scope, receive_within_limit, send_confined)

    def _check(self, scope: Scope, headers: Headers, limit: int) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # A page whose name has been pointed at this machine still sends that name.
        if _name_in(host) not in (*self._names, (scope.get("server") or ("localhost",))[0].removeprefix("::ffff:")):
            raise HTTPException(403, "This is not one of the server's names; `egocue serve --name HOST` adds one.")
        # A proxy that adds TLS passes on an https origin.
        if origin is not None and origin.lower() not in (f"{scope['scheme']}://{host}", f"https://{host}"):
            raise HTTPException(403, "Pages from other origins may not use this server.")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_known = scheme.lower() == "bearer" and secrets.compare_digest(token.strip().encode(), self._token)
        allowance = self._clients if is_known else self._strangers
        if not allowance.spend((scope.get("client") or ("",))[0]):
            raise HTTPException(429, f"Over the limit of {allowance.rate:g} requests a second.", {"Retry-After": "1"})
        if not (is_known or scope["path"] in ("/", "/docs", "/openapi.json") or scope["path"].startswith("/static/")):
            cause = "Send the token that `egocue serve` printed, as the header Authorization: Bearer TOKEN."
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})
        if (length := headers.get("content-length", "")).isdecimal() and int(length) > limit:
            raise _too_large(limit)


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body is over the limit of {limit // 2**10:,} KiB.")


def _name_in(host: str) -> str | None:
    try:
        parts = urlsplit(f"//{host}")
        return parts.hostname if parts.netloc == host and "@" not in host else None
    except ValueError:
        return None
