"""A background process with a folder of its own, which a later program can find and stop."""

import errno
import json
import os
import secrets
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

# These are below the kernel's ephemeral ports, which any new connection may take.
_PORTS = range(20_000, 32_000)
_handed_out: set[int] = set()


class StartError(Exception):
    """Something did not start. The message says why, or what to install."""


def free_port() -> int:
    """Returns a free loopback port that this program has not been given before."""
    while True:
        if (port := secrets.choice(_PORTS)) in _handed_out:
            continue
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            _handed_out.add(port)
            return port


def listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """Writes its output to `folder/log`. As a context manager it is started, then killed."""

    def __init__(
        self,
        folder: Path,
        command: Sequence[str | Path] = (),
        env: Mapping[str, str] | None = None,
        ports: Sequence[int] = (),
    ) -> None:
        self.folder = folder
        self.command = command
        self.env = dict(env or {})
        self.ports = ports
        self._child: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    def __enter__(self) -> Self:
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_: object) -> None:
        self.kill()

    def prepare(self) -> None:
        """Writes the files that the command needs."""

    def ready(self) -> bool:
        return all(map(listening, self.ports))

    def start(self) -> Self:
        """Starts the process and waits until it is ready. A restart keeps its data."""
        self.launch()
        self.wait_ready()
        return self

    def launch(self) -> None:
        """Starts the process unless it is running, and does not wait."""
        if self.running():
            return
        if taken := [port for port in self.ports if listening(port)]:
            raise StartError(f"{self.folder.name} needs port {taken[0]}, which is in use")
        self.folder.mkdir(parents=True, exist_ok=True)
        self.prepare()
        with (self.folder / "log").open("ab") as log:
            self._log_start = log.tell()
            self._child = subprocess.Popen(
                self.command,
                env=os.environ | self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        started = _start_time(psutil.Process(self._child.pid))
        (self.folder / "pid").write_text(json.dumps([self._child.pid, started]))

    def wait_ready(self, timeout: float = 180) -> None:
        if not _within(timeout, lambda: not self.running() or self.ready()) or not self.running():
            state = f"was not ready in {timeout:g} s" if self.running() else "exited"
            raise self.start_error(state)

    def start_error(self, state: str) -> StartError:
        log = self.folder / "log"
        return StartError(f"{self.folder.name} {state}; {log} ends:\n{self.log()[-3000:]}")

    def log(self) -> str:
        """Returns the process's output since its last launch."""
        return (self.folder / "log").read_bytes()[self._log_start :].decode(errors="replace")

    @property
    def pid(self) -> int | None:
        """Returns None once it has ended. The start time guards against a reused process id."""
        if self._child:
            return self._child.pid if self._child.poll() is None else None
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            pid, started = json.loads((self.folder / "pid").read_text())
            process = psutil.Process(pid)
            if abs(_start_time(process) - started) < 1.5 and process.status() != "zombie":
                return process.pid
        return None

    @property
    def returncode(self) -> int | None:
        return self._child.poll() if self._child else None

    def running(self) -> bool:
        return self.pid is not None

    def send_signal(self, number: int) -> None:
        if pid := self.pid:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def stop(self, timeout: float = 30) -> None:
        """Sends SIGTERM, and then SIGKILL if the process has not ended in time."""
        self.send_signal(signal.SIGTERM)
        self.wait_or_kill(timeout)

    def wait_or_kill(self, timeout: float = 30) -> None:
        _within(timeout, lambda: not self.running())
        self.kill()

    def kill(self) -> None:
        """Sends SIGKILL to the process and its workers."""
        if pid := self.pid:
            with suppress(psutil.NoSuchProcess):
                leader = psutil.Process(pid)
                for process in [leader, *leader.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            _within(30, lambda: not self.running() and not any(map(listening, self.ports)))
        (self.folder / "pid").unlink(missing_ok=True)


def _start_time(process: psutil.Process) -> float:
    """Returns the start time in seconds since boot, which a change of the clock cannot alter."""
    return process.create_time() - psutil.boot_time()


def _within(seconds: float, condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
