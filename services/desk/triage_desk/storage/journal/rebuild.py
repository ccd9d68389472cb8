"""Makes Redis hold what its journal holds."""

from collections.abc import AsyncIterator

from triage_desk.storage.journal import scripts
from triage_desk.storage.journal.change_log import ChangeLog, new_id
from triage_desk.storage.journal.entries import BEGIN, END, Entry
from triage_desk.storage.journal.journal import Journal
from triage_desk.storage.journal.topic import JournalTopic
from triage_desk.storage.redis_client import RedisBehindError
from triage_shared.errors import UserError


class _Chain:
    """Reads each entry of the unbroken chain once, and skips all others."""

    def __init__(self, topic: JournalTopic, offset: int) -> None:
        self._topic = topic
        self.offset = self.start = offset
        self.latest: Entry | None = None
        # This says whether a whole checkpoint lies between `start` and `latest`.
        self.complete = False
        self.highest = 0
        self._pieces: dict[tuple[str, int], bytes] = {}

    async def pages(self) -> AsyncIterator[list[Entry]]:
        while self.offset < await self._topic.end_offset():
            parts, self.offset = await self._topic.fetch(self.offset)
            page = []
            for offset, entry, place, count in parts:
                self.highest = max(self.highest, entry.number)
                if self._continues(entry, offset):
                    self._pieces[entry.id, place] = entry.commands
                    if place == count - 1:
                        whole = b"".join(self._pieces[entry.id, n] for n in range(count))
                        self._pieces.clear()
                        self.latest = entry
                        self.complete |= entry.kind == END
                        page.append(entry._replace(commands=whole))
            yield page

    def _continues(self, entry: Entry, offset: int) -> bool:
        if self.latest and entry.previous == self.latest.id:
            return True
        if entry.kind != BEGIN or (self.latest and entry.number <= self.latest.number):
            return False
        # The chain starts here, at the first checkpoint or at one after a break.
        self.start, self.complete = offset, False
        return True


async def is_behind(journal: Journal) -> bool:
    try:
        await journal.sync()
    except RedisBehindError:
        return True
    return False


async def _survey(topic: JournalTopic) -> _Chain:
    chain = _Chain(topic, await topic.first_offset())
    async for _ in chain.pages():
        pass
    return chain


async def _take_over(changes: ChangeLog) -> str:
    """Makes Redis refuse every service's writes until `RESUME`."""
    token = new_id()
    await changes.redis.hset(changes.state_key, mapping={"behind": token, "number": 0})
    return token


def _require(still_ours: bool) -> None:
    if not still_ours:
        raise UserError("Redis changed during the rebuild, or another began; run it again")


async def rebuild(journal: Journal) -> int:
    """Returns how many entries were replayed. Services may be running, and a rerun is safe."""
    changes = journal.changes
    survey = await _survey(journal.topic)
    if not survey.complete:
        raise UserError(
            "the journal on Kafka has no whole copy of Redis, so nothing was changed. Restore the "
            "newest Redis that you have, then run `triage rebuild --accept-loss`"
        )
    token, replayed = await _take_over(changes), 0
    async for keys in changes.pages_of_keys():
        _require(await changes.run(scripts.DELETE, keys, token))
    chain = _Chain(journal.topic, survey.start)
    async for page in chain.pages():
        entries = [value for entry in page for value in (entry.number, entry.commands)]
        _require(await changes.run(scripts.REPLAY, [], token, *entries))
        replayed += len(page)
    assert chain.latest
    _require(
        await changes.run(
            scripts.RESUME, [], token, chain.latest.id, chain.latest.number, chain.offset
        )
    )
    return replayed


async def accept_loss(journal: Journal) -> None:
    """Continues with Redis as it is. Its first checkpoint replaces all that the journal holds."""
    survey = await _survey(journal.topic)
    token = await _take_over(journal.changes)
    _require(
        await journal.changes.run(scripts.RESUME, [], token, token, survey.highest, survey.offset)
    )
    await journal.checkpoint()
