import asyncio
import time
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.gateway.chatwoot import ChatwootStandIn
from tests.gateway.stand_in import AGENT, US, liquid
from tests.gateway.support import reply, until
from tests.gateway.test_channels import ANA, ODD, tickets
from tests.gateway.zendesk import SYSTEM, ZendeskStandIn
from triage_gateway.channels.chatwoot import ChatwootSettings
from triage_gateway.channels.connect import open_help_desks
from triage_gateway.channels.help_desk.articles import copy_articles
from triage_gateway.channels.help_desk.settings import HelpDeskSettings
from triage_gateway.channels.help_desk.text import as_markdown
from triage_gateway.channels.zendesk import ZendeskSettings
from triage_gateway.channels.zendesk.client import Zendesk
from triage_gateway.channels.zendesk.transcripts import visitor_words
from triage_schemas import topics
from triage_schemas.help_desk import AgentReply, Note
from triage_shared.kafka.codec import record_of

QUICK = {"help_desk_poll_seconds": 0.1, "help_desk_timeout_seconds": 1}


@pytest.fixture(params=[ZendeskStandIn, ChatwootStandIn])
def desk(request):
    with request.param() as running:
        yield running


def note(desk, ticket, name="N1", **fields):
    ids = {"ticket_id": f"helpdesk:{desk.name}:{ticket.id}", "request_id": "R-1", "note_id": name}
    labels = {"category": "Order status", "priority": "normal", "team": "team_lead"}
    given = {"text": ODD, "link": "http://desk.example.test/tickets/A"}
    return record_of(topics.NOTES, Note(**ids | labels | given | fields))


def writes_a_note(call):
    return call.method == "PUT" or (call.method == "POST" and call.path.endswith("messages"))


async def test_only_what_is_unanswered_is_taken_and_agents_replies_follow(gateway, desk):
    desk.page_size = desk.export_size = 2
    yesterday = time.time() - 86400
    answered, solved, waiting = (desk.open(ANA, f"Old {n}", at=yesterday) for n in range(3))
    desk.write(answered, "Here you are.", AGENT, at=yesterday + 1)
    solved.status = "solved"
    for number in range(25):
        desk.write(waiting, f"A private note {number}", AGENT, at=yesterday + 1, public=False)
    desk.write(waiting, "Hello?", at=yesterday + 2)
    stubborn = desk.open(ANA, "Stubborn")
    desk.open(ANA, "Recent")
    desk.fault = lambda call: "fail" if f"/{stubborn.id}/" in call.path else None
    async with gateway(**desk.settings, **QUICK) as running:
        old, recent = await tickets(running, 2)
        assert (old.message.text.split(), recent.message.text) == (["Old", "2", "Hello?"], "Recent")
        assert abs(old.received_at.timestamp() - yesterday) < 1
        await until(lambda: "1 ticket(s) cannot be read yet" in running.problems())
        desk.fail_next("throttle", "hang", "lose", when=lambda call: True)
        desk.write(waiting, "By hand, from the token's own user.", US)
        (record,) = await running.read(topics.AGENT_REPLIES, 1)
        assert AgentReply.model_validate_json(record.value).follows[-1] == (
            old.message.thread.message_id
        )
        assert len(await running.inbound(3)) == 3
        await until(lambda: not running.problems())


async def test_each_note_is_written_once_whatever_goes_wrong(gateway, desk):
    faults = ["throttle", "fail", "lose", "late", "forbid", None]
    opened = {desk.open(ANA, "It leaks").id: fault for fault in faults}

    def fault(call):
        number = next((n for n in opened if f"/{n}/" in call.path.replace(".", "/")), None)
        return opened.pop(number) if number and writes_a_note(call) else None

    desk.fault = fault
    records = [note(desk, ticket, f"N{ticket.id}") for ticket in desk.tickets.values()]
    records.insert(0, note(desk, desk.tickets[1], "deleted", ticket_id=f"helpdesk:{desk.name}:99"))
    async with gateway(**desk.settings, **QUICK) as running:
        await running.runtime.bus.publish(records * 2)
        await until(lambda: sum(bool(t.notes) for t in desk.tickets.values()) == len(faults))
        await running.runtime.bus.publish([*records, note(desk, desk.tickets[1], "last")])
        await until(lambda: len(desk.tickets[1].notes) > 1)
        assert len(await running.inbound(6)) == 6
    assert [len(ticket.notes) for ticket in desk.tickets.values()] == [2, 1, 1, 1, 1, 1]
    assert not any(ticket.replies for ticket in desk.tickets.values())
    written = desk.tickets[2].notes[0]
    assert written.text.replace("\u200b", "").startswith(ODD)
    assert "mention://" not in written.raw and "desk.example.test/tickets/A" in written.text


async def test_labels_never_undo_what_an_agent_has_set(gateway, desk):
    free, theirs = desk.open(ANA, "One"), desk.open(ANA, "Two")
    theirs.tags, theirs.priority, theirs.team = ["vip"], "low", 11

    async def noted(ticket, name, **fields):
        count = len(ticket.notes)
        await running.runtime.bus.publish([note(desk, ticket, name, **fields)])
        await until(lambda: len(ticket.notes) > count)
        return ticket.tags, ticket.priority, ticket.team

    async with gateway(**desk.settings, **QUICK) as running:
        assert await noted(free, "N1") == (["triage_order_status"], "normal", 12)
        urgent = {"priority": "urgent", "team": "duty_control"}
        tags = ["vip", "triage_order_status", "triage_urgent"]
        assert await noted(theirs, "N2", **urgent) == (tags, "low", 11)
        free.tags, free.team = [], 11
        assert await noted(free, "N3", **urgent) == (["triage_urgent"], "urgent", 11)

        desk.fault = lambda call: "forbid" if call.method != "GET" else None
        await running.runtime.bus.publish([note(desk, free, "N4")])
        await until(lambda: "_TOKEN lacks the permission for P" in running.problems())


async def test_a_reply_is_held_back_if_the_ticket_is_no_longer_as_approved(gateway, desk):
    first, second = desk.open(ANA, "One"), desk.open(ANA, "Two")
    async with gateway(**desk.settings, **QUICK) as running:
        await running.inbound(2)
        released_at = datetime.now(UTC)
        desk.write(first, "Do not refund after all.")
        await running.inbound(3)
        listing = ("cursor.json", "conversations")
        desk.fault = lambda call: "fail" if call.path.endswith(listing) else None
        await until(lambda: "503" in running.problems())
        desk.write(second, "I have refunded you.", AGENT)
        await running.approve(
            reply("A-1", ticket_id=f"helpdesk:{desk.name}:1", released_at=released_at),
            reply("A-2", ticket_id=f"helpdesk:{desk.name}:2"),
            reply("A-3", ticket_id=f"helpdesk:{desk.name}:1", to="ben@example.test"),
            reply("A-4", ticket_id=f"helpdesk:{desk.name}:99"),
        )
        found = {d.approval_id: d for d in await running.deliveries(4)}
    assert {(d.status, d.via) for d in found.values()} == {("failed", desk.name)}
    assert "meanwhile" in found["A-1"].detail and "meanwhile" in found["A-2"].detail
    assert "another address" in found["A-3"].detail
    assert not first.replies and not second.replies


async def test_senders_are_believed_as_far_as_their_help_desk_believes_them(gateway):
    with ZendeskStandIn() as zendesk, ChatwootStandIn() as chatwoot:
        zendesk.open(ANA, "a", name='Ana" <boss@example.test>')
        zendesk.open("unverified@example.test", "b", files={"virus.txt": b"bad"})
        zendesk.open(ANA, "c", extra={"flags": [3], "trusted": False})
        stranger = {"author": zendesk.user("eve@example.test"), "extra": {"flags": [2]}}
        zendesk.write(zendesk.tickets[1], "d", public=False, **stranger)
        chatwoot.open(ANA, "e")
        chatwoot.open(ANA, "f").extra = {"hmac_verified": False}
        chatwoot.open(None, "g")
        for text, sender in (("h", ANA), ("i", "eve@example.test")):
            about = {"content_attributes": {"email": {"from": [sender]}}}
            chatwoot.open(ANA, text, extra=about).extra = {"channel": "Channel::Email"}
        both = zendesk.settings | chatwoot.settings | {"zendesk_email": US.email}
        async with gateway(**both, **QUICK) as running:
            found = [ticket.message for ticket in await tickets(running, 9)]
    assert [(m.text, m.sender_auth, m.sender_typed) for m in found] == [
        ("a", "pass", False),
        ("b", None, False),
        ("c", None, True),
        ("d", "fail", False),
        ("e", "pass", False),
        ("f", None, True),
        ("g", None, True),
        ("h", None, False),
        ("i", "fail", False),
    ]
    assert (found[0].sender, found[3].sender) == (ANA, "eve@example.test")
    assert found[1].attachments[0].problem
    assert not any("virus" in call.path for call in zendesk.calls)


CHAT = """Chat started: 2026-11-20 09:14 AM UTC
(09:14:02) *** Web User 5f3a joined the chat ***
(09:14:05) Web User 5f3a: Hello
(09:14:20) Sam: If it smokes, unplug it. What is your name?
(09:14:31) Ana Silva: The kettle burned my hand.
Order: LF-100234
(09:15:00) *** Ana Silva left the chat ***"""


async def test_the_visitors_side_of_a_zendesk_chat_is_read(gateway):
    with ZendeskStandIn() as zendesk:
        ticket = zendesk.open(ANA, CHAT, author=SYSTEM)
        zendesk.write(ticket, "Request #7 was merged into this request.", SYSTEM)
        async with gateway(**zendesk.settings, **QUICK) as running:
            (chat,) = await tickets(running, 1)
    assert chat.message.text == "Hello\nThe kettle burned my hand.\nOrder: LF-100234"
    assert (chat.message.sender, chat.message.sender_typed) == (ANA, True)


def test_all_of_a_chat_is_read_if_no_speaker_has_the_visitors_name():
    chat = "(9:14:05 AM) ana: It caught fire.\n(9:14:20 AM) Sam: Are you safe?"
    assert visitor_words(chat, "Ana Silva") == "It caught fire.\nAre you safe?"


async def test_only_public_articles_are_kept_in_step(desk, tmp_path):
    desk.page_size = 2
    desk.articles = [
        {"id": 1, "title": "../Bikes & trains", "text": "Bikes go free."},
        {"id": 2, "title": "Soon", "text": "Not yet.", "state": "draft"},
        {"id": 3, "title": "Staff", "text": "Secret.", "state": "hidden"},
        {"id": 4, "title": "Pets", "text": "Dogs go free."},
    ]
    (tmp_path / "mine.md").write_text("My own file.")
    kind = {"zendesk": ZendeskSettings, "chatwoot": ChatwootSettings}[desk.name]
    async with open_help_desks(
        HelpDeskSettings(), [kind(**desk.settings)], wait_out_limits=True
    ) as desks:
        assert await copy_articles(desks[desk.name], tmp_path) == 2
        desk.articles[0]["text"], desk.articles[3]["state"] = "Bikes cost £3.", "draft"
        desk.fail_next("throttle", when=lambda call: True)
        await asyncio.wait_for(copy_articles(desks[desk.name], tmp_path), 30)
    bikes, mine = sorted(tmp_path.iterdir())
    assert bikes.stem == "1-bikes-trains" and "£3" in bikes.read_text() and mine.name == "mine.md"


async def test_a_connector_whose_name_no_ticket_id_can_hold_is_refused(monkeypatch):
    monkeypatch.setattr(Zendesk, "name", "HelpScout")
    connector = ZendeskSettings(zendesk_url="http://127.0.0.1:9", zendesk_token="token")
    with pytest.raises(ValueError, match="'HelpScout' is not a lower-case package name"):
        async with open_help_desks(HelpDeskSettings(), [connector], wait_out_limits=True):
            pass


@settings(max_examples=300, derandomize=True)
@given(st.text("a1 \n*_`[]()<>!&#;\\{}%~=|:/", max_size=20))
def test_any_text_stays_text_in_markdown(text):
    tokens = MarkdownIt("commonmark").enable("strikethrough").parse(liquid(as_markdown(text)))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "softbreak", "hardbreak"}
    assert not {token.type for token in tokens} & {"heading_open", "html_block", "fence", "hr"}
    if not any(token.type == "ordered_list_open" for token in tokens):
        shown = "".join(child.content for child in inline).replace("\u200b", "")
        assert "".join(shown.split()) == "".join(text.split())
