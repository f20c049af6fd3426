"""Listens on a port, with or without TLS, and runs the app until it is stopped."""

import ipaddress
import logging
import re
import socket
import ssl
from contextlib import suppress
from pathlib import Path

import uvicorn

from egocue.console.app import make_app
from egocue.console.credentials import fingerprint, self_signed, token_of
from egocue.console.guard import LOOPBACK_NAMES, Guard
from egocue.console.station import Station
from egocue.core.errors import EgocueError, InputError
from egocue.core.settings import ConsoleSettings

CONNECTIONS = 512
_CLOSING_SECONDS = 5
_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f:]*:[0-9a-f]*:[0-9a-f:]*")
_ROUTE_PROBE = ("192.0.2.1", 9)
"""An address kept for examples. Connecting a UDP socket sends nothing, and shows which interface faces outwards."""


class Server:
    """It takes its port at once, so that a bad address or certificate is refused before the models load."""

    def __init__(self, home: Path, settings: ConsoleSettings, *, new_token: bool = False) -> None:
        self._settings, self._names = settings, [name.lower() for name in settings.names]
        if bad := [name for name in self._names if not _NAME.fullmatch(name)]:
            raise InputError(f"{bad[0]!r} is not a host's name; give it without a scheme or a port.")
        self._socket = _listening(settings.host, settings.port)
        self.close = self._socket.close
        address, port = self._socket.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        shown = [*self._names, *(_own_names() if bound.is_unspecified else [settings.host.lower()])]
        self._names = list(dict.fromkeys(shown))
        self.notices: list[str] = []
        try:
            self._files = self._tls_files(home, is_exposed=not bound.is_loopback)
            self.token = token_of(home, renew=new_token)
        except BaseException:
            self.close()
            raise
        scheme = "https" if self._files else "http"
        self.urls = [f"{scheme}://{f'[{name}]' if ':' in name else name}:{port}" for name in self._names]

    def run(self, station: Station) -> None:
        """Until a signal, `station.is_closing`, or the end of the live loop, whose error it then raises."""
        certificate, key = self._files or (None, None)
        config = uvicorn.Config(
            Guard(make_app(station), self.token, self._names, self._settings.requests_per_second),
            ssl_certfile=certificate,
            ssl_keyfile=key,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # It would hold the wearer's searches.
            proxy_headers=False,
            server_header=False,
            limit_concurrency=CONNECTIONS,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
        logging.getLogger("uvicorn.error").setLevel(logging.ERROR)
        logging.getLogger("uvicorn.error").addFilter(_is_news)
        _Uvicorn(config, station).run([self._socket])
        station.live.check()

    def _tls_files(self, home: Path, *, is_exposed: bool) -> tuple[Path, Path] | None:
        settings = self._settings
        if settings.key and not settings.certificate:
            raise InputError("A key needs its certificate; add --certificate FILE.")
        if not (settings.tls or (settings.tls is None and (is_exposed or settings.certificate))):
            if is_exposed:
                self.notices.append("Warning: without TLS, all on the network can read the token and the memories.")
            return None
        if not settings.certificate:
            own = self_signed(home, [*LOOPBACK_NAMES, *self._names])
            self.notices.append(f"The certificate is self-signed. Accept it if its SHA-256 is {fingerprint(own)}")
            return own, own
        files = Path(settings.certificate).expanduser(), Path(settings.key or settings.certificate).expanduser()
        if missing := [file for file in files if not file.is_file()]:
            raise InputError(f"{missing[0]}: no such file")
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(*files, password="")
        except ssl.SSLError:
            named = " and ".join(map(str, dict.fromkeys(files)))
            raise InputError(f"{named}: not a PEM certificate and its key, without a passphrase") from None
        return files


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, station: Station) -> None:
        super().__init__(config)
        self._station = station

    async def on_tick(self, counter: int) -> bool:
        try:
            self._station.live.check()
        except Exception:  # `run` raises it.
            return True
        return await super().on_tick(counter) or self._station.is_closing.is_set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._station.is_closing.set()  # Or the streams of events would never end.
        await super().shutdown(sockets)


def _is_news(record: logging.LogRecord) -> bool:
    """An idle client need not answer the closing of TLS, and no request is lost by giving up on it."""
    return not record.getMessage().startswith("Cancel 0 running task")


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise EgocueError(f"Cannot listen on {host}, port {port}: {cause}. --host and --port set others.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _own_names() -> list[str]:
    names, machine = [], socket.gethostname().lower().removesuffix(".local")
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(_ROUTE_PROBE)
        names.append(probe.getsockname()[0])
    return [*names, *([f"{machine}.local"] if _NAME.fullmatch(f"{machine}.local") else []), "localhost"]
