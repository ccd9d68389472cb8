"""The release's data, put back under this test's prefix."""

import shutil
import time

import pytest

from tests.desk.conftest import site  # noqa: F401
from tests.desk.support import Bench
from tests.gateway.conftest import gateway, tls  # noqa: F401
from tests.stored.release import COMMANDS, FOLDER, WRITTEN_AT
from triage_desk.desk import open_desk
from triage_shared.profile import load_profile
from triage_shared.redis_client import open_redis
from triage_shared.settings import Settings


@pytest.fixture(scope="session")
def profile():
    return load_profile(FOLDER / "profile")


@pytest.fixture
async def restored(triage_env):
    settings = Settings()
    prefix = settings.topic_prefix
    shutil.copytree(FOLDER / "blobs" / "v1", settings.data_dir / "blobs" / f"{prefix}v1")
    async with open_redis(settings) as redis, redis.pipeline() as together:
        for command, key, *values in COMMANDS:
            together.execute_command(command, key.replace("{", "{" + prefix, 1), *values)
        await together.execute()
    return settings


@pytest.fixture
async def bench(restored, profile):
    async with open_desk(profile, restored) as desk:
        bench = Bench(desk)
        bench.ahead = WRITTEN_AT - time.time()
        yield bench
