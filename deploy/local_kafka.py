"""Apache Kafka in KRaft mode as local processes, from Apache's own Maven artifacts."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from deploy.processes import Process, StartError, free_port

POM = Path(__file__).parent / "kafka" / "pom.xml"
CLUSTER_ID = "dHJpYWdlLWxvY2FsLTAwMQ"
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_INSTALL = "`apt install default-jre-headless maven` or `brew install maven`"
_JAVA = (
    "java",
    "-Xmx512m",
    "-XX:+UseSerialGC",
    # The broker starts sooner this way, and leaves the cores to the services.
    "-XX:TieredStopAtLevel=1",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
)


def small_cluster(brokers: int) -> dict[str, str]:
    """Returns the broker properties for quick starts and quick group joins."""
    return {
        "process.roles": "broker,controller",
        "controller.listener.names": "CONTROLLER",
        "auto.create.topics.enable": "false",
        "group.initial.rebalance.delay.ms": "0",
        "group.min.session.timeout.ms": "1000",
        "offsets.retention.minutes": "525600",  # A stopped group keeps its place for a year.
        "offsets.topic.num.partitions": "3",
        "offsets.topic.replication.factor": str(brokers),
        "transaction.state.log.replication.factor": str(brokers),
        "transaction.state.log.min.isr": "1",
        "broker.heartbeat.interval.ms": "500",
        "broker.session.timeout.ms": "4000",
        "log.cleaner.dedupe.buffer.size": str(16 * 2**20),
    }


def jars() -> Path:
    """Returns the folder of the broker's jars, which are fetched on first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "triage"
    folder = cache / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if not shutil.which("java") or not (folder.is_dir() or shutil.which("mvn")):
        raise StartError(f"Without Docker, Kafka needs Java 17 and Maven: {_INSTALL}")
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            _run(["mvn", "-q", "-B", "-f", POM, _COPY_JARS, f"-DoutputDirectory={scratch}/jars"])
            with suppress(OSError):  # Another program may have fetched them first.
                Path(scratch, "jars").rename(folder)
    return folder


def _run(command: Sequence[str | Path]) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise StartError(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-3000:]}")


class LocalKafka(Process):
    """One broker. `properties` override the defaults.

    `listeners` adds ports by security protocol, such as `{"SASL_SSL": 9094}`. `voters` are the
    controller ports of the whole cluster, and this broker's is at index `node`.
    """

    # These options, such as `--add-scram`, are used to format a new broker's storage.
    format_options: Sequence[str] = ()

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        properties: Mapping[str, str] | None = None,
        listeners: Mapping[str, int] | None = None,
        *,
        node: int = 0,
        voters: Sequence[int] = (),
    ) -> None:
        self.node = node
        self.port = port or free_port()
        self.bootstrap = f"127.0.0.1:{self.port}"
        voters = voters or [free_port()]
        ports = {"PLAINTEXT": self.port, **(listeners or {})}
        advertised = ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())
        self.properties = {
            **small_cluster(len(voters)),
            "node.id": str(node),
            "log.dirs": (folder / "data").absolute().as_posix(),
            "listeners": f"{advertised},CONTROLLER://127.0.0.1:{voters[node]}",
            "advertised.listeners": advertised,
            "listener.security.protocol.map": ",".join(
                ["CONTROLLER:PLAINTEXT", *(f"{name}:{name}" for name in ports)]
            ),
            "controller.quorum.voters": ",".join(
                f"{number}@127.0.0.1:{port}" for number, port in enumerate(voters)
            ),
            **(properties or {}),
        }
        # Each program picks a new controller port for a lone broker, so that port is not checked.
        super().__init__(folder, ports=list(ports.values()))

    def prepare(self) -> None:
        file = self.folder / "server.properties"
        lines = "".join(f"{name}={value}\n" for name, value in self.properties.items())
        file.write_text(_escaped(lines))
        java = [*_JAVA, "-cp", f"{jars()}/*"]
        if not (self.folder / "data" / "meta.properties").exists():
            options = ["-t", CLUSTER_ID, "-c", str(file), *self.format_options]
            _run([*java, "kafka.tools.StorageTool", "format", *options])
        self.command = [*java, "kafka.Kafka", file]

    def ready(self) -> bool:
        return "Kafka Server started" in self.log() and super().ready()


def _escaped(text: str) -> str:
    """Escapes non-ASCII characters, because Java reads a properties file as Latin-1."""
    units = memoryview(text.encode("utf-16")[2:]).cast("H")
    return "".join(chr(unit) if unit < 128 else f"\\u{unit:04x}" for unit in units)


@contextmanager
def local_cluster(
    folder: Path, size: int = 3, properties: Mapping[str, str] | None = None
) -> Iterator[list[LocalKafka]]:
    """Runs a cluster, and yields its brokers in order of node id."""
    voters = [free_port() for _ in range(size)]
    brokers = [
        LocalKafka(folder / f"kafka-{node}", properties=properties, node=node, voters=voters)
        for node in range(size)
    ]
    try:
        for broker in brokers:
            broker.launch()
        for broker in brokers:
            broker.wait_ready()
        yield brokers
    finally:
        for broker in brokers:
            broker.kill()
