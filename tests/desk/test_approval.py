import asyncio

import pytest

from tests.desk.support import ADMIN, ANA, DAY, SUPPORT, because, refund
from triage_cli.training import read_corrections
from triage_desk.errors import ConflictError, RefusedError
from triage_desk.review.operations import perform
from triage_shared.runtime.settings import Settings


async def test_a_reply_to_mail_with_no_subject_has_one(bench):
    ref = await bench.take(subject="")
    assert (await bench.send(ref)).subject == f"Re: Your message [#{ref}]"


async def test_a_reply_leaves_once_and_only_after_the_hold(bench):
    ref = await bench.take(actions=[refund()])
    await bench.do(ref, "approve")
    await bench.wait(4)
    assert bench.replies == []
    await bench.wait(2)
    await bench.wait(60)
    (reply,) = bench.replies
    assert (reply.to, reply.subject) == (ANA, f"Re: Kettle [#{ref}]")
    assert "has been approved" in reply.text and "waiting for approval" not in reply.text
    moves = [move for entry in await bench.audit(ref) for move in entry.moves]
    assert moves == ["triaged", "context_loaded", "draft_ready", "awaiting_customer"]


async def test_undo_stops_the_reply_and_frees_the_money(bench):
    ref = await bench.take(actions=[refund("100.00")])
    await bench.do(ref, "approve")
    await bench.do(ref, "undo")
    await bench.wait(60)
    assert bench.replies == [] and await bench.listed() == [ref]
    await bench.send(ref)
    with pytest.raises(ConflictError, match="cannot come back"):
        await bench.do(ref, "undo")
    assert len(bench.replies) == 1


async def test_of_two_reviewers_one_wins_and_the_other_is_told(bench):
    ref = await bench.take()
    tries = [perform(bench.desk, ref, who, "approve", {"version": 1}) for who in (ADMIN, SUPPORT)]
    results = await asyncio.gather(*tries, return_exceptions=True)
    (loser,) = [result for result in results if isinstance(result, ConflictError)]
    assert f"Approved ({(await bench.ticket(ref)).approval.by})" in str(loser)


async def test_a_form_submitted_twice_acts_once(bench):
    ref = await bench.take(actions=[refund()])
    await asyncio.gather(
        *(perform(bench.desk, ref, ADMIN, "approve", {"version": 1}) for _ in "ab")
    )
    assert [entry.what for entry in await bench.audit(ref)] == ["Received", "Approved"]


async def test_nobody_approves_words_they_have_not_seen(bench):
    ref = await bench.take()
    await bench.do(ref, "edit", SUPPORT, text="Thanks for your patience.")
    with pytest.raises(ConflictError, match=r"Edited \(sam\)"):
        await perform(bench.desk, ref, ADMIN, "approve", {"version": 1})


@pytest.mark.parametrize(
    "text",
    ["Your refund has been paid.", "I sent this to team_lead.", "Ask bob@else.example.test."],
)
async def test_an_edit_that_fails_the_checks_cannot_be_approved(bench, text):
    ref = await bench.take(actions=[refund()])
    assert (await bench.do(ref, "edit", text=text)).reply.warnings
    with pytest.raises(RefusedError, match="fails its checks"):
        await bench.do(ref, "approve")


async def test_the_audit_trail_keeps_who_when_before_and_after(bench):
    ref = await bench.take()
    before = (await bench.ticket(ref)).reply.draft.text
    await bench.do(ref, "edit", SUPPORT, text="Thanks.\r\n\r\nKind regards")
    entry = (await bench.audit(ref))[-1]
    assert (entry.who, entry.before) == ("sam", {"draft": before})
    assert entry.after == {"draft": "Thanks.\n\nKind regards"}


async def test_a_rejected_draft_sends_nothing_and_stays_in_the_queue(bench):
    ref = await bench.take(actions=[refund()])
    ticket = await bench.do(ref, "reject", note="Wrong order")
    await bench.wait(30 * DAY)
    assert (ticket.reply, ticket.case.state, bench.replies) == (None, "open", [])
    assert await bench.listed() == [ref]


async def test_a_withdrawn_action_leaves_the_reply_too(bench):
    ref = await bench.take(actions=[refund()])
    await bench.do(ref, "withdraw", number=0)
    assert "refund" not in (await bench.send(ref)).text
    assert (await bench.ticket(ref)).commitments == []


async def test_a_holding_reply_leaves_the_case_with_its_team(bench):
    ref = await bench.take(reasons=because("needs_specialist"), team="privacy")
    await bench.send(ref)
    await bench.wait(100 * DAY)
    assert await bench.listed(team="privacy") == [ref]
    await bench.do(ref, "edit", text="Thanks for your patience.")
    await bench.send(ref)
    ticket = await bench.ticket(ref)
    assert (ticket.state, ticket.case.state) == ("awaiting_customer", "ended")


async def test_a_waiting_case_comes_back_by_itself(bench):
    ref = await bench.take(reasons=because("payment_pending"))
    await bench.do(ref, "wait", days=2)
    assert (await bench.listed(), await bench.listed("waiting")) == ([], [ref])
    await bench.wait(2 * DAY)
    assert await bench.listed() == [ref]


async def test_sending_is_not_resolving(bench):
    checked, silent = await bench.take(), await bench.take()
    with pytest.raises(ConflictError, match="Nothing has been sent"):
        await bench.do(checked, "resolve", by="check", note="Looks fine")
    await bench.send(checked)
    await bench.send(silent)
    assert (await bench.do(checked, "resolve", by="check", note="Works")).resolved_by == "check"
    await bench.wait(6 * DAY)
    assert (await bench.ticket(silent)).state == "awaiting_customer"
    await bench.wait(DAY)
    assert (await bench.ticket(silent)).resolved_by == "policy"


async def test_policy_closes_no_ticket_whose_refund_is_still_owed(bench):
    ref = await bench.take(actions=[refund()])
    await bench.send(ref)
    await bench.wait(30 * DAY)
    assert (await bench.ticket(ref)).state == "awaiting_customer"
    assert await bench.listed("actions") == [ref]


async def test_a_reply_that_may_not_have_left_goes_back_to_a_person(bench):
    ref = await bench.take()
    await bench.do(ref, "approve")
    await bench.wait(7)
    await bench.deliver(bench.replies[0], "unknown")
    assert await bench.listed() == [ref]
    await bench.do(ref, "approve", confirm=["alert"])
    await bench.deliver(bench.replies[0], "sent")
    await bench.deliver(bench.replies[0], "unknown")
    await bench.wait(7)
    assert len(bench.replies) == 1
    assert (await bench.ticket(ref)).sent[0].status == "sent"


async def test_a_correction_moves_the_ticket_and_is_kept_for_training(bench):
    ref = await bench.take(text="Charged twice")
    await bench.do(ref, "correct", category="billing", priority="high", team="finance")
    assert (await bench.listed(team="support"), await bench.listed(team="finance")) == ([], [ref])
    (correction,) = await read_corrections(Settings())
    assert (correction.text, correction.category) == ("Kettle\nCharged twice", "billing")
    with pytest.raises(RefusedError):
        await bench.do(ref, "correct", category="nonsense", priority="high", team="finance")


async def test_news_that_a_doubted_reply_was_sent_stops_a_reworded_one(bench):
    ref = await bench.take()
    await bench.do(ref, "approve")
    await bench.wait(7)
    await bench.deliver(bench.replies[0], "unknown")
    await bench.do(ref, "edit", text="Thanks for your patience.")
    await bench.do(ref, "approve", confirm=["alert"])
    await bench.deliver(bench.replies[0], "sent")
    await bench.wait(7)
    assert len(bench.replies) == 1
    assert (await bench.ticket(ref)).reply.draft.text == "Thanks for your patience."
