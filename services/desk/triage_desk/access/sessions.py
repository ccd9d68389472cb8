"""Logging in. A browser holds a random token, and Redis holds only its hash."""

import asyncio
import ipaddress
import secrets

from triage_desk import metrics
from triage_desk.access import users
from triage_desk.access.users import User
from triage_desk.errors import LockedOutError, NotAllowedError
from triage_desk.storage.store import Change, Store, hashed

SESSION_SECONDS = 12 * 60 * 60
LOCKOUT_SECONDS = 15 * 60
TRIES_FOR_NAME, TRIES_FOR_ADDRESS = 5, 20


def new_token() -> str:
    return secrets.token_urlsafe(32)


def csrf_token(token: str) -> str:
    return hashed("csrf", token)


def _name_tries(name: str) -> str:
    return f"tries:{hashed('name', name.strip().lower())}"


def _address_tries(address: str) -> str:
    """One IPv6 client has a whole /64 to choose from."""
    if ":" in address and "." not in address:
        address = str(ipaddress.ip_network(f"{address.partition('%')[0]}/64", strict=False))
    return f"tries:{hashed('address', address)}"


async def unlock(store: Store, name: str) -> None:
    await store.call("DEL", _name_tries(name))


class Sessions:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._hashing = asyncio.Semaphore(2)  # each hash takes 64 MB

    async def check(self, name: str, password: str, address: str) -> User:
        """Each try is counted before it is checked, so parallel guesses gain nothing."""
        limits = {_name_tries(name): TRIES_FOR_NAME, _address_tries(address): TRIES_FOR_ADDRESS}

        async def count(change: Change) -> None:
            for (key, most), tries in zip(limits.items(), await change.fetch(*limits), strict=True):
                if int(tries or 0) >= most:
                    metrics.LOGINS["locked"].inc()
                    raise LockedOutError("Too many attempts. Try again in 15 minutes.")
                change.add("SET", key, int(tries or 0) + 1, "EX", LOCKOUT_SECONDS)

        await self._store.transact(count)
        key = users.user_key(name.strip().lower()[:100])
        user = next(iter(await self._store.read(User, key)), None)
        async with self._hashing:
            matches = await users.password_matches(user, password[: users.LONGEST_PASSWORD])

        async def accept(change: Change) -> User:
            if not (matches and user and user == await change.read(User, key)):
                metrics.LOGINS["failed"].inc()
                raise NotAllowedError("The name or the password is wrong.")
            (tries,) = await change.fetch(_address_tries(address))
            if tries:
                change.add("DECR", _address_tries(address))
            change.add("DEL", _name_tries(name))
            if user.must_choose:
                change.put(key, user.model_copy(update={"password_hash": ""}))
            return user

        accepted = await self._store.transact(accept)
        metrics.LOGINS["ok"].inc()
        return accepted

    async def start(self, user: User) -> str:
        token, value = new_token(), f"{user.name} {user.stamp}"
        await self._store.call("SET", f"session:{hashed(token)}", value, "EX", SESSION_SECONDS)
        return token

    async def user_of(self, token: str) -> User | None:
        if not (value := await self._store.call("GET", f"session:{hashed(token)}")):
            return None
        name, stamp = value.decode().split()
        found = await self._store.read(User, users.user_key(name))
        return next((user for user in found if user.stamp == stamp), None)

    async def end(self, token: str) -> None:
        await self._store.call("DEL", f"session:{hashed(token)}")
