"""Each follow-up may start a new run, whose size must not grow with the thread."""

import random
from contextlib import closing

from tests.desk.support import answer_to, because, decision
from triage_extractor.quota import Lane
from triage_extractor.settings import ExtractorSettings
from triage_extractor.stage import Extractor
from triage_schemas import topics
from triage_schemas.inbound import InboundTicket
from triage_shared.runtime.arrivals import accept
from triage_shared.runtime.limits import Limits

ASKS = {"reasons": because("missing_evidence"), "missing": ["order_id"]}


async def test_a_new_run_stays_small_and_keeps_what_tells(bench):
    first, chance = decision(text="Please refund my kettle.", **ASKS), random.Random(2)
    ref = await bench.take(first)
    for number in range(40):
        content = b"Photo %d. " % number + chance.randbytes(20_000).hex().encode()
        file = {"filename": f"{number}.txt", "content_type": "text/plain", "size": len(content)}
        said = {
            "text": f"Any news? Try {number}.",
            "attachments": [file | {"blob": bench.desk.blobs.put(content, sync=False)}],
        }
        if number == 3:
            said["text"] = "It is order LF-100234."
            said["values"] = [{"name": "order_id", "value": "LF-100234", "place": "body"}]
        await bench.take(answer_to(first.thread.message_id, **said))
        await bench.wait(0)
    sizes = [len(record.value) for record in bench.published if record.topic == topics.INBOUND]
    assert len(sizes) == 40 and max(sizes) < 4000

    body = bench.on(topics.INBOUND, InboundTicket)[-1].body
    assert all(words in body for words in ("refund my kettle", "LF-100234", "Try 39."))
    (alert,) = (await bench.ticket(ref)).alerts
    assert "Try 20." not in body and "read the others" in alert

    with closing(
        Extractor(
            bench.desk.profile.config,
            bench.desk.blobs,
            Limits(),
            ExtractorSettings(),
            Lane(fast=False),
        )
    ) as lane:
        message = lane.extract(accept(bench.published[-1])).envelope.message
    assert message.passages[-1].text.startswith("Photo 39.")
