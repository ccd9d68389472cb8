"""A throwaway Kafka and Redis: containers where a Docker engine answers, else local processes."""

import os
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deploy.local_kafka import CLUSTER_ID, LocalKafka, small_cluster
from deploy.local_redis import DURABLE, LocalRedis, arguments
from deploy.processes import free_port

KAFKA_IMAGE = "apache/kafka:4.1.1"
REDIS_IMAGE = "redis:7.4.6-alpine"


@dataclass(frozen=True)
class Servers:
    kafka: str
    redis: str

    def environment(self, data_dir: Path) -> dict[str, str]:
        """Returns the settings of one installation, with a fresh prefix to keep it apart."""
        return {
            "TRIAGE_KAFKA_BOOTSTRAP": self.kafka,
            "TRIAGE_REDIS_URL": self.redis,
            "TRIAGE_TOPIC_PREFIX": f"t{uuid.uuid4().hex[:8]}.",
            "TRIAGE_DATA_DIR": str(data_dir),
            "TRIAGE_KAFKA_PARTITIONS": "1",
        }


def docker_answers() -> bool:
    return bool(shutil.which("docker")) and (
        subprocess.run(["docker", "info"], capture_output=True).returncode == 0
    )


@contextmanager
def open_servers(folder: Path) -> Iterator[Servers]:
    """Starts Kafka and Redis, unless `TRIAGE_TEST_KAFKA` and `TRIAGE_TEST_REDIS` are both set."""
    if (kafka := os.getenv("TRIAGE_TEST_KAFKA")) and (redis := os.getenv("TRIAGE_TEST_REDIS")):
        yield Servers(kafka, redis)
    elif docker_answers():
        with _containers() as servers:
            yield servers
    else:
        with LocalKafka(folder / "kafka") as broker, LocalRedis(folder / "redis") as store:
            yield Servers(broker.bootstrap, store.url)


@contextmanager
def _containers() -> Iterator[Servers]:
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    # A broker must know its outside port before it starts.
    port = free_port()
    properties = small_cluster(1) | {
        "node.id": "0",
        "listeners": "OUTSIDE://:9092,INSIDE://:9094,CONTROLLER://:9093",
        "advertised.listeners": f"OUTSIDE://127.0.0.1:{port},INSIDE://localhost:9094",
        "listener.security.protocol.map": "OUTSIDE:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT",
        "inter.broker.listener.name": "INSIDE",
        "controller.quorum.voters": "0@localhost:9093",
    }
    env = {f"KAFKA_{name.upper().replace('.', '_')}": value for name, value in properties.items()}
    kafka = DockerContainer(KAFKA_IMAGE, env=env | {"CLUSTER_ID": CLUSTER_ID})
    kafka.with_bind_ports(9092, port).waiting_for(LogMessageWaitStrategy("Kafka Server started"))
    redis = DockerContainer(REDIS_IMAGE).with_command(["redis-server", *arguments(DURABLE)])
    redis.with_exposed_ports(6379).waiting_for(LogMessageWaitStrategy("Ready to accept"))
    with kafka, redis:
        yield Servers(f"127.0.0.1:{port}", f"redis://127.0.0.1:{redis.get_exposed_port(6379)}/0")
