"""What a service needs to run uvicorn inside its own event loop."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from triage_shared.errors import UserError


class WebServer(uvicorn.Server):
    """`options` are uvicorn's. It logs no request, since a query may hold a customer's words."""

    def __init__(self, app: ASGIApp, **options: Any) -> None:
        config = uvicorn.Config(
            app, lifespan="off", log_config=None, access_log=False, server_header=False, **options
        )
        config.load()
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Installs no signal handlers, because the runtime has its own."""
        yield


def listen(name: str, host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(f"{name} cannot listen on {host}:{port}: {error.strerror}") from None
    # Connections inherit this; without it each answer waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
