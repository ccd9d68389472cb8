"""Judges a run from the topics, Redis, the mail server and the payment system."""

import asyncio
import time
from collections import Counter, defaultdict

from triage_cli.bootstrap import open_store
from triage_desk import storage
from triage_schemas import topics
from triage_schemas.dead_letter import DeadLetter
from triage_schemas.decision import Decision
from triage_shared.kafka.reading import scan

# Any of these fails the run. `Misjudged` counts good tickets treated as bad, and the reverse.
VIOLATIONS = ("Lost", "Disagree", "Misjudged", "Twice")
COLUMNS = ("Tickets", "Dead letters", "Copies", "Replies", "Payments", "In doubt", *VIOLATIONS)

_TIMINGS_AND_RETRIES = {"trail": True, "receipts": {"__all__": {"attempts"}}}


class Tally(defaultdict):
    """Holds the counts for each fault. A ticket's id starts with its fault's name."""

    def __init__(self):
        super().__init__(Counter)
        self.violations, self.doubts = [], []

    def count(self, ticket_id, column, why=""):
        self[ticket_id.partition("/")[0]][column] += 1
        if column in VIOLATIONS:
            self.violations.append(f"{column}: {ticket_id} {why}")
        elif column == "In doubt":
            self.doubts.append(f"{ticket_id.partition('/')[0]}: {why}")


async def check(stack, load, approved):
    tally = Tally()
    runs = await _check_decisions(stack.bus, load, tally)
    letters = await _check_dead_letters(stack.bus, load.junk, tally)
    async with open_store(stack.settings) as store:
        await _check_desk(store, runs, letters, tally)
        await _check_side_effects(store, stack.outside, approved, tally)
    return tally


async def _check_decisions(bus, load, tally):
    """Returns a map from the desk's Redis key for each decision to its ticket's id."""
    first, runs = {}, {}
    async for record in scan(bus, topics.DECISIONS):
        if record.key.decode() in load.junk:
            continue
        decision = Decision.model_validate_json(record.value)
        name = decision.ticket_id
        content = hash((record.topic, decision.model_dump_json(exclude=_TIMINGS_AND_RETRIES)))
        if (run := (name, decision.request_id)) in first:
            tally.count(name, "Copies" if first[run] == content else "Disagree")
            continue
        first[run], runs[storage.pointers.seen(decision)] = content, name
        if any(r.code == "internal_error" for r in decision.reasons) != name.endswith("/poison"):
            tally.count(name, "Misjudged", [reason.detail for reason in decision.reasons])
    decided = set(runs.values())
    for name in load.accepted:
        tally.count(name, "Tickets")
        if name not in decided and name not in load.expired:
            tally.count(name, "Lost", "has no decision")
    return runs


async def _check_dead_letters(bus, junk, tally):
    letters = {}
    async for record in scan(bus, [topics.DEAD_LETTER]):
        letter = DeadLetter.model_validate_json(record.value)
        letters[letter.ticket_id] = letter.key.decode()
    for name in letters.values():
        tally.count(name, "Dead letters" if name in junk else "Misjudged", "is a dead letter")
    for name in junk - set(letters.values()):
        tally.count(name, "Lost", "has no dead letter")
    return len(letters)


async def _check_desk(store, runs, letters, tally):
    """Checks that the desk holds each decision once, and nothing else but the dead letters."""
    filed = defaultdict(list)
    refs = await storage.pointers.follow(store.view(), *runs)
    for name, ref in zip(runs.values(), refs, strict=True):
        if ref:
            filed[ref].append(name)
        else:
            tally.count(name, "Lost", "is not at the desk")
    for ref, names in filed.items():
        length = len(await storage.tickets.messages(store, ref))
        if length != len(names):
            tally.count(names[0], "Twice" if length > len(names) else "Lost", "in its messages")
    held = {key async for key in store.redis.scan_iter(f"{store.prefix}ticket:*", 5000)}
    if extra := len(held) - len(filed) - letters:
        tally.count("desk", "Twice" if extra > 0 else "Lost", f"holds {extra:+} tickets")


def _under_way(ticket):
    states = [each.state for each in ticket.commitments] + [each.status for each in ticket.sent]
    return bool({"reserved", "queued", "calling"} & set(states))


async def _check_side_effects(store, outside, approved, tally):
    """Checks that each approved reply and action happened once, or is shown as unknown."""
    give_up, waiting = time.monotonic() + 120, list(approved.values())
    while waiting and time.monotonic() < give_up:
        waiting = [
            ticket.ref
            for ticket in await storage.tickets.read_many(store, waiting)
            if _under_way(ticket)
        ]
        await asyncio.sleep(0.2)
    tickets = {t.ref: t for t in await storage.tickets.read_many(store, list(approved.values()))}
    done = Counter((call["type"], call["target"]) for call in outside.payments)
    for name, ref in approved.items():
        if not (ticket := tickets.get(ref)):
            tally.count(name, "Lost", "was approved, and has gone from the desk")
            continue
        if not ticket.sent and ticket.last_change.startswith("Approval stopped"):
            # The order's second ticket came during the hold, so nothing should be sent or paid.
            if outside.replies[ref] or any(call["ref"] == ref for call in outside.payments):
                tally.count(name, "Twice", "acted although its approval was stopped")
            continue
        effects = [("Replies", outside.replies[ref], [each.status for each in ticket.sent])]
        for each in ticket.commitments:
            column = "Payments" if each.action.amount else "Other actions"
            effects.append((column, done[each.action.type, each.action.target], [each.state]))
        for column, times, states in effects:
            if times > 1:
                tally.count(name, "Twice", column)
            elif states == ["unknown"]:
                causes = {each.detail for each in ticket.commitments if each.state == "unknown"}
                tally.count(name, "In doubt", " ".join([f"{column}.", *sorted(causes)]))
            elif times and states in (["sent"], ["issued"]):
                tally.count(name, column)
            else:
                tally.count(name, "Lost", f"{column}: {times} seen, and the desk says {states}")
    touched = outside.replies.keys() | {call["ref"] for call in outside.payments}
    for ref in touched - set(approved.values()):
        tally.count("desk", "Twice", f"acted on {ref}, which nobody approved")
