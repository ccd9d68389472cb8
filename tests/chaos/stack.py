"""Runs private servers and all seven services, and restarts any service that dies."""

import asyncio
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from deploy.local_kafka import LocalKafka, local_cluster
from deploy.local_redis import LocalRedis
from deploy.processes import Process, free_port
from deploy.services import SERVICES, TRIAGE, Fleet, Service
from tests.bus import open_bus
from tests.chaos import fragile_classifier
from tests.chaos.outside import Outside
from triage_shared.kafka.bus import Bus
from triage_shared.kafka.groups import watch_groups
from triage_shared.kafka.settings import KafkaSettings
from triage_shared.runtime.settings import Settings
from triage_tools.settings import ToolSettings

SHORT_TIMEOUTS = {
    "TRIAGE_KAFKA_SESSION_SECONDS": "2",
    "TRIAGE_KAFKA_DEADLINE_SECONDS": "6",
    "TRIAGE_KAFKA_PARTITIONS": "3",
    "TRIAGE_MCP_PATIENCE": "4",
    "TRIAGE_MCP_TIMEOUT": "2",
    "TRIAGE_ACTION_WEBHOOK_SECONDS": "2",
}


async def until(condition, what, seconds=300):
    try:
        async with asyncio.timeout(seconds):
            while not await asyncio.to_thread(condition):
                await asyncio.sleep(0.1)
    except TimeoutError:
        raise AssertionError(f"waited {seconds} s for {what}") from None


@dataclass
class Stack:
    brokers: list[LocalKafka]
    redis: LocalRedis
    mcp: Process
    fleet: Fleet
    bus: Bus
    settings: Settings
    outside: Outside
    exits: list[tuple[str, int]] = field(default_factory=list)
    services: dict[str, Service] = field(default_factory=dict)

    @property
    def session_seconds(self):
        default = KafkaSettings().kafka_session_seconds
        return float(self.fleet.env.get("TRIAGE_KAFKA_SESSION_SECONDS", default))

    @property
    def deadline_seconds(self):
        default = KafkaSettings().kafka_deadline_seconds
        return float(self.fleet.env.get("TRIAGE_KAFKA_DEADLINE_SECONDS", default))

    @property
    def patience_seconds(self):
        return float(self.fleet.env.get("TRIAGE_MCP_PATIENCE", ToolSettings().mcp_patience))

    def replica(self, name, **env):
        folder = self.fleet.folder / f"{name}-{len(self.fleet.services)}"
        service = Service(folder, name, "store", self.fleet.env | env)
        if name == "classifier":
            arguments = service.command[len(TRIAGE) :]
            service.command = [sys.executable, fragile_classifier.__file__, *arguments]
        self.fleet.services.append(service)
        service.launch()
        return service

    async def ready(self, *services):
        for service in services or self.services.values():
            await until(service.ready, f"{service.folder} to be ready")

    async def drained(self):
        """Wait until no group has anything left to read."""
        async with watch_groups(self.bus) as groups:
            waiting, tries = None, 0
            while lags := {s.group.name: s.lag for s in await groups.states() if s.lag}:
                waiting, tries = lags, tries + 1 if lags == waiting else 0
                assert tries < 240, f"the pipeline is stuck: {lags}"
                await asyncio.sleep(0.5)

    async def supervise(self):
        while True:
            for name, service in self.services.items():
                if not service.running():
                    self.exits.append((name, service.returncode))
                    service.launch()
            await asyncio.sleep(0.05)


@asynccontextmanager
async def open_stack(folder: Path, records: Path, overrides: dict[str, str], brokers: int):
    """`records` is the profile folder that the MCP server answers from."""
    mail, webhook, mcp_port = free_port(), free_port(), free_port()
    async with AsyncExitStack() as stack:
        cluster = stack.enter_context(local_cluster(folder, brokers))
        redis = stack.enter_context(LocalRedis(folder / "redis"))
        env = overrides | {
            "TRIAGE_KAFKA_BOOTSTRAP": ",".join(broker.bootstrap for broker in cluster),
            "TRIAGE_KAFKA_REPLICATION": str(brokers),
            "TRIAGE_REDIS_URL": redis.url,
            "TRIAGE_TOPIC_PREFIX": "chaos.",
            "TRIAGE_DATA_DIR": str(folder / "data"),
            "TRIAGE_MCP_URL": f"http://127.0.0.1:{mcp_port}/mcp",
            "TRIAGE_MCP_TOKEN": "only-for-this-run",
            "TRIAGE_SMTP_PROTOCOL": "smtp",
            "TRIAGE_SMTP_PORT": "0",
            "TRIAGE_RELAY_HOST": "127.0.0.1",
            "TRIAGE_RELAY_PORT": str(mail),
            "TRIAGE_DESK_PORT": str(free_port()),
            # Replies and payments must keep going out during a fault, even if a stage is down.
            "TRIAGE_DESK_HOLD_SECONDS": "0.2",
            "TRIAGE_DESK_STAGE_WAIT_SECONDS": "0.2",
            "TRIAGE_ACTION_WEBHOOK_URL": f"http://127.0.0.1:{webhook}/",
        }
        outside = Outside()
        stack.enter_context(outside.listening(mail, webhook))
        command = [*TRIAGE, "mcp", "--profile", records, "--http", "--port", str(mcp_port)]
        mcp = stack.enter_context(Process(folder / "mcp", command, env, [mcp_port]))
        settings = Settings(topic_prefix="chaos.", redis_url=redis.url, data_dir=folder / "data")
        kafka = KafkaSettings(
            kafka_bootstrap=env["TRIAGE_KAFKA_BOOTSTRAP"],
            kafka_replication=brokers,
            kafka_partitions=env.get("TRIAGE_KAFKA_PARTITIONS", 6),
            kafka_deadline_seconds=120,
        )
        bus = await stack.enter_async_context(open_bus(settings, kafka, patient=True))
        fleet = stack.enter_context(Fleet(folder, env))
        running = Stack(cluster, redis, mcp, fleet, bus, settings, outside)
        running.services = {name: running.replica(name) for name in SERVICES}
        for service in running.services.values():
            service.wait_ready()
        stack.callback(asyncio.create_task(running.supervise()).cancel)
        yield running
