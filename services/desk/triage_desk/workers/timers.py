"""What falls due on a ticket: the end of a hold, a wait, a follow-up, the closure policy."""

import contextlib

from triage_desk.desk import Desk
from triage_desk.errors import NotFoundError
from triage_desk.review import approvals, cases
from triage_desk.tickets import filing
from triage_desk.tickets.model import Reply
from triage_desk.tickets.views import DUE
from triage_desk.tickets.work import Work, work_on
from triage_desk.together import finish_all


async def due_in(desk: Desk, key: str, most: int) -> list[str]:
    now = desk.store.clock()
    return await desk.store.names("ZRANGE", key, "-inf", now, "BYSCORE", "LIMIT", 0, most)


async def run_timers(desk: Desk) -> None:
    """Safe in any number of replicas: a timer fires in the same change that clears it."""

    async def fire(ref: str) -> None:
        with contextlib.suppress(NotFoundError):
            await work_on(desk, ref, _fire)

    await finish_all(map(fire, await due_in(desk, DUE, 50)))


async def _fire(work: Work) -> None:
    ticket = work.ticket

    def passed(time: float | None) -> bool:
        return time is not None and time <= work.now

    if ticket.approval and ticket.reply and passed(ticket.approval.release_at):
        approvals.release(work, ticket.approval, ticket.reply)
    elif passed(ticket.wake_at):
        ticket.wake_at = None
        filing.open_case(work).state = "open"
        work.log("The wait is over")
    elif passed(ticket.follow_up_at):
        _draft_reminder(work)
    elif passed(ticket.close_at) and not ticket.outstanding:
        cases.resolve(work, "policy")
        work.log("Resolved", "The customer has not written since the reply.")


def _draft_reminder(work: Work) -> None:
    """A follow-up is a draft like any other: a person approves it."""
    last, line = work.ticket.sent[-1].draft, work.desk.profile.config.desk.reminder
    greeting, gap, rest = last.text.partition("\n\n")
    text = f"{greeting}\n\n{line}\n\n{rest}" if gap else f"{line}\n\n{last.text}"
    work.offer(Reply(draft=last.model_copy(update={"text": text}), then="wait"))
    work.ticket.reminded = True
    work.log("A follow-up is due")
