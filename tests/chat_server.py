"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
import sys
import threading
from collections.abc import Generator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from egocue import Settings


def completion(text, finish="stop"):
    choice = {"message": {"content": text}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 3}}


def prompt_of(request):
    content = request["messages"][0]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def has_frame(request):
    return not isinstance(request["messages"][0]["content"], str)


def profile(url, **endpoint):
    return Settings(models={"profile": "endpoint"}, endpoint={"url": url, "model": "m", **endpoint})


class ChatServer(ThreadingHTTPServer):
    """`answer` takes a request and gives a status, a body and perhaps headers. A body may be a generator of bytes."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.answer = [], lambda request: completion("none")
        self._closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def hang(self, request):
        """An `answer` that comes only when the test is over."""
        self._closing.wait()
        return completion("too late")

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may give up waiting.
            super().handle_error(request, address)

    def __exit__(self, *error):
        self._closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {"key": self.headers["Authorization"], "idempotency": self.headers["Idempotency-Key"]}
        request |= {"path": self.path} | headers
        self.server.requests.append(request)
        status, body, *extra = self.server.answer(request)
        self.send_response(status)
        for name, value in dict(*extra).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in body if isinstance(body, Generator) else [json.dumps(body).encode()]:
            self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass
