import asyncio
import subprocess

import pytest
from aiokafka.protocol.admin import CreateAclsRequest

from deploy.local_kafka import LocalKafka
from deploy.processes import free_port
from tests.bus import open_bus, open_runtime
from tests.kafka.helpers import running, ticket, until
from triage_schemas import topics
from triage_shared.errors import UserError
from triage_shared.kafka.catching_up import catch_up
from triage_shared.kafka.layout import DESK_GROUP
from triage_shared.kafka.offsets import HiddenGroupError, committed_offsets
from triage_shared.kafka.settings import KafkaSettings
from triage_shared.runtime.settings import Settings

LOGIN = "org.apache.kafka.common.security.{} required {};"


def certificate(folder, name):
    cert, key = folder / f"{name}.crt", folder / f"{name}.key"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext"
    command = [*request.split(), "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert, key


@pytest.fixture(scope="module")
def ways_in(tmp_path_factory):
    """Settings for each way to log in to a broker that demands TLS."""
    folder = tmp_path_factory.mktemp("secure")
    cert, key = certificate(folder, "broker")
    client_cert, client_key = certificate(folder, "client")
    (folder / "keystore.pem").write_text(key.read_text() + cert.read_text())
    ports = {"SASL_SSL": free_port(), "SSL": free_port()}
    sasl = "listener.name.sasl_ssl"
    properties = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(folder / "keystore.pem"),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": str(client_cert),
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        f"{sasl}.plain.sasl.jaas.config": LOGIN.format("plain.PlainLoginModule", 'user_ana="pw"'),
        f"{sasl}.scram-sha-256.sasl.jaas.config": LOGIN.format("scram.ScramLoginModule", ""),
        f"{sasl}.scram-sha-512.sasl.jaas.config": LOGIN.format("scram.ScramLoginModule", ""),
    }
    broker = LocalKafka(folder / "kafka", properties=properties, listeners=ports)
    broker.format_options = [
        f"--add-scram=SCRAM-SHA-{n}=[name=ana,password=pw]" for n in (256, 512)
    ]
    login = {
        "kafka_bootstrap": f"127.0.0.1:{ports['SASL_SSL']}",
        "kafka_ca_file": cert,
        "kafka_username": "ana",
        "kafka_password": "pw",
        "kafka_partitions": 1,
    }
    with broker:
        yield {
            **{
                mechanism: login | {"kafka_sasl_mechanism": mechanism}
                for mechanism in ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
            },
            "certificate": {
                "kafka_bootstrap": f"127.0.0.1:{ports['SSL']}",
                "kafka_ca_file": cert,
                "kafka_cert_file": client_cert,
                "kafka_key_file": client_key,
            },
            "wrong password": login | {"kafka_password": "other"},
            "untrusted broker": login | {"kafka_ca_file": client_cert},
            "missing file": login | {"kafka_ca_file": folder / "absent"},
        }


@pytest.mark.parametrize("way", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "certificate"])
async def test_records_flow_over_tls_with_each_login(ways_in, way):
    seen = []

    async def handler(batch):
        seen.extend(record.key.decode() for record in batch)

    async with open_runtime(Settings(), "test", KafkaSettings(**ways_in[way])) as runtime:
        await runtime.bus.publish([ticket(way)])
        async with running(runtime, runtime.consume("group", [topics.INBOUND], handler)):
            await until(lambda: seen)
    assert seen == [way]


async def test_the_desk_passes_over_a_stage_whose_group_its_login_may_not_see(ways_in):
    async def hidden():
        try:
            await committed_offsets(bus, "extract")
        except HiddenGroupError:
            return True

    group, literal, describe, deny = 3, 3, 8, 2  # as the protocol numbers them
    rule = CreateAclsRequest(group, "acl.extract", literal, "User:ana", "*", describe, deny)
    async with open_bus(Settings(topic_prefix="acl."), KafkaSettings(**ways_in["PLAIN"])) as bus:
        await bus.admin._send_request(rule)
        await until(hidden)
        await bus.publish([ticket("unread")])
        async with asyncio.timeout(60):
            await catch_up(bus, DESK_GROUP, patience=600)


@pytest.mark.parametrize("way", ["wrong password", "untrusted broker", "missing file"])
async def test_a_bad_login_is_refused_with_the_settings_to_check(ways_in, way):
    with pytest.raises(UserError, match="TRIAGE_KAFKA_"):
        async with open_bus(Settings(), KafkaSettings(**ways_in[way])):
            pass
