"""Keys for programs. They are long and random, so a plain hash protects them."""

import hashlib
import hmac
import secrets
from typing import Literal

from pydantic import BaseModel

from triage_desk.access.users import record, valid_name
from triage_desk.errors import ConflictError, NotFoundError
from triage_desk.storage.store import Change, Store

Kind = Literal["admin", "assistant"]
_KEYS = "api-keys"


class Key(BaseModel):
    kind: Kind
    digest: str


class _Keys(BaseModel):
    by_name: dict[str, Key] = {}


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


async def list_keys(store: Store) -> dict[str, Key]:
    return next((keys.by_name for keys in await store.read(_Keys, _KEYS)), {})


async def add_key(store: Store, who: str, name: str, kind: Kind) -> str:
    name, secret = valid_name(name), f"triage_{kind}_{secrets.token_urlsafe(32)}"

    async def decide(change: Change) -> None:
        keys = await change.read(_Keys, _KEYS) or _Keys()
        if name in keys.by_name:
            raise ConflictError(f"a key named `{name}` already exists")
        keys.by_name[name] = Key(kind=kind, digest=_digest(secret))
        change.put(_KEYS, keys)
        record(change, who, f"Added an {kind} key: {name}")

    await store.transact(decide)
    return secret


async def remove_key(store: Store, who: str, name: str) -> None:
    async def decide(change: Change) -> None:
        keys = await change.read(_Keys, _KEYS) or _Keys()
        if not keys.by_name.pop(valid_name(name), None):
            raise NotFoundError("there is no such key")
        change.put(_KEYS, keys)
        record(change, who, f"Removed a key: {name}")

    await store.transact(decide)


async def key_name(store: Store, authorization: str, kind: Kind) -> str | None:
    """The name of the key in an Authorization header. A key opens only its own kind of door."""
    scheme, _, secret = authorization.partition(" ")
    if scheme.lower() != "bearer":
        return None
    digest = _digest(secret.strip())
    for name, key in (await list_keys(store)).items():
        if key.kind == kind and hmac.compare_digest(key.digest, digest):
            return name
    return None
