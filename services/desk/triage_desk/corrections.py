"""What reviewers corrected, for `triage train`. A ticket's latest correction counts."""

from pydantic import BaseModel

from triage_desk.storage.store import open_store, unpack
from triage_schemas.base import Priority
from triage_shared.settings import Settings

CORRECTIONS = "corrections"


class Correction(BaseModel):
    text: str
    category: str
    priority: Priority
    team: str


async def read_corrections(settings: Settings) -> list[Correction]:
    async with open_store(settings) as store:
        found = {ref: v async for ref, v in store.redis.hscan_iter(store.prefix + CORRECTIONS)}
    return [unpack(Correction, found[ref]) for ref in sorted(found)]
