"""An inverted index of the archived tickets, which takes a few bytes for each word of a ticket.

Each archived ticket gets the next slot, and 64 slots make a segment. A segment has a string of its
tickets' references, and hashes that map each term's digest to the positions that hold the term,
one byte for each. Those hashes stay within the limits of Redis's compact encoding.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from triage_desk.storage.store import Change, Store

_SEGMENT_SIZE, _HASHES, _REF_LENGTH = 64, 16, 12
_SLOTS_USED, _SEGMENTS, _SEGMENT = "archive-slots", "archive-segments", "archive:"
_VACANT = " " * _REF_LENGTH

# KEYS: the list of segments. ARGV: the start of a segment's key, the length of a reference, how
# many matches to skip, how many to return, and then the hash and the field of each term.
_FIND = """
local length, skip, wanted, found = tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4]), {}
for _, segment in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1, 'REV')) do
  local key, counts, positions = ARGV[1] .. segment, {}, nil
  for i = 5, #ARGV, 2 do
    positions = redis.call('HGET', key .. ':' .. ARGV[i], ARGV[i + 1])
    if not positions then break end
    for _, at in ipairs({string.byte(positions, 1, -1)}) do counts[at] = (counts[at] or 0) + 1 end
  end
  local refs = positions and redis.call('GET', key)
  for n = positions and #positions or 0, 1, -1 do
    local at = string.byte(positions, n)
    if counts[at] == (#ARGV - 4) / 2 then
      if skip > 0 then skip = skip - 1
      else found[#found + 1] = string.sub(refs, at * length + 1, (at + 1) * length) end
      if #found == wanted then return found end
    end
  end
end
return found
"""


class IndexEntry(NamedTuple):
    """An entry without a `ref` removes these terms, and leaves its slot vacant."""

    slot: int
    ref: str | None
    terms: Sequence[str]


def team_term(team: str) -> str:
    return f"team:{team}"


def _address(term: str) -> tuple[int, bytes]:
    """Returns the number of the term's hash within a segment, and its field there."""
    digest = hashlib.sha256(term.encode()).digest()
    return digest[0] % _HASHES, digest[1:7]


async def allocate(change: Change, count: int) -> range:
    (used,) = await change.fetch(_SLOTS_USED)
    slots = range(first := int(used or 0), first + count)
    change.put(_SLOTS_USED, str(slots.stop))
    return slots


async def update(change: Change, entries: Iterable[IndexEntry]) -> None:
    """Updates the index. Call it only once in a change, as it does not see its own writes."""
    by_segment = defaultdict(list)
    for entry in entries:
        by_segment[entry.slot // _SEGMENT_SIZE].append(entry)
    for segment, its_entries in by_segment.items():
        # Every writer changes the references, so reading them first guards the hashes too.
        await _update_refs(change, segment, its_entries)
        await _update_terms(change, segment, its_entries)


async def _update_refs(change: Change, segment: int, entries: Sequence[IndexEntry]) -> None:
    (stored,) = await change.fetch(key := f"{_SEGMENT}{segment}")
    refs = stored.decode() if stored else _VACANT * _SEGMENT_SIZE
    for entry in entries:
        start = entry.slot % _SEGMENT_SIZE * _REF_LENGTH
        refs = refs[:start] + (entry.ref or _VACANT) + refs[start + _REF_LENGTH :]
    if refs.strip():
        change.put(key, refs)
        change.add("ZADD", _SEGMENTS, segment, segment)
    else:
        change.add("DEL", key)
        change.add("ZREM", _SEGMENTS, segment)


async def _update_terms(change: Change, segment: int, entries: Sequence[IndexEntry]) -> None:
    changed = defaultdict[int, defaultdict[bytes, list[IndexEntry]]](lambda: defaultdict(list))
    for entry in entries:
        for number, field in map(_address, entry.terms):
            changed[number][field].append(entry)
    for number, fields in changed.items():
        key = f"{_SEGMENT}{segment}:{number}"
        for field, stored in zip(
            fields, await change.store.call("HMGET", key, *fields), strict=True
        ):
            positions = set(stored or b"")
            for entry in fields[field]:
                (positions.add if entry.ref else positions.discard)(entry.slot % _SEGMENT_SIZE)
            if positions:
                change.add("HSET", key, field, bytes(sorted(positions)))
            else:
                change.add("HDEL", key, field)


async def find(store: Store, terms: Iterable[str], start: int, limit: int) -> list[str]:
    """Returns the tickets that hold every term, the most recently archived first."""
    addresses = [part for term in terms for part in _address(term)]
    arguments = [store.prefix + _SEGMENT, _REF_LENGTH, start, limit, *addresses]
    found = await store.run_script(_FIND, [_SEGMENTS], arguments) if limit > 0 else []
    return [ref.decode() for ref in found]
