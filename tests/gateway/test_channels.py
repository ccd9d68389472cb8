"""One contract for every channel: mail on Dovecot and an SMTP server, Zendesk and Chatwoot."""

import asyncio
import email
import email.policy
from contextlib import contextmanager
from email.message import EmailMessage

import pytest

from tests.gateway.chatwoot import ChatwootStandIn
from tests.gateway.dovecot import running_dovecot
from tests.gateway.support import SUPPORT, extracted, reply, until
from tests.gateway.test_outbox import MailServer
from tests.gateway.zendesk import ZendeskStandIn
from triage_gateway import channels
from triage_schemas.delivery import OutboundFile
from triage_shared.kafka.bus import Bus, BusError

ANA = "ana@example.test"
ODD = "Fee *5* of <b>£10</b> & {{ticket.id}} [a](mention://user/1/b) `x` _y_ a_b\n# One"


class MailCustomer:
    def __init__(self, dovecot):
        self.dovecot, self.relay, self.written = dovecot, MailServer(), 0
        self.settings = dovecot.settings | self.relay.settings
        self.bad_login = {"imap_password": "wrong"}

    def write(self, text, files=()):
        mail = EmailMessage()
        mail["From"], mail["To"], mail["Subject"] = ANA, SUPPORT, "Kettle"
        mail["Message-ID"] = f"<m{self.written}@example.test>"
        if self.written:
            mail["References"] = "<m0@example.test>"
        mail.set_content(text)
        for name, content in dict(files).items():
            mail.add_attachment(content, "text", "plain", filename=name)
        self.written += 1
        self.dovecot.deliver(mail.as_bytes())

    def received(self):
        contents = (envelope.content for envelope in self.relay.taken)
        return [
            (
                mail.get_body().get_content().replace("\r\n", "\n"),
                {part.get_filename(): part.get_content() for part in mail.iter_attachments()},
                [mail["cc"]] if mail["cc"] else [],
            )
            for mail in (email.message_from_bytes(c, policy=email.policy.default) for c in contents)
        ]

    def on_sending(self, fault):
        handle, faults = self.relay.handle_DATA, [fault]

        async def once(server, session, envelope):
            now = faults.pop() if faults else None
            if now == "throttle":
                return "451 Try again later"
            answer = await handle(server, session, envelope)
            if now == "lose":
                server.transport.abort()
            return answer

        self.relay.handle_DATA = once


class HelpDeskCustomer:
    def __init__(self, desk):
        self.desk, self.ticket, self.relay = desk, None, MailServer()
        self.settings = desk.settings | {"help_desk_poll_seconds": 0.1}
        self.bad_login = {f"{desk.name}_token": "wrong"}

    def write(self, text, files=()):
        if self.ticket:
            self.desk.write(self.ticket, text, files=dict(files))
        else:
            self.ticket = self.desk.open(ANA, text, files=dict(files))

    def received(self):
        texts = [(m.text.replace("\u200b", ""), m.files) for m in self.ticket.replies]
        return [(text, files, self.ticket.cc) for text, files in texts]

    def on_sending(self, fault):
        self.desk.fail_next(fault)


@contextmanager
def _customer(name, tls):
    if name == "mail":
        with running_dovecot(tls) as dovecot:
            yield MailCustomer(dovecot)
    else:
        with {"zendesk": ZendeskStandIn, "chatwoot": ChatwootStandIn}[name]() as desk:
            yield HelpDeskCustomer(desk)


@pytest.fixture(params=["mail", "zendesk", "chatwoot"])
async def customer(request, tls):
    with _customer(request.param, tls) as customer:
        async with customer.relay.listening():
            yield customer


async def tickets(running, count):
    return sorted(
        map(extracted, await running.inbound(count)), key=lambda ticket: ticket.message.text
    )


async def test_each_message_comes_in_once_through_an_outage_and_a_restart(
    gateway, customer, monkeypatch
):
    async def kafka_is_down(*_, **__):
        raise BusError("Kafka is down")

    customer.write("A: it leaks", {"receipt.txt": b"Order LF-100234"})
    with monkeypatch.context() as patch:
        patch.setattr(Bus, "publish", kafka_is_down)
        async with gateway(**customer.settings) as running:
            await until(lambda: "Kafka is down" in running.problems())
            patch.undo()
            await running.inbound(1)
    customer.write("B: any news?")
    async with gateway(**customer.settings) as running:
        first, later = await tickets(running, 2)
    assert (first.message.sender, first.message.subject) == (ANA, "Kettle")
    assert [passage.text for passage in first.message.passages] == ["Order LF-100234"]
    assert later.message.text == "B: any news?" and later.request_id != first.request_id
    assert first.message.thread.message_id in later.message.thread.references


async def test_a_reply_goes_back_the_same_way_once_and_as_it_was_approved(gateway, customer):
    customer.write("A: it leaks")
    async with gateway(**customer.settings, relay_retry_seconds=10) as running:
        (ticket,) = await tickets(running, 1)
        blob = running.runtime.bus.blobs.put(b"%PDF label")
        label = OutboundFile(filename="l.pdf", content_type="application/pdf", size=10, blob=blob)
        approved = reply(
            ticket_id=ticket.ticket_id, text=ODD, attachments=[label], cc=["ben@example.test"]
        )
        customer.on_sending("throttle")
        await running.approve(approved, approved)
        assert {delivery.status for delivery in await running.deliveries(2)} == {"sent"}
        [(text, files, cc)] = customer.received()
        assert text.startswith(ODD)
        assert (files, cc) == ({"l.pdf": b"%PDF label"}, ["ben@example.test"])

        customer.on_sending("lose")
        lost = reply("A-2", ticket_id=ticket.ticket_id)
        await running.approve(lost, lost)
        assert "failed" not in {delivery.status for delivery in await running.deliveries(4)}
        assert len(customer.received()) == 2

        customer.write("B: thanks")
        await running.inbound(2)
        await asyncio.sleep(0.3)
        assert len(await running.inbound(2)) == 2  # Our replies did not come back as tickets.


async def test_a_refused_login_is_named(gateway, customer):
    async with gateway(**customer.settings | customer.bad_login) as running:
        await until(lambda: "refuse" in running.problems())
        assert "wrong" not in running.problems()


THIRD_CONNECTOR = """
from triage_gateway.channels.help_desk.settings import ConnectorSettings
from triage_gateway.channels.zendesk.client import Zendesk

class Third(Zendesk):
    name = "third"

class SETTINGS(ConnectorSettings):
    third_url: str
    third_token: str

    def connect(self, timeout, wait_out_limits):
        return Third(self.third_url, self.third_token, None, timeout, wait_out_limits)
"""


async def test_a_third_help_desk_needs_only_its_own_folder(gateway, tmp_path, monkeypatch):
    (tmp_path / "connectors/third").mkdir(parents=True)
    (tmp_path / "connectors/third/__init__.py").write_text(THIRD_CONNECTOR)
    monkeypatch.setattr(channels, "__path__", [*channels.__path__, str(tmp_path / "connectors")])
    with ZendeskStandIn() as desk:
        customer = HelpDeskCustomer(desk)
        customer.write("A: it leaks")
        settings = {k.replace("zendesk", "third"): v for k, v in customer.settings.items()}
        async with gateway(**settings) as running:
            (ticket,) = await tickets(running, 1)
            await running.approve(reply(ticket_id=ticket.ticket_id))
            (delivery,) = await running.deliveries(1)
    assert (delivery.status, delivery.via, len(customer.received())) == ("sent", "third", 1)


async def test_a_producers_own_id_is_answered_by_mail_whatever_it_looks_like(gateway):
    async with gateway() as running:
        await running.approve(reply(ticket_id="zendesk:7"))
        (delivery,) = await running.deliveries(1)
    assert (delivery.status, delivery.via) == ("sent", "maildir")
