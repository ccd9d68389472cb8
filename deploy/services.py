"""`triage serve` processes."""

import json
import sys
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from deploy.processes import Process
from triage_shared.kafka import layout
from triage_shared.runtime import stages
from triage_shared.telemetry.health import STARTING
from triage_shared.telemetry.probe import problems_at

SERVICES = layout.SERVICES
STAGE_SERVICES = stages.STAGE_SERVICES
TRIAGE = (sys.executable, "-m", "triage_cli")

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url: str) -> str:
    """Returns the body of a GET that bypasses any proxy. Any failure is an `OSError`."""
    with _direct.open(url, timeout=10) as response:
        body: bytes = response.read()
    return body.decode()


class Service(Process):
    """One replica. `env` must hold `TRIAGE_DATA_DIR`, where a service says what port it took."""

    def __init__(self, folder: Path, name: str, profile: str, env: Mapping[str, str]) -> None:
        super().__init__(folder, [*TRIAGE, "serve", name, "--profile", profile], env)
        self.name = name

    @property
    def url(self) -> str:
        """Returns the URL at which the service answers /metrics, /healthz and /readyz."""
        for file in Path(self.env["TRIAGE_DATA_DIR"], "targets").glob(f"*-{self.pid}.json"):
            return f"http://{json.loads(file.read_text())[0]['targets'][0]}"
        raise FileNotFoundError(f"{self.name} has not announced its port")

    def problems(self) -> dict[str, str]:
        """Returns what keeps it from being ready. One that does not answer counts as starting."""
        with suppress(OSError, ValueError):
            found = problems_at(self.name, self.url.removeprefix("http://"), timeout=10)
            if found is not None:
                return found
        return {STARTING: "it does not answer"}

    def ready(self) -> bool:
        return not self.problems()


class Fleet:
    """Starts services with one environment, and kills them all when its `with` block ends."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self.folder = folder
        self.env = dict(env)
        self.services: list[Service] = []

    def __enter__(self) -> "Fleet":
        return self

    def __exit__(self, *_: object) -> None:
        for service in self.services:
            service.kill()

    def start(
        self, *names: str, profile: str = "store", env: Mapping[str, str] | None = None
    ) -> list[Service]:
        """Starts these services side by side, and returns them when all are ready."""
        first = len(self.services)
        for name in names:
            folder = self.folder / f"{name}-{len(self.services)}"
            self.services.append(Service(folder, name, profile, {**self.env, **(env or {})}))
            self.services[-1].launch()
        for service in self.services[first:]:
            service.wait_ready()
        return self.services[first:]
