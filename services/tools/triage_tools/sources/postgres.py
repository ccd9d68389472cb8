"""Runs a query on PostgreSQL, each time in a read-only transaction that is then rolled back."""

from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row

from triage_shared.errors import UserError
from triage_shared.profile.model import Lookup
from triage_tools.failure import ToolFailureError
from triage_tools.sources.base import MOST_ROWS, LookupSource, Row, Value, result_of


class PostgresSource(LookupSource):
    """`query` has `$1` for the lookup's first argument, and so on."""

    def __init__(self, url: str, query: str, lookup: Lookup) -> None:
        try:
            conninfo_to_dict(url)
        except psycopg.Error:
            raise UserError("`database` is not a valid postgresql:// URL") from None
        self._url, self._query, self._lookup = url, query.encode(), lookup
        self._idle: list[psycopg.AsyncConnection[Row]] = []

    async def _connect(self) -> psycopg.AsyncConnection[Row]:
        connection = await psycopg.AsyncConnection[Row].connect(
            self._url,
            row_factory=dict_row,
            cursor_factory=psycopg.AsyncRawCursor,
            prepare_threshold=None,
            application_name="triage",
            client_encoding="utf8",  # Otherwise a SQL_ASCII database gives its text as bytes.
        )
        await connection.set_read_only(True)
        return connection

    async def _rows(self, values: list[str | None]) -> list[Row]:
        connection = self._idle.pop() if self._idle else await self._connect()
        try:
            rows = await (await connection.execute(self._query, values)).fetchmany(MOST_ROWS + 1)
            await connection.rollback()
        except BaseException:
            await connection.close()
            raise
        self._idle.append(connection)
        return rows

    async def _run(self, values: list[str | None]) -> list[Row]:
        try:
            return await self._rows(values)
        except psycopg.OperationalError as error:
            await self.aclose()  # After a restart, the other connections are dead too.
            cause = " ".join(str(error).split())
            raise ToolFailureError("unreachable", f"PostgreSQL: {cause}") from None
        except psycopg.Error as error:
            # An error about data may quote someone else's record.
            said = None if isinstance(error, psycopg.DataError) else error.diag.message_primary
            cause = said or type(error).__name__
            raise ToolFailureError("bad_result", f"PostgreSQL: {cause}") from None

    async def fetch(self, arguments: Mapping[str, Value]) -> Any:
        """Sends the values as untyped text, which PostgreSQL converts to each column's type."""
        rows = await self._run([str(arguments[name]) for name in self._lookup.arguments])
        return result_of(self._lookup, rows)

    async def check(self) -> None:
        await self._run([None] * len(self._lookup.arguments))

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().close()
