"""Runs the HTTP door inside the service's own event loop."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import structlog
import uvicorn
from fastapi import FastAPI

from triage_gateway.settings import GatewaySettings

log = structlog.get_logger()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The runtime owns the signals."""
        yield


@asynccontextmanager
async def open_http(app: FastAPI, options: GatewaySettings) -> AsyncIterator[None]:
    """Listens until the block ends, then lets the requests under way finish."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        server_header=False,
        ssl_certfile=options.tls_cert_file,
        ssl_keyfile=options.tls_key_file,
        timeout_graceful_shutdown=round(options.intake_seconds),
    )
    config.load()
    server = _Server(config)
    family = socket.AF_INET6 if ":" in options.http_host else socket.AF_INET
    with socket.create_server((options.http_host, options.http_port), family=family) as listener:
        # Connections inherit this; without it each answer waits for a delayed ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        log.info("listening", door="http", port=listener.getsockname()[1])
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            server.should_exit = True
            await serving
