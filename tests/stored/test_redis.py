"""Keys are named by hashes, so each is also found here the way that the product finds it."""

import zlib
from decimal import Decimal

import pytest

from tests.desk.conftest import Visitor
from tests.desk.support import answer_to, contents, decision
from tests.gateway.dovecot import running_dovecot
from tests.gateway.support import mail
from tests.stored.release import COMMANDS, FOLDER, WRITTEN_AT, assert_whole, record_on
from triage_cli.training import read_corrections
from triage_desk import erasure, ledger, storage
from triage_desk.access import users
from triage_desk.errors import ConflictError
from triage_desk.storage.store import unpack
from triage_desk.tickets.model import AuditEntry, Correction, DeskTicket, FiledDecision
from triage_schemas import topics
from triage_schemas.decision import Decision
from triage_schemas.delivery import Delivery, Outbound
from triage_schemas.inbound import InboundTicket
from triage_shared.kafka.codec import parse

KEY = "triage_admin_PoFYzTqMQVKgPlBvRio2Ip7ve-K1NOrtqrjuz4W273Q"
SESSION = "ump0j9XjIS-bcYjWfWtPOKFLmp1GGk7r12y4BHHbPEQ"
HELD, MANUAL, RESOLVED = "85118A2622E2", "59FD3FD05AE3", "7B18A3DA5A6B"
ASKED, AGAIN, REJECTED = "9B8924CDEECF", "0CF109005CF1", "E5D45699DA49"
IN_OUTBOX, URGENT, OVER_LIMIT = "B666E4EB3077", "5F1026EC053F", "706F1DD6E10F"
DUPLICATE, MACHINE, DEAD = "B0CE49C6B670", "22AF1A2A7925", "7C35FEA6F58B"
VIEWS = {
    "review": {URGENT, OVER_LIMIT, AGAIN, REJECTED},
    "actions": {MANUAL},
    "waiting": {HELD, MANUAL, ASKED, IN_OUTBOX},
    "done": {RESOLVED, DUPLICATE, MACHINE},
    "dead": {DEAD},
}
MODELS = {
    "ticket": DeskTicket,
    "messages": FiledDecision,
    "audit": AuditEntry,
    "audit-of-access": AuditEntry,
    "pot": ledger.Balance,
    "user": users.DeskUser,
    "corrections": Correction,
}


@pytest.mark.parametrize("kind", MODELS)
def test_each_document_opens_whole(kind):
    stored = [values for _, key, *values in COMMANDS if key.split(":")[2] == kind]
    documents = [value for values in stored for value in values if isinstance(value, bytes)]
    assert documents
    for document in documents:
        assert_whole(unpack(MODELS[kind], document), zlib.decompress(document))


async def first_decision(bench, ref):
    return (await storage.tickets.messages(bench.store, ref))[0].decision


async def test_each_ticket_stands_where_it_stood(bench, restored):
    assert {view: set(await bench.listed(view)) for view in VIEWS} == VIEWS
    assert await bench.listed("all", query="skillet lf-216205") == [RESOLVED]
    assert await bench.listed("all", query="held") == [HELD]
    assert [t.ref for t in await storage.queues.of_customer(bench.store, "kmori@example.test")] == [
        HELD
    ]
    assert [correction.team for correction in await read_corrections(restored)] == ["team_lead"]


async def test_a_password_a_session_and_a_key_open_every_page(bench, site):
    async with site() as app:
        returning = Visitor(app, cookies={"triage_session": SESSION})
        for ref in set().union(*VIEWS.values()):
            page = await returning.get(f"/tickets/{ref}")
            assert page.status_code == 200 and ref in page.text
        assert (await returning.get(f"/tickets/{ASKED}/files/0/1")).content.startswith(b"\x89PNG")
        assert "ettle" in (await returning.get("/signals")).text
        assert "C-009" in (await returning.get("/accounts")).text
        assert (await Visitor(app).log_in("maya")).url.path == "/"
        program = Visitor(app, headers={"Authorization": f"Bearer {KEY}"})
        assert len((await program.get("/api/tickets?view=all")).json()["tickets"]) == 12


async def test_what_was_under_way_is_finished(bench):
    await bench.wait(7)
    assert {reply.ticket_id for reply in bench.replies} == {"held", "long"}
    assert [c.state for c in (await bench.ticket(HELD)).commitments] == ["manual"] * 2
    await bench.deliver(next(reply for reply in bench.replies if reply.ticket_id == "long"))
    assert (await bench.ticket(IN_OUTBOX)).sent[0].status == "sent"

    (again,) = bench.on(topics.INBOUND, InboundTicket)
    request_id = (await bench.ticket(AGAIN)).retriage
    assert await bench.take(ticket_id=again.id, request_id=request_id, sender=again.sender) == AGAIN
    assert (await bench.ticket(AGAIN)).state == "draft_ready"


async def test_a_replay_changes_nothing(bench):
    before = await contents(bench.store)
    for topic in topics.DECISIONS:
        await bench.take(parse(Decision, record_on(topic)))
    assert await contents(bench.store) == before


async def test_later_messages_find_their_tickets(bench):
    ours = (await bench.ticket(ASKED)).sent[0].message_id
    assert await bench.take(answer_to(ours, sender_auth=None)) == ASKED
    assert await bench.take(answer_to("<held@example.test>", sender="kmori@example.test")) == HELD
    first = await first_decision(bench, REJECTED)
    assert await bench.take(first.model_copy(update={"request_id": "R-replayed"})) == REJECTED
    copy = await bench.take(first.model_copy(update={"ticket_id": "sent twice"}))
    assert [link.ref for link in (await bench.ticket(copy)).links] == [REJECTED]


@pytest.mark.parametrize(
    ("ref", "drawn"), [(HELD, "66.95"), (MANUAL, "28.00"), (RESOLVED, "51.95")]
)
async def test_the_ledger_still_holds_each_amount(bench, ref, drawn):
    action = (await first_decision(bench, ref)).actions[-1]
    (balance,) = await bench.store.read(ledger.Balance, storage.ledger.key_of(action, ref))
    assert balance.drawn == Decimal(drawn)
    with pytest.raises(ConflictError, match=r"left|may repeat"):
        await bench.do(await bench.take(decision(actions=[action])), "approve")


async def test_an_erasure_finds_all_of_a_customer(bench):
    erased = await erasure.erase_customer(bench.store, bench.desk.blobs, "ana@example.test", "test")
    left = await contents(bench.store)
    assert erased == (1, 2) and not [key for key in left if ASKED in key]
    assert await bench.listed("all", query="ana") == []


async def test_a_reply_that_was_sent_is_not_sent_again(restored, gateway):
    async with gateway() as running:
        await running.approve(parse(Outbound, record_on(topics.OUTBOX)))
        assert await running.deliveries(1) == [parse(Delivery, record_on(topics.DELIVERIES))]


async def test_a_mailbox_is_read_on_from_where_it_was(restored, gateway, tls):
    (taken,) = (FOLDER / "blobs").rglob("662f8a3d3d247035e5cf*")
    with running_dovecot(tls) as dovecot:
        dovecot.deliver(taken.read_bytes())
        # On a first visit, mail that has been read would count as history.
        dovecot.deliver(mail("opened by a colleague"), r"\Seen", when=WRITTEN_AT + 60)
        async with gateway(**dovecot.settings) as running:
            assert [r.value for r in await running.inbound(1)] == [mail("opened by a colleague")]
