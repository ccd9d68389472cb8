"""Each replica's endpoint as a Prometheus `file_sd` file, which `triage status` reads too."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from triage_shared.runtime.settings import Settings


def _folder(settings: Settings) -> Path:
    return settings.data_dir / "targets"


def _forget_if_dead(path: Path) -> None:
    try:
        os.kill(int(path.stem.rpartition("-")[2]), 0)
    except ProcessLookupError:
        path.unlink(missing_ok=True)
    except PermissionError:
        pass  # The process is alive, and belongs to another user.


@contextmanager
def announce(settings: Settings, service: str, address: str) -> Iterator[None]:
    folder = _folder(settings)
    folder.mkdir(parents=True, exist_ok=True)
    name = f"{settings.topic_prefix}{service}-{socket.gethostname()}"
    for earlier in folder.glob(f"{name}-[0-9]*.json"):
        _forget_if_dead(earlier)
    path = folder / f"{name}-{os.getpid()}.json"
    labels = {"service": service, "prefix": settings.topic_prefix}
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps([{"targets": [address], "labels": labels}]))
    partial.replace(path)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def announced(settings: Settings) -> list[tuple[str, str]]:
    """Returns the service and address of each replica with this topic prefix. Some may be dead."""
    found = []
    for path in sorted(_folder(settings).glob("*.json")):
        with suppress(FileNotFoundError):
            [entry] = json.loads(path.read_text())
            if entry["labels"]["prefix"] == settings.topic_prefix:
                found.append((entry["labels"]["service"], entry["targets"][0]))
    return found
