"""Remembers by content which messages were taken, because a server may renumber a folder."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta

from triage_shared.runtime.key_values import KeyValues

# This maps each message's digest to `mailbox:UIDVALIDITY:UID`, or to `gone:DATE` once the
# message has left the folder.
_KEY = "imap-seen"
_KEY_BEFORE_0_4 = "imap-taken"  # This set of digests is still read, and no longer written.
_GONE = "gone"
_GRACE = timedelta(days=30)  # A folder that is being restored may lack its messages for a while.


class SeenMessages:
    def __init__(self, store: KeyValues, mailbox_id: str) -> None:
        self._store, self._mailbox_id = store, mailbox_id

    async def unseen(self, digests: Sequence[str]) -> list[str]:
        seen = await self._store.get_fields(_KEY, digests)
        seen_earlier = await self._store.has_members(_KEY_BEFORE_0_4, digests)
        return [
            digest
            for digest, *found in zip(digests, seen, seen_earlier, strict=True)
            if not any(found)
        ]

    async def add(self, validity: int, uids: Mapping[str, int]) -> None:
        """Records where each message is now. `uids` maps a digest to its UID."""
        places = {key: f"{self._mailbox_id}:{validity}:{uid}" for key, uid in uids.items()}
        await self._store.put_fields(_KEY, places)

    async def prune(self, is_in_folder: Callable[[int, int], bool]) -> None:
        """Forgets the messages that left the folder more than 30 days ago.

        `is_in_folder` takes a UIDVALIDITY and a UID.
        """
        today = datetime.now(UTC).date()
        left: list[str] = []
        expired: list[str] = []
        async for digest, value in self._store.fields(_KEY):
            place, *details = value.split(":")
            if place == _GONE and today - date.fromisoformat(details[0]) > _GRACE:
                expired.append(digest)
            elif place == self._mailbox_id and not is_in_folder(*map(int, details)):
                left.append(digest)
        await self._store.put_fields(_KEY, dict.fromkeys(left, f"{_GONE}:{today}"))
        await self._store.delete_fields(_KEY, expired)
