import pytest

from triage_shared.kafka.runtime import open_runtime
from triage_shared.settings import Settings


@pytest.fixture
async def runtime(triage_env):
    async with open_runtime(Settings(), "test") as opened:
        yield opened


@pytest.fixture
def bus(runtime):
    return runtime.bus
