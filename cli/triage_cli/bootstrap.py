"""The composition root: the one place that builds settings and clients, and passes them in.

Each group of settings is read only by a command that needs it, so a bad variable of one service
does not stop another. Services are imported late for the same reason, and to start quickly.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, aclosing, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from triage_cli.settings import InputSettings
from triage_shared.reader.llm.settings import LlmSettings, Purpose
from triage_shared.runtime.blobs import Blobs
from triage_shared.runtime.limits import Limits
from triage_shared.runtime.settings import Settings
from triage_shared.runtime.stages import STAGE_SERVICES, Step
from triage_shared.telemetry.settings import TelemetrySettings

if TYPE_CHECKING:
    from triage_desk.desk import DeskContext
    from triage_desk.settings import DeskSettings
    from triage_desk.storage.store import Store
    from triage_gateway.channels.help_desk.model import HelpDesk
    from triage_gateway.channels.help_desk.settings import HelpDeskSettings
    from triage_gateway.settings import GatewaySettings
    from triage_shared.kafka.bus import Bus
    from triage_shared.kafka.process import Serve
    from triage_shared.kafka.runtime import Runtime
    from triage_shared.profile import Profile
    from triage_shared.reader.llm.client import LanguageModel
    from triage_tools.settings import ToolSettings

Steps = dict[str, Step[Any]]


def settings(**given: Any) -> Settings:
    """Returns the shared settings. A value given here overrides its environment variable."""
    return Settings(**given)


def limits() -> Limits:
    return Limits()


def input_settings() -> InputSettings:
    return InputSettings()


def tool_settings() -> ToolSettings:
    from triage_tools.settings import ToolSettings

    return ToolSettings()


def desk_settings() -> DeskSettings:
    from triage_desk.settings import DeskSettings

    return DeskSettings()


def gateway_settings(**given: Any) -> GatewaySettings:
    from triage_gateway.settings import GatewaySettings

    return GatewaySettings(**given)


def help_desk_settings() -> HelpDeskSettings:
    from triage_gateway.channels.help_desk.settings import HelpDeskSettings

    return HelpDeskSettings()


def mail_ca_file() -> Path | None:
    from triage_gateway.settings import MailTrust

    return MailTrust().mail_ca_file


def locate_models(settings: Settings) -> None:
    """Says where the two large models are. A process loads each once, when it is first needed."""
    from triage_gate.claims_loader import ClaimSettings, claims_model
    from triage_shared.reader.foreign import multilingual

    multilingual.configure(settings.cache_dir)
    claims_model.configure(settings.cache_dir, ClaimSettings().claims_model)


def open_store(settings: Settings) -> AbstractAsyncContextManager[Store]:
    from triage_desk.storage import store

    return store.open_store(settings, Blobs(settings))


def open_bus(
    settings: Settings, *, client: str = "triage", patient: bool = False
) -> AbstractAsyncContextManager[Bus]:
    from triage_shared.kafka import connection
    from triage_shared.kafka.settings import KafkaSettings

    kafka = KafkaSettings()
    return connection.open_bus(settings, kafka, Blobs(settings), client=client, patient=patient)


def open_help_desks(*, wait_out_limits: bool) -> AbstractAsyncContextManager[dict[str, HelpDesk]]:
    from triage_gateway.channels import connect

    connectors = [kind() for kind in connect.connectors_by_name().values()]
    return connect.open_help_desks(
        help_desk_settings(), connectors, wait_out_limits=wait_out_limits
    )


@asynccontextmanager
async def open_language_model(
    settings: Settings, purpose: Purpose
) -> AsyncIterator[LanguageModel | None]:
    """Yields None unless a model is configured for this purpose."""
    options = LlmSettings()
    if not options.llm_url or options.llm_only not in (None, purpose):
        yield None
        return
    from triage_desk.storage.call_counter import RedisCallCounter
    from triage_shared.reader.llm.client import connect

    async with (
        aclosing(RedisCallCounter(settings)) as counter,
        connect(options, purpose, counter) as model,
    ):
        yield model


@asynccontextmanager
async def open_steps(
    profile: Profile, settings: Settings, services: Sequence[str] = ()
) -> AsyncIterator[Steps]:
    """Opens the stages' steps, by stage name.

    With `services`, only those are opened, and they load everything now so that no ticket waits.
    Without it, all are opened as quickly as possible, because there may be only one ticket.
    """
    steps: Steps = {}
    async with AsyncExitStack() as stack:
        for service in services or STAGE_SERVICES:
            opened = await _stage_service(service, profile, settings, stack)
            steps |= await stack.enter_async_context(opened)
        for step in steps.values() if services else ():
            if step.prepare:
                step.prepare()
        yield steps


async def _stage_service(
    service: str, profile: Profile, settings: Settings, clients: AsyncExitStack
) -> AbstractAsyncContextManager[Steps]:
    enter = clients.enter_async_context
    match service:
        case "extractor":
            from triage_extractor import stage as extractor
            from triage_extractor.settings import ExtractorSettings

            blobs = Blobs(settings) if settings.keep_blobs else None
            return extractor.open_steps(profile, blobs, limits(), ExtractorSettings())
        case "classifier":
            from triage_classifier import stage as classifier

            locate_models(settings)
            model = await enter(open_language_model(settings, "classify"))
            return classifier.open_steps(profile, settings, model)
        case "gate":
            from triage_gate import stage as gate

            locate_models(settings)
            return gate.open_steps(profile)
        case "tools":
            from triage_tools import stage as tools
            from triage_tools.caller import Caller

            options = tool_settings()
            caller = await enter(aclosing(Caller(profile, options)))
            return tools.open_steps(profile, options, caller)
        case "drafter":
            from triage_drafter import stage as drafter

            model = await enter(open_language_model(settings, "draft"))
            return drafter.open_steps(profile, model)
    raise ValueError(f"{service} has no stages")


@asynccontextmanager
async def open_desk(profile: Profile, settings: Settings) -> AsyncIterator[DeskContext]:
    from triage_desk.desk import DeskContext
    from triage_desk.records.lookups import PATIENCE_SECONDS, RecordReader
    from triage_desk.storage.durability import require_durable
    from triage_tools.caller import Caller

    locate_models(settings)
    options = desk_settings()
    tools = tool_settings().model_copy(update={"mcp_patience": PATIENCE_SECONDS})
    async with open_store(settings) as store, aclosing(Caller(profile, tools)) as caller:
        if not options.redis_managed:
            await require_durable(store)
        yield DeskContext(profile, options, store, RecordReader(profile, caller), _whole_text)


def _whole_text(original: bytes) -> str:
    from triage_extractor.originals import whole_text
    from triage_extractor.settings import ExtractorSettings

    return whole_text(original, limits(), ExtractorSettings(clamd=None))


def run_service(service: str, settings: Settings, work: Serve) -> int:
    """Runs `work` on Kafka until the process is told to stop, and returns the exit status."""
    from triage_shared.kafka import process

    connecting = open_bus(settings, client=f"triage-{service}", patient=True)
    return process.run_service(service, settings, TelemetrySettings(), connecting, work)


async def serve(service: str, profile: Profile, settings: Settings, runtime: Runtime) -> None:
    if service == "gateway":
        await _serve_gateway(profile, settings, runtime)
    elif service == "desk":
        await _serve_desk(profile, settings, runtime)
    else:
        from triage_shared.kafka.runner import run_stages

        async with open_steps(profile, settings, [service]) as steps:
            await run_stages(runtime, steps, profile.version)


async def _serve_gateway(profile: Profile, settings: Settings, runtime: Runtime) -> None:
    from triage_desk.storage.key_values import open_gateway_store
    from triage_gateway import service

    options, help_desks = gateway_settings(), help_desk_settings()
    async with (
        open_help_desks(wait_out_limits=True) as readers,
        open_help_desks(wait_out_limits=False) as writers,
        open_gateway_store(settings, runtime) as store,
    ):
        await service.serve(
            profile, settings, options, help_desks, limits(), store, readers, writers, runtime
        )


async def _serve_desk(profile: Profile, settings: Settings, runtime: Runtime) -> None:
    import httpx2

    from triage_desk import service
    from triage_desk.access.sso import SsoSettings

    unstored = settings.model_copy(update={"keep_blobs": False})  # The try page stores nothing.
    try_steps = partial(open_steps, profile, unstored)
    async with open_desk(profile, settings) as desk, httpx2.AsyncClient() as webhook_client:
        await service.serve(desk, settings, SsoSettings(), runtime, try_steps, webhook_client)
