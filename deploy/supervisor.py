"""Does for `make up` what Compose does: restarts a service that has exited, and rotates logs."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from deploy.logs import rotate
from deploy.services import SERVICES, Service
from triage_cli import bootstrap


def local_services(state: Path, profile: str, env: dict[str, str]) -> list[Service]:
    env = env | {"TRIAGE_DATA_DIR": str(bootstrap.settings().data_dir)}
    return [Service(state / name, name, profile, env) for name in SERVICES]


if __name__ == "__main__":
    services = local_services(Path(sys.argv[1]), sys.argv[2], {})
    while True:
        time.sleep(3)
        for service in services:
            service.launch()
        for log in Path(sys.argv[1]).glob("*/log"):
            with suppress(OSError):  # A full disk must not end the restarts.
                rotate(log)
