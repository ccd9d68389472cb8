"""Looks up a record with a REST GET. A ticket's value cannot change the URL's structure."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic_core import from_json

from triage_shared.errors import UserError
from triage_shared.profile.model import Lookup
from triage_tools.failure import ToolFailureError
from triage_tools.sources.base import LookupSource, Value, require_arguments, with_variables

_PLACE = re.compile(r"(?<!\$)\{(\w+)\}")
_FIXED_HOST = re.compile(r"https?://[^/?#\s]+[/?]")
# Servers and proxies may decode these, and then read them as steps in the path.
_RESHAPES_PATH = re.compile(r"^\.*$|^\.+;|[/\\\x00-\x1f]|%(?:2e|2f|5c|25)", re.IGNORECASE)
_LARGEST = 5_000_000


class RestSource(LookupSource):
    def __init__(self, lookup: Lookup, variables: Mapping[str, str]) -> None:
        pieces = _PLACE.split(lookup.get or "")
        self._fixed = [with_variables(piece, variables) for piece in pieces[::2]]
        self._names = pieces[1::2]
        require_arguments(lookup, self._names, "{{{}}}")
        if not _FIXED_HOST.match(self._fixed[0]) or "#" in "".join(self._fixed):
            raise UserError("`get` is an http(s) URL, with each {argument} in its path or query")
        self._headers = {"Accept": "application/json"}
        self._headers |= {
            name: with_variables(value, variables) for name, value in lookup.headers.items()
        }
        if not all(text.isascii() and text.isprintable() for text in self._headers.values()):
            raise UserError("a header holds a line break, or a character outside ASCII")
        self._client: httpx2.AsyncClient | None = None

    def _url(self, arguments: Mapping[str, Value]) -> str | None:
        """Builds the URL, or returns None if a value is blank or would change the path."""
        url = self._fixed[0]
        for name, after in zip(self._names, self._fixed[1:], strict=True):
            value = str(arguments[name])
            if not value.strip() or ("?" not in url and _RESHAPES_PATH.search(value)):
                return None
            url += quote(value, safe="") + after
        return url

    async def fetch(self, arguments: Mapping[str, Value]) -> Any:
        if not (url := self._url(arguments)):
            return None
        self._client = self._client or httpx2.AsyncClient(headers=self._headers, timeout=None)
        body = bytearray()
        try:
            async with self._client.stream("GET", url) as answer:
                if _says_absent(answer):
                    return None
                async for chunk in answer.aiter_bytes():
                    body += chunk
                    if len(body) > _LARGEST:
                        raise ToolFailureError("bad_result", f"over {_LARGEST:,} bytes came back")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            # The error's own words may hold the URL, and so a secret.
            cause = f"the API cannot be reached: {type(error).__name__}"
            raise ToolFailureError("unreachable", cause) from None
        try:
            return from_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValueError:
            raise ToolFailureError("bad_result", "the API's answer is not JSON") from None

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()


def _says_absent(answer: httpx2.Response) -> bool:
    """Returns whether the record is absent. Raises `ToolFailureError` for a failure.

    A 404 in HTML is a failure, because it comes from a proxy or a wrong URL.
    """
    status = answer.status_code
    if status in (204, 404, 410) and "html" not in answer.headers.get("content-type", ""):
        return True
    if status in (408, 429) or status >= 500:
        raise ToolFailureError("unreachable", f"the API answered {status}")
    if status != 200:
        hint = ": check the lookup's `headers`" if status in (401, 403) else ""
        hint = ", and redirects are not followed" if 300 <= status < 400 else hint
        raise ToolFailureError("bad_result", f"the API answered {status}{hint}")
    return False
