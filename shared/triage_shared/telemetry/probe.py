"""Asks a running replica whether it is ready."""

import http.client
import json


def problems_at(service: str, address: str, timeout: float) -> dict[str, str] | None:
    """Returns the problems of the replica at `host:port`, or None if it does not answer."""
    connection = http.client.HTTPConnection(address, timeout=timeout)
    try:
        connection.request("GET", "/readyz")
        answer = json.load(connection.getresponse())
        # Another service may have taken this port.
        return dict(answer["problems"]) if answer["service"] == service else None
    except (OSError, ValueError, KeyError, http.client.HTTPException):
        return None
    finally:
        connection.close()
