import signal
from contextlib import closing, suppress
from typing import Annotated

import typer

from egocue.cli.common import Json, Microphone, Policy, SettingsFile, load_settings
from egocue.cli.terminal import progress, show, show_record, tell_user


def serve(
    source: Annotated[
        str | None, typer.Argument(help="A camera, stream or video to watch. Default: the browser's camera.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65_535, help="Default: 8765; 0 takes a free one.")] = None,
    host: Annotated[str | None, typer.Option(help="0.0.0.0 lets a phone in, over TLS. Default: 127.0.0.1.")] = None,
    names: Annotated[
        list[str] | None, typer.Option("--name", metavar="HOST", help="A further name by which it may be reached.")
    ] = None,
    tls: Annotated[
        bool | None, typer.Option("--tls/--no-tls", help="Default: on, except on loopback with no certificate.")
    ] = None,
    certificate: Annotated[str | None, typer.Option(metavar="FILE", help="PEM. Default: a self-signed one.")] = None,
    key: Annotated[str | None, typer.Option(metavar="FILE", help="The certificate's key, if apart.")] = None,
    new_token: Annotated[bool, typer.Option("--new-token", help="Shut out all who have the old token.")] = False,
    video: Annotated[bool, typer.Option("--video/--no-video", help="Without, no image model is loaded.")] = True,
    microphone: Microphone = False,
    speak: Annotated[bool, typer.Option("--speak", help="Also say hints on this machine's loudspeaker.")] = False,
    policy: Policy = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Serve the console and the HTTP API."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from egocue.console.server import Server
    from egocue.console.station import Equipment, Station
    from egocue.core.settings import default_home

    home, chosen = default_home(), load_settings(settings).with_policy(policy)
    given = {"source": source, "host": host, "port": port, "tls": tls, "certificate": certificate, "key": key}
    changes = {name: value for name, value in given.items() if value is not None}
    console = chosen.console.model_copy(update=changes | {"names": (*chosen.console.names, *(names or ()))})
    with suppress(KeyboardInterrupt), closing(Server(home, console, new_token=new_token)) as server:
        tell_user("Loading the models.")
        with closing(Station(home, chosen, Equipment(console.source, video, microphone, speak), progress)) as station:
            for line in (*server.notices, *(chosen.outlets or ["Nothing leaves this machine."])):
                tell_user(line)
            if as_json:
                show_record({"url": server.urls[0], "token": server.token})
            else:
                show("\n".join(f"Open {url}/#token={server.token}" for url in server.urls))
            server.run(station)
    tell_user("Stopped.")
