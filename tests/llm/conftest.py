"""A local endpoint that answers, or misbehaves, as each test tells it to."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        with suppress(ConnectionError):
            self.server.behave(self, json.loads(request["messages"][-1]["content"]))

    def send(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"content_length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def say(self, content):
        content = content if isinstance(content, str | None) else json.dumps(content)
        body = {"choices": [{"message": {"content": content}}], "usage": {"total_tokens": 7}}
        self.send(200, json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.closing = [], threading.Event()

    def answers(self, content):
        self.behave = lambda http, data: http.say(content(data) if callable(content) else content)


@pytest.fixture
def endpoint(triage_env, monkeypatch):
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("TRIAGE_LLM_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("TRIAGE_LLM_MODEL", "any")
        yield server
        server.closing.set()
        server.shutdown()
