"""A gateway in this process on real Kafka and Redis, and the mail servers around it."""

import asyncio
import smtplib
from contextlib import asynccontextmanager, closing
from functools import cache
from types import SimpleNamespace

from deploy.processes import free_port, listening
from tests.bus import open_runtime
from triage_cli.bootstrap import serve
from triage_cli.profiles import open_profile
from triage_extractor.quota import Lane
from triage_extractor.settings import ExtractorSettings
from triage_extractor.stage import Extractor
from triage_schemas import topics
from triage_schemas.delivery import Delivery, Outbound
from triage_shared.kafka.codec import received, record_of
from triage_shared.runtime.arrivals import accept
from triage_shared.runtime.limits import Limits
from triage_shared.runtime.settings import Settings

SUPPORT = "support@lindenfern.example.test"
AUTH_HOST = "mx.lindenfern.example.test"
KEY = "a-key-of-sixteen-letters"

store = cache(lambda: open_profile("store"))


def mail(body="Where is my order?", headers=""):
    text = f"{headers}From: ana@example.test\nTo: {SUPPORT}\nSubject: Kettle\n\n{body}\n"
    return text.replace("\n", "\r\n").encode()


def reply(name="A-1", **fields):
    return Outbound(
        **{
            "ticket_id": "T-1",
            "request_id": "R-1",
            "approval_id": name,
            "message_id": f"<{name}@lindenfern.example.test>",
            "to": "ana@example.test",
            "subject": "Re: Kettle",
            "text": "It is on its way.",
        }
        | fields
    )


def extracted(record):
    """Returns the ticket that the extractor makes of an inbound record."""
    extractor = Extractor(store().config, None, Limits(), ExtractorSettings(), Lane(fast=False))
    with closing(extractor):
        return extractor.extract(accept(record)).envelope


def verdict_on(record):
    return extracted(record).message.sender_auth


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


class Gateway(SimpleNamespace):
    def problems(self):
        return " ".join(self.runtime.health.problems().values())

    async def read(self, topic, count):
        """Waits for `count` records, and returns all that the topic then holds."""
        bus, records = self.runtime.bus, []
        async with asyncio.timeout(60), bus.consumer([topic]) as consumer:
            while (got := await consumer.getmany(timeout_ms=100)) or len(records) < count:
                records += [received(raw, bus.prefix) for raws in got.values() for raw in raws]
        return [await bus.fetch_value(record) for record in records]

    async def inbound(self, count):
        return await self.read(topics.INBOUND, count)

    async def approve(self, *replies):
        await self.runtime.bus.publish([record_of(topics.OUTBOX, each) for each in replies])

    async def deliveries(self, count):
        records = await self.read(topics.DELIVERIES, count)
        return [Delivery.model_validate_json(record.value) for record in records]

    async def send(self, content, to=SUPPORT, sender="ana@example.test"):
        def talk():
            with smtplib.SMTP("127.0.0.1", self.smtp_port, "client.test", timeout=30) as client:
                return client.sendmail(sender, to, content)

        return await asyncio.to_thread(talk)


@asynccontextmanager
async def running_gateway(monkeypatch, **options):
    ports = {"smtp_port": free_port(), "http_port": free_port()}
    offline = {"dns_server": "127.0.0.1", "dns_port": free_port()}
    for name, value in (ports | offline | options).items():
        monkeypatch.setenv(f"TRIAGE_{name.upper()}", str(value))
    settings = Settings()
    async with open_runtime(settings, "gateway") as runtime:
        serving = asyncio.create_task(serve("gateway", store(), settings, runtime))
        try:
            await until(lambda: serving.done() or listening(ports["smtp_port"]))
            yield Gateway(runtime=runtime, **ports)
        finally:
            runtime.stopping.set()
            await serving
