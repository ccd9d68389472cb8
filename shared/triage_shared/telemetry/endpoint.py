"""Serves `/metrics`, `/healthz` and `/readyz` from a thread, so a busy service still answers."""

import json
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import make_wsgi_app

from triage_shared.errors import UserError
from triage_shared.telemetry.health import Health
from triage_shared.telemetry.metrics import READY
from triage_shared.telemetry.settings import TelemetrySettings


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def handle_error(self, *_: Any) -> None:
        """Ignores the error, because a scraper that hangs up is no fault of the service."""


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        """Scrapes and probes are not logged."""


@contextmanager
def serve_endpoint(service: str, health: Health, settings: TelemetrySettings) -> Iterator[str]:
    """Yields the `host:port` at which others reach it."""
    metrics = make_wsgi_app()
    probes = {"/healthz": health.stalled, "/readyz": health.problems}
    READY.set_function(lambda: not health.problems())

    def app(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            return list(metrics(environ, respond))
        if path not in probes:
            respond("404 Not Found", [])
            return []
        problems = probes[path]()
        status = "503 Service Unavailable" if problems else "200 OK"
        respond(status, [("Content-Type", "application/json")])
        return [json.dumps({"service": service, "problems": problems}).encode()]

    host, port = settings.metrics_host, settings.metrics_port
    try:
        server = make_server(host, port, app, _Server, _Handler)
    except OSError as error:
        raise UserError(
            f"cannot serve metrics on {host}:{port}: {error.strerror}; "
            "TRIAGE_METRICS_PORT=0 takes a free port"
        ) from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server:
        try:
            yield f"{socket.gethostname() if host == '0.0.0.0' else host}:{server.server_port}"
        finally:
            server.shutdown()
