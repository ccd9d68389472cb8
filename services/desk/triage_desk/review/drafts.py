"""Changing the waiting draft. Every change goes through the gate's checks again."""

import asyncio
from decimal import Decimal

from triage_desk import metrics
from triage_desk.errors import RefusedError
from triage_desk.review.approvals import cancel, require_unapproved, waiting_reply
from triage_desk.tickets import filing
from triage_desk.tickets.model import Reply, Ticket
from triage_desk.tickets.wording import describe_action, with_sentence
from triage_desk.tickets.work import Work
from triage_gate import draft_checks, goodwill
from triage_schemas.reply import Action, ActionState
from triage_shared.errors import UserError


def _standing(ticket: Ticket, proposed: list[Action]) -> tuple[list[Action], ActionState]:
    """The actions that a reply may speak of, and the state that all of them have reached."""
    live = [c for c in ticket.commitments if c.state != "released"]
    states = {c.state for c in live}
    state: ActionState = "approved"
    if live and not proposed and states <= {"issued", "settled"}:
        state = "issued" if "issued" in states else "settled"
    return [*proposed, *(c.action for c in live)], state


async def checked(work: Work, text: str, proposed: list[Action]) -> Reply:
    ticket, decision = work.ticket, await work.decision()
    actions, state = _standing(ticket, proposed)
    draft = decision.draft
    if draft:  # the pipeline's own sentences are not checked again, but those on actions must be
        wordings = [words for action in decision.actions for words in action.wording.values()]
        sound = [
            s for s in draft.sentences if not any(s.text in w or w in s.text for w in wordings)
        ]
        draft = draft.model_copy(update={"sentences": tuple(sound)})
    decision = decision.model_copy(update={"actions": tuple(actions), "draft": draft})
    draft, warnings = await asyncio.to_thread(
        draft_checks.check_edit, work.desk.profile, decision, text, state
    )
    earlier = ticket.reply
    return Reply(
        draft=draft,
        actions=proposed,
        warnings=list(warnings),
        blocked=any(warning.code in draft_checks.BLOCKING for warning in warnings),
        edited=True,
        then=earlier.then if earlier else "keep" if ticket.priority == "urgent" else "answered",
    )


async def edit(work: Work, text: str) -> None:
    require_unapproved(work)
    ticket = work.ticket
    if not ticket.sender:
        raise RefusedError("There is no address to reply to.")
    work.offer(await checked(work, text, ticket.reply.actions if ticket.reply else []))
    if ticket.case and ticket.case.state in ("open", "waiting"):
        ticket.case.state = "drafted"
    work.log("Edited", news=True)


async def check_again(work: Work) -> None:
    """What a reply may say has narrowed, so an earlier check or approval no longer counts."""
    if earlier := work.ticket.reply:
        await cancel(work)
        reply = await checked(work, earlier.draft.text, earlier.actions)
        earlier.warnings, earlier.blocked = reply.warnings, reply.blocked


def keep(work: Work) -> None:
    waiting_reply(work).stale = False
    work.log("Kept the draft after a new message")


def reject(work: Work, note: str) -> None:
    """Nothing is sent. The ticket stays in the queue, as a case."""
    waiting_reply(work)
    work.take_up()
    filing.open_case(work).state = "open"
    work.change.afterwards.append(metrics.REVIEWS["rejected"].inc)
    work.log("Rejected", note)


def _without(text: str, actions: list[Action]) -> str:
    for words in filter(None, (action.wording.get("approved") for action in actions)):
        text = text.replace(f"\n\n{words}\n\n", "\n\n").replace(f" {words}", "").replace(words, "")
    return text.strip()


async def propose(work: Work, name: str, amount: Decimal) -> None:
    """Ask for goodwill or another amount. The records set the limits, never the request."""
    require_unapproved(work)
    ticket, profile, earlier = work.ticket, work.desk.profile, work.ticket.reply
    spec = profile.config.actions.get(name)
    if not spec or not spec.approvers:
        raise RefusedError("The profile has no such action with an amount.")
    try:
        action = await asyncio.to_thread(
            goodwill.propose_action, profile, await work.decision(), name, amount
        )
    except UserError as error:
        raise RefusedError(str(error)) from None
    before, text = (earlier.actions, earlier.draft.text) if earlier else ([], "")
    text = _without(text, [a for a in before if a.type == name])
    text = with_sentence(text, action.wording.get("approved", ""))
    reply = await checked(work, text, [*(a for a in before if a.type != name), action])
    reply.stale = bool(earlier and earlier.stale)
    work.offer(reply)
    filing.open_case(work).state = "goodwill"
    if action.approvers and ticket.team not in action.approvers and ticket.priority != "urgent":
        ticket.team = action.approvers[0]
    work.log(f"Asked for a {describe_action(action)}", news=True)


async def withdraw(work: Work, number: int) -> None:
    earlier = waiting_reply(work)
    if not (dropped := earlier.actions[number : number + 1]):
        raise RefusedError("The draft has no such action.")
    others = earlier.actions[:number] + earlier.actions[number + 1 :]
    if text := _without(earlier.draft.text, dropped):
        reply = await checked(work, text, others)
        reply.stale = earlier.stale
        work.offer(reply)
    else:
        work.take_up()
    work.log(f"Withdrew the {describe_action(dropped[0])}")
