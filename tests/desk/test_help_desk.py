from datetime import UTC, datetime, timedelta

import pytest

from tests.desk.conftest import reviewer
from tests.desk.support import DAY, because, decision, refund
from tests.desk.test_archive import blob_files
from triage_desk import storage
from triage_desk.errors import CautionError
from triage_desk.help_desk.agents import take_agent_reply
from triage_desk.help_desk.comparison import compare
from triage_desk.workers import archiver
from triage_schemas import topics
from triage_schemas.help_desk import AgentReply, Note, Origin
from triage_schemas.inbound import InboundTicket

ORIGIN = Origin("zendesk", 7)


def message(number, **changes):
    thread = {"message_id": ORIGIN.message_id(number), "case_ref": ORIGIN.ticket_id}
    return decision(ticket_id=ORIGIN.ticket_id, thread=thread, **changes)


async def agent_replies(bench, to, text="Hello, thanks for writing. Kind regards"):
    ids = {"ticket_id": ORIGIN.ticket_id, "request_id": ORIGIN.request_id(to + 1)}
    said = {"agent": "Maya", "text": text, "at": datetime.now(UTC)}
    for _ in range(2):
        await take_agent_reply(
            bench.desk, AgentReply(**ids, **said, follows=[ORIGIN.message_id(to)])
        )


async def notes(bench):
    await bench.wait(0)
    return bench.on(topics.NOTES, Note)


async def compared(bench):
    today = datetime.now(UTC).date()
    sums = await storage.report.sums(bench.store, today - timedelta(1), today + timedelta(1))
    return {name: n for name, n in sums["category", "return"].items() if "agent" in name and n}


async def test_a_decision_gives_one_note_and_mail_gives_none(bench):
    first = message(1, actions=[refund()], reasons=because("over_limit", "It is a lot."))
    ref = await bench.take(first)
    await bench.take(first)
    await bench.take()
    (note,) = await notes(bench)
    assert note.link.endswith(f"/tickets/{ref}") and (note.category, note.team) == (
        "return",
        "support",
    )
    for part in ("It is a lot.", "refund of $40.00", "neither approved", "Thanks for writing."):
        assert part in note.text
    await bench.take(first.model_copy(update={"request_id": "R-replay"}))
    assert {each.note_id for each in await notes(bench)} == {note.note_id}
    assert not bench.replies


async def test_a_note_names_an_actions_items_in_words(bench):
    lines = [{"sku": "MUG", "name": "Stoneware Mug", "units": 2, "unit_price": "20.00"}]
    await bench.take(
        message(1, actions=[refund().model_copy(update={"details": {"lines": lines}})])
    )
    (note,) = await notes(bench)
    assert "- refund of $40.00 for LF-100234: 2 × Stoneware Mug\n" in note.text


async def test_a_later_message_is_triaged_with_the_first_and_a_doubted_one_apart(bench):
    typed = {"sender_typed": True, "sender_auth": None}
    ref = await bench.take(message(1, text="It leaks.", **typed))
    assert await bench.take(message(2, text="It is blue.", **typed)) == ref
    assert await bench.take(message(3, text="Refund it.")) != ref
    assert len(await notes(bench)) == 2
    (both,) = bench.on(topics.INBOUND, InboundTicket)
    assert both.sender_typed and both.body.split("\n\n") == ["It leaks.", "It is blue."]
    again = {"request_id": (await bench.ticket(ref)).retriage, "thread": {}, **typed}
    assert await bench.take(decision(ticket_id=ORIGIN.ticket_id, **again)) == ref
    assert len({note.note_id for note in await notes(bench)}) == 3


async def test_an_agents_reply_stops_an_approval_although_an_earlier_archive_is_lost(bench):
    first = await bench.take(message(1))
    await bench.do(first, "close", note="Spam")
    bench.ahead += archiver.DELAY_SECONDS
    await archiver.run(bench.desk)
    blob_files().pop().unlink()
    ref = await bench.take(message(2, sender="bo@example.test"))
    await bench.do(ref, "approve")
    ids = {"ticket_id": ORIGIN.ticket_id, "request_id": ORIGIN.request_id(3)}
    said = {"agent": "Maya", "text": "Done.", "at": datetime.now(UTC)}
    follows = [ORIGIN.message_id(1), ORIGIN.message_id(2)]
    await take_agent_reply(bench.desk, AgentReply(**ids, **said, follows=follows))
    assert ref != first and not (await bench.ticket(ref)).approval


async def test_an_agents_reply_stops_an_approval_and_counts_as_the_answer(bench, app):
    ref = await bench.take(message(1))
    await bench.do(ref, "approve")
    await agent_replies(bench, 1, "Hello, thanks for writing. Kind regards <b>")
    await bench.wait(7)
    ticket = await bench.ticket(ref)
    assert not bench.replies and ticket.reply.stale and ticket.deadlines.replied_at
    assert await bench.listed() == []
    assert await compared(bench) == {"agent_same": 1}
    browser = await reviewer(app, bench.store)
    assert "100%" in (await browser.get("/report")).text.partition("What agents sent")[2]
    page = (await browser.get(f"/tickets/{ref}")).text
    assert "Answered in Zendesk #7" in page and "regards &lt;b&gt;" in page
    with pytest.raises(CautionError, match="An agent has answered"):
        await bench.do(ref, "approve")
    assert (await bench.send(ref, confirm=["already_answered"])).ticket_id == "helpdesk:zendesk:7"


async def test_a_reply_that_overtakes_its_message_waits_for_it(bench):
    await agent_replies(bench, 1, "No.")
    ref = await bench.take(message(1))
    assert (await bench.ticket(ref)).reply.stale and await notes(bench) == []
    assert await compared(bench) == {"agent_different": 1}
    assert await bench.take(message(3, text="Why not?")) == ref
    assert not (await bench.ticket(ref)).reply.stale and len(await notes(bench)) == 1
    await agent_replies(bench, 3)
    await bench.wait(8 * DAY)
    ticket = await bench.ticket(ref)
    assert (ticket.state, ticket.reply) == ("resolved", None)


async def test_an_urgent_ticket_stays_in_the_queue_though_an_agent_has_answered(bench):
    ref = await bench.take(message(1, priority="urgent", reasons=because("urgent")))
    await agent_replies(bench, 1)
    assert await bench.listed() == [ref] and not (await bench.ticket(ref)).untouched
    assert (await notes(bench))[0].text.startswith("URGENT")


@pytest.mark.parametrize(
    ("sent", "verdict"),
    [
        ("Hi Ana, your refund of $40.00 for LF-100234 is waiting for approval. Maya", "same"),
        ("I have sent $40 back to your card.", "close"),
        ("Your refund of $30.00 for LF-100234 is waiting for approval.", "different"),
        ("I have sent $40 back, and a voucher of $15.", "different"),
    ],
)
def test_a_reply_is_compared_by_its_figures_and_words(sent, verdict):
    text = refund().wording["proposed"]
    draft = {"text": text, "sentences": [{"text": text, "facts": ["F1"]}]}
    drafted = decision(actions=[refund()], draft=draft)
    assert compare(drafted, drafted.draft, sent) == verdict
