"""Fires a ticket's timers: the end of a hold or a wait, a follow-up, and automatic closing."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial

from triage_desk import storage
from triage_desk.concurrency import finish_all
from triage_desk.desk import DeskContext
from triage_desk.errors import NotFoundError, RefusedError
from triage_desk.review import cases, holds
from triage_desk.tickets import filing
from triage_desk.tickets.model import PendingReply
from triage_desk.tickets.unit_of_work import UnitOfWork, update_ticket

_LIMIT, _CONCURRENCY = 5000, 32


async def run_timers(desk: DeskContext, catch_up: Callable[[], Awaitable[None]]) -> None:
    """Fires the due timers. It is safe in many replicas, as one change fires and clears a timer.

    A customer's message cancels every kind of timer, so none fires until `catch_up` confirms that
    all earlier messages have been taken in.
    """
    now, turns = desk.store.clock(), asyncio.Semaphore(_CONCURRENCY)

    async def fire(ref: str) -> None:
        async with turns:
            with contextlib.suppress(NotFoundError):
                if records := await holds.read_records(desk, ref, now):
                    await _end_hold(desk, ref, records)
                else:
                    await update_ticket(desk, ref, lambda uow: _fire(uow, now))

    if due := await storage.queues.timers_due(desk.store, now, _LIMIT):
        await catch_up()
        await finish_all(map(fire, due))


async def _end_hold(desk: DeskContext, ref: str, records: holds.CurrentRecords) -> None:
    try:
        await update_ticket(desk, ref, partial(holds.end_hold, records=records))
    except RefusedError as error:  # The draft cannot be worked out again from the new records.
        await update_ticket(desk, ref, partial(holds.stop, cause=str(error)))


async def _fire(uow: UnitOfWork, read_until: float) -> None:
    ticket = uow.ticket

    def passed(time: float | None) -> bool:
        return time is not None and time <= read_until

    if passed(ticket.wake_at):
        ticket.wake_at = None
        filing.open_case(uow).state = "open"
        uow.log("The wait is over")
    elif passed(ticket.follow_up_at):
        _draft_reminder(uow)
    elif passed(ticket.close_at) and not ticket.outstanding:
        cases.resolve(uow, "policy")
        uow.log("Resolved", "The customer has not written since the reply.")


def _draft_reminder(uow: UnitOfWork) -> None:
    """Drafts a reminder, which a person must approve like any other draft."""
    last, config = uow.ticket.sent[-1].draft, uow.desk.profile.config
    line = config.local.words.reminder if config.desk.reminder is None else config.desk.reminder
    greeting, gap, rest = last.text.partition("\n\n")
    text = f"{greeting}\n\n{line}\n\n{rest}" if gap else f"{line}\n\n{last.text}"
    uow.offer(PendingReply(draft=last.model_copy(update={"text": text}), then="wait"))
    uow.ticket.reminded = True
    uow.log("A follow-up is due")
