import asyncio
import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from deploy.local_kafka import LocalKafka
from deploy.processes import free_port
from tests.bus import open_bus, open_runtime
from tests.kafka.helpers import at_least, kcat, read, running, ticket, until
from triage_schemas import topics
from triage_schemas.dead_letter import DeadLetter
from triage_schemas.inbound import InboundTicket
from triage_shared.kafka.bus import BusError
from triage_shared.kafka.groups import watch_groups
from triage_shared.kafka.layout import LASTING, STAGE_GROUPS, TOPICS
from triage_shared.kafka.settings import KafkaSettings
from triage_shared.runtime.records import Record
from triage_shared.runtime.settings import Settings

INBOUND = [topics.INBOUND]


async def consume(runtime, count, **options):
    """The batches that the group is handed, until it has had `count` records."""
    batches = []

    async def handler(batch):
        batches.append(batch)

    async with running(runtime, runtime.consume("group", INBOUND, handler, **options)):
        await until(lambda: sum(map(len, batches)) >= count)
    return batches


def keys(batches):
    return [record.key.decode() for batch in batches for record in batch]


async def test_topics_are_created_with_the_prefix_and_settings(triage_env):
    kafka = KafkaSettings(kafka_partitions=2, kafka_retention_days=2)
    async with open_bus(Settings(), kafka) as bus:
        described = await bus.admin.describe_topics([bus.prefix + name for name in TOPICS])
        inbound = ConfigResource(ConfigResourceType.TOPIC, bus.prefix + topics.INBOUND)
        [answer] = await bus.admin.describe_configs([inbound])
    assert {topic["topic"]: len(topic["partitions"]) for topic in described} == {
        bus.prefix + name: 1 if name in LASTING else 2 for name in TOPICS
    }
    configs = {entry[0]: entry[1] for entry in answer.resources[0][4]}
    assert configs["retention.ms"] == str(2 * 86_400_000)
    named = {value for value in vars(topics).values() if str(value).startswith("tickets.")}
    assert named == {*TOPICS, *LASTING}


async def test_more_replicas_than_brokers_is_explained(triage_env):
    with pytest.raises(BusError, match="did not create the topic"):
        async with open_bus(Settings(), KafkaSettings(kafka_replication=3)):
            pass


async def test_an_absent_broker_is_named():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(BusError, match=f"cannot connect to Kafka at {address}"):
        async with open_bus(Settings(), KafkaSettings(kafka_bootstrap=address)):
            pass


async def test_a_backlog_comes_in_bounded_batches_and_only_once(runtime):
    await runtime.bus.publish([ticket(str(n)) for n in range(50)])
    batches = await consume(runtime, 50, max_records=8)
    assert keys(batches) == [str(n) for n in range(50)]
    assert max(map(len, batches)) == 8
    await runtime.bus.publish([ticket("later")])
    assert keys(await consume(runtime, 1)) == ["later"]


async def test_a_failed_batch_is_delivered_again_however_often_it_fails(runtime):
    await runtime.bus.publish([ticket("a"), ticket("b")])

    async def broken(batch):
        raise RuntimeError

    for _ in range(5):
        with pytest.raises(RuntimeError):
            await runtime.consume("group", INBOUND, broken)
    assert keys(await consume(runtime, 2)) == ["a", "b"]


async def test_an_outage_is_retried_and_shows_in_readiness(runtime):
    await runtime.bus.publish([ticket("a")])
    problems = []

    async def handler(batch):
        problems.append(runtime.health.problems())
        if len(problems) < 3:
            raise ConnectionError

    work = runtime.consume("group", INBOUND, handler, retry_on=(ConnectionError,))
    async with running(runtime, work):
        await until(lambda: len(problems) == 3)
    assert problems[2] == {"group": "retrying after ConnectionError"}
    assert runtime.health.problems() == {}


async def test_large_values_travel_by_reference_and_arrive_in_parts(runtime, triage_env):
    values = [random.Random(n).randbytes(9_000_000) for n in range(4)] + [b"x" * 900_000]
    await runtime.bus.publish([Record(topics.INBOUND, value, b"k") for value in values])
    batches = await consume(runtime, 5)
    assert [record.value for batch in batches for record in batch] == values
    assert max(map(len, batches)) == 2
    sizes = kcat(triage_env, topics.INBOUND, "-C", "-e", "-f", "%S ")
    assert sizes.split() == [b"0"] * 4 + [b"900000"]


async def test_a_large_value_between_stages_goes_when_its_record_has_expired(bus):
    value, today = b"x" * 1_000_000, datetime.now(UTC).date()
    await bus.publish([Record(topic, value) for topic in (topics.INBOUND, topics.DRAFTS)])
    bus.blobs.expire(today + timedelta(15))
    assert [record.value for record in await read(bus, topics.DRAFTS)] == [value]
    bus.blobs.expire(today + timedelta(17))
    assert [record.topic for record in await read(bus, topics.INBOUND, topics.DRAFTS)] == [
        topics.INBOUND
    ]


async def test_a_record_whose_blob_is_missing_becomes_a_dead_letter(runtime):
    references = ["sha256:" + "0" * 64, "../elsewhere"]
    lost = [Record(topics.INBOUND, b"", b"k", {"blob": reference}) for reference in references]
    await runtime.bus.publish([*lost, ticket("good")])
    assert keys(await consume(runtime, 1)) == ["good"]
    letters = await read(runtime.bus, topics.DEAD_LETTER)
    assert [json.loads(letter.value)["headers"]["blob"] for letter in letters] == references


async def test_odd_headers_and_every_compression_are_read(runtime, triage_env):
    odd = [[b"-H", b"null"], [b"-H", b"a=\xff\xfe"], [b"-H", b"\xff\xfe=name"], []]
    codecs = ["none", "gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        for header in odd:
            kcat(triage_env, topics.INBOUND, "-P", "-z", codec, *header, stdin=b"x" * 999)
    batches = await consume(runtime, len(odd) * len(codecs))
    assert [record.value for batch in batches for record in batch] == [b"x" * 999] * 20


async def test_a_producers_transactions_leave_nothing_unread(runtime):
    bus, group, seen = runtime.bus, STAGE_GROUPS[0], []

    async def handler(batch):
        seen.extend(keys([batch]))

    async def all_read():
        ends = await groups.ends(group)
        return sum(ends.values()) == 4 and not await groups.unread(group, ends)

    async with AIOKafkaProducer(
        bootstrap_servers=bus.settings.servers, transactional_id=bus.prefix
    ) as producer:
        for key, end in (b"kept", producer.commit_transaction), (b"no", producer.abort_transaction):
            await producer.begin_transaction()
            await producer.send_and_wait(bus.prefix + topics.INBOUND, b"{}", key)
            await end()
    async with (
        watch_groups(bus) as groups,
        running(runtime, runtime.consume(group.name, group.reads, handler)),
    ):
        await until(all_read, 30)
    assert seen == ["kept"]


async def test_a_dead_letter_keeps_the_bytes_origin_and_cause(bus):
    large = random.Random(1).randbytes(800_000)
    batch = [
        Record(topics.INBOUND, b"\xff{", b"k", {"a": "b"}, partition=0, offset=7),
        ticket("good"),
        Record(topics.INBOUND, large, b"k" * 900_000, {"h" * 500_000: "v" * 500_000}),
    ]
    [(_, good)] = await bus.decode(batch, {topics.INBOUND: InboundTicket})
    assert good.id == "good"
    small, big = [
        DeadLetter.model_validate_json(r.value) for r in await read(bus, topics.DEAD_LETTER)
    ]
    assert (small.value, small.topic, small.offset) == (b"\xff{", topics.INBOUND, 7)
    assert "JSON" in small.cause
    assert bus.blobs.get(big.blob) == large


async def test_without_the_dead_letter_topic_it_stops_and_skips_nothing(triage_env):
    async def decode(batch):
        await runtime.bus.decode(batch, {topics.INBOUND: InboundTicket})

    async def refuses_dead_letters():
        try:
            await setup.bus.publish([Record(topics.DEAD_LETTER, b"probe")], timeout=2)
        except BusError:
            return setup.bus.prefix + topics.DEAD_LETTER not in await setup.bus.admin.list_topics()
        return False

    impatient = KafkaSettings(kafka_deadline_seconds=2)
    async with open_runtime(Settings(), "test") as setup:
        await setup.bus.publish([Record(topics.INBOUND, b"junk"), ticket("good")])
        async with open_runtime(Settings(), "test", impatient) as runtime:
            await runtime.bus.admin.delete_topics([runtime.bus.prefix + topics.DEAD_LETTER])
            await until(refuses_dead_letters)  # The broker applies a deletion a moment later.
            with pytest.raises(BusError, match="dead-letter"):
                await asyncio.wait_for(runtime.consume("group", INBOUND, decode), 60)
    async with (
        open_runtime(Settings(), "test") as runtime,
        running(runtime, runtime.consume("group", INBOUND, decode)),
    ):
        [letter] = await at_least(1, runtime.bus, topics.DEAD_LETTER)
    assert DeadLetter.model_validate_json(letter.value).value == b"junk"


async def test_a_replica_that_joins_mid_batch_repeats_nothing(triage_env):
    kafka = KafkaSettings(kafka_partitions=2, kafka_session_seconds=4)
    handled = {"first": [], "second": []}

    def work(runtime, name):
        async def handler(batch):
            await asyncio.sleep(0.1 if not handled["second"] else 0.01)
            handled[name] += keys([batch])

        return runtime.consume("group", INBOUND, handler, max_records=4)

    async with (
        open_runtime(Settings(), "test", kafka) as first,
        open_runtime(Settings(), "test", kafka) as second,
    ):
        await first.bus.publish([ticket(str(n)) for n in range(400)])
        async with running(first, work(first, "first")):
            await until(lambda: handled["first"])
            async with running(second, work(second, "second")):
                await until(lambda: len({*handled["first"], *handled["second"]}) == 400)
    assert handled["second"]
    assert len(handled["first"]) + len(handled["second"]) == 400


async def test_a_cancellation_that_nobody_asked_for_is_a_failure(runtime):
    async def cancelled(batch):
        raise asyncio.CancelledError

    await runtime.bus.publish([ticket("a")])
    with pytest.raises(BusError, match="cancelled"):
        await runtime.consume("group", INBOUND, cancelled)


async def test_an_outage_past_the_deadline_comes_out_as_an_error(tmp_path):
    async def handler(batch):
        await asyncio.to_thread(broker.kill)
        await runtime.bus.publish([ticket("output")], timeout=1)

    with LocalKafka(tmp_path) as broker:
        kafka = KafkaSettings(kafka_bootstrap=broker.bootstrap, kafka_partitions=1)
        async with open_runtime(Settings(), "test", kafka) as runtime:
            await runtime.bus.publish([ticket("a")])
            with pytest.raises(BusError, match="did not take"):
                await runtime.consume("group", INBOUND, handler)


async def test_publishing_recovers_after_a_batch_is_lost_in_an_outage(bus):
    """The client numbers a batch that it then gives up, and Kafka refuses all that follow."""
    for round_ in range(2):
        record = Record(topics.INBOUND, b"{}", b"one partition")
        await bus.publish([record])
        numbers = bus._producer.config.producer._producer.producer._txn_manager._sequence_numbers
        numbers.update({partition: number + 5 for partition, number in numbers.items()})
        with pytest.raises(BusError, match="OutOfOrder"):
            await bus.publish([record])
        await asyncio.gather(*(bus.publish([record]) for _ in range(3)))
        assert len(await read(bus, topics.INBOUND)) == 4 * (round_ + 1)
