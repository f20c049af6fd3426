"""A real server on loopback, in this process so that it shares the models, and a client that listens to it."""

import io
import json
import threading
from contextlib import ExitStack, closing, contextmanager, suppress

import httpx
from PIL import Image
from support import photograph, until

from egocue import Settings
from egocue.console.server import Server
from egocue.console.station import Equipment, Station
from egocue.core.progress import silent


class Client(httpx.Client):
    def __init__(self, url, token, **options):
        super().__init__(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=90, **options)
        self.url, self.token = url, token

    def call(self, method, path, body=None, **query):
        response = self.request(method, f"/api{path}", json=body, params=query)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def send_frame(self, name, progress=0.5):
        Image.fromarray(photograph(name, progress)).save(file := io.BytesIO(), "JPEG")
        return self.post("/api/frames", content=file.getvalue(), headers={"Content-Type": "image/jpeg"})

    @contextmanager
    def listening(self):
        """Gives the events so far, by name."""
        events = {"hint": [], "state": []}

        def read(lines):
            with suppress(httpx.HTTPError):
                for line in lines:
                    if line.startswith("event: "):
                        events[line.removeprefix("event: ")].append(json.loads(next(lines).removeprefix("data: ")))

        with Client(self.url, self.token) as own, own.stream("GET", "/api/events") as stream:
            threading.Thread(target=read, args=(stream.iter_lines(),), daemon=True).start()
            until(lambda: events["state"])
            yield events
            with suppress(OSError):  # Closing alone would not wake the thread that reads.
                stream.extensions["network_stream"].get_extra_info("socket").shutdown(2)


@contextmanager
def served(home, source=None, video=False, console=None, **settings):
    settings = Settings(perception={"captions": False}, console={"port": 0} | (console or {}), **settings)
    with ExitStack() as stack:
        server = stack.enter_context(closing(Server(home, settings.console)))
        station = stack.enter_context(closing(Station(home, settings, Equipment(source, video), silent)))
        thread = threading.Thread(target=server.run, args=(station,))
        thread.start()
        stack.callback(thread.join)
        stack.callback(station.is_closing.set)
        client = stack.enter_context(Client(server.urls[0], server.token))
        client.station = station
        yield client
