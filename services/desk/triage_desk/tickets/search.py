"""Pages of the queue, and search by whole words."""

import itertools
import re
import unicodedata

from triage_desk.storage.store import Change, Store, hashed
from triage_desk.tickets.model import Ticket
from triage_desk.tickets.threads import ref_in
from triage_desk.tickets.views import View, view_key
from triage_desk.tickets.wording import words_of
from triage_desk.tickets.work import read_tickets
from triage_schemas.decision import Decision

PAGE = 50
_MOST_WORDS = 150  # of one message
_MOST_CHARACTERS = 20_000
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # in Chinese and Japanese each character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]{{2,}}|\d+")
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "an and are as at be but by can for from had has have hello hi if in is it me my of on or "
        "our please so thanks that the this to us was we were with would you your",
    )
)

# KEYS: the view, then a set for each word. ARGV: how many to skip, and how many to return.
# Rare words are intersected. Common ones fill a page soon, so the view is walked instead.
_SEARCH = """
local skip, wanted, page = tonumber(ARGV[1]), tonumber(ARGV[2]), {}
local function take(ref)
  if skip > 0 then skip = skip - 1 elseif #page < wanted then page[#page + 1] = ref end
end
local command, fewest = {'ZINTER', #KEYS, unpack(KEYS)}, math.huge
table.insert(command, 'WEIGHTS')
table.insert(command, 1)
for i = 2, #KEYS do
  fewest = math.min(fewest, redis.call('SCARD', KEYS[i]))
  table.insert(command, 0)
end
if fewest > 5000 then
  for first = 0, 4500, 500 do
    local refs = redis.call('ZRANGE', KEYS[1], first, first + 499)
    for i = 2, #KEYS do
      if #refs == 0 then break end
      local held, kept = redis.call('SMISMEMBER', KEYS[i], unpack(refs)), {}
      for n, ref in ipairs(refs) do if held[n] == 1 then kept[#kept + 1] = ref end end
      refs = kept
    end
    for _, ref in ipairs(refs) do take(ref) end
    if #page == wanted then return page end
  end
  skip, page = tonumber(ARGV[1]), {}
end
for _, ref in ipairs(redis.call(unpack(command))) do take(ref) end
return page
"""


def words(text: str) -> list[str]:
    """Without case or accents, and cut between letters and digits: `AB-12` is `ab12`."""
    plain = unicodedata.normalize("NFKD", text[:_MOST_CHARACTERS].casefold())
    plain = "".join(c for c in plain if not unicodedata.combining(c))
    found = dict.fromkeys(word[:30] for word in _WORD.findall(plain))
    return list(itertools.islice((word for word in found if word not in _COMMON), _MOST_WORDS))


def id_key(ticket_id: str) -> str:
    return f"id:{hashed(ticket_id)}"


def customer_key(address: str) -> str:
    return f"customer:{hashed(address.strip().lower())}"


def sets_of(decision: Decision) -> set[str]:
    """The sets through which a message finds its ticket."""
    known = [*itertools.chain(*decision.fields.values()), decision.account or ""]
    text = " ".join([decision.sender, decision.category, *known, words_of(decision)])
    return {id_key(decision.ticket_id), *(f"word:{word}" for word in words(text))}


def index(change: Change, ref: str, decision: Decision) -> None:
    for key in sets_of(decision):
        change.add("SADD", key, ref)


async def named(store: Store, name: str) -> list[Ticket]:
    """The tickets with this ticket id, reference or case id, newest first."""
    refs = await store.names("SRANDMEMBER", id_key(name), PAGE)
    refs.append(ref_in(name))
    tickets = await read_tickets(store, list(dict.fromkeys(refs)))
    return sorted(tickets, key=lambda ticket: -ticket.received_at)


async def find(
    store: Store, view: View = "review", team: str = "", query: str = "", start: int = 0
) -> list[Ticket]:
    """Up to `PAGE` tickets, in the view's order. A ticket's own name finds it in any view."""
    key = view_key(view, team)
    if not (query := query.strip()):
        return await read_tickets(store, await store.names("ZRANGE", key, start, start + PAGE - 1))
    exact = await named(store, query)
    refs = []
    if wanted := [f"word:{word}" for word in words(query)[:10]]:
        keys = [store.prefix + name for name in (key, *wanted)]
        refs = await store.redis.register_script(_SEARCH)(keys, [start, PAGE])
    listed = {ticket.ref for ticket in exact}
    others = await read_tickets(store, [r.decode() for r in refs if r.decode() not in listed])
    return [*([] if start else exact), *others]


async def of_customer(store: Store, address: str, most: int = PAGE) -> list[Ticket]:
    """A customer's latest tickets."""
    refs = await store.names("ZRANGE", customer_key(address), 0, most - 1, "REV")
    return await read_tickets(store, refs)
