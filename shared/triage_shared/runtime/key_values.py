"""What the gateway and the language model need of a database, whichever one it is."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol


class StoreUnavailableError(Exception):
    """The database is down, full or being rebuilt. The same call may work later."""


class KeyValues(Protocol):
    """One service's values, maps and sets. Any call may raise `StoreUnavailableError`."""

    def durable(self) -> AbstractAsyncContextManager[None]:
        """Leaving the block without an error means that its writes can no longer be lost."""

    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, value: bytes) -> None: ...

    async def swap(self, key: str, old: bytes | None, new: bytes | None) -> bool:
        """Writes `new` only if the key holds `old`. None stands for an absent key."""

    async def get_fields(self, key: str, names: Sequence[str]) -> list[str | None]: ...

    def fields(self, key: str) -> AsyncIterator[tuple[str, str]]:
        """Yields each name and value of a map, without loading all of it at once."""

    async def put_fields(self, key: str, fields: Mapping[str, str]) -> None: ...

    async def increment_field(self, key: str, name: str) -> None: ...

    async def delete_fields(self, key: str, names: Sequence[str]) -> None: ...

    async def members(self, key: str) -> set[str]: ...

    async def has_members(self, key: str, members: Sequence[str]) -> list[bool]: ...

    async def add_member(self, key: str, member: str) -> None: ...

    async def lease(self, key: str, seconds: float) -> bool:
        """Takes the key for this long, unless it is taken. A lease need not be durable."""

    async def release(self, key: str) -> None:
        """Ends a lease early."""


class CallCounter(Protocol):
    async def take(self, name: str, limit: int) -> bool:
        """Counts one call unless `limit` is reached. A count is kept for at least a day.

        Raises `StoreUnavailableError` if the call could not be counted.
        """
