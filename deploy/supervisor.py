"""Starts again any service of `make up` that has exited, as Compose's restart policy does."""

import sys
import time
from pathlib import Path

from deploy.services import SERVICES, Service
from triage_shared.settings import Settings


def local_services(state: Path, profile: str, env: dict[str, str]) -> list[Service]:
    env = env | {"TRIAGE_DATA_DIR": str(Settings().data_dir)}
    return [Service(state / name, name, profile, env) for name in SERVICES]


if __name__ == "__main__":
    services = local_services(Path(sys.argv[1]), sys.argv[2], {})
    while True:
        time.sleep(3)
        for service in services:
            service.launch()
