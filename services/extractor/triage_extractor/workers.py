"""A worker process under a time and memory cap. A new one replaces one that hangs or dies."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

from triage_extractor.budget import Budget
from triage_extractor.parsers import Parsed

_START_SECONDS = 60
_JOBS_PER_PROCESS = 5000  # so that a parser's leaks never add up to the memory cap


class Worker:
    """Started on first use, as a fresh interpreter: safe beside threads, and inside a pool."""

    def __init__(self, memory: int, niceness: int = 0) -> None:
        self._arguments = [str(memory), str(niceness)]
        self._lock = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._jobs = 0

    def _start(self) -> Connection:
        # A parser of strangers' files has no use for the service's passwords.
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("TRIAGE_", "AWS_"))}
        ours, theirs = socket.socketpair()
        with ours, theirs:
            module = ["-P", "-m", "triage_extractor.parsers", str(theirs.fileno())]
            process = subprocess.Popen(
                [sys.executable, *module, *self._arguments],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # a parser's warnings quote the file
                env=environment | {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # so that tesseract ends with it
            )
            connection = Connection(ours.detach())
        self._running, self._jobs = (process, connection), 0
        try:
            if not connection.poll(_START_SECONDS):
                raise TimeoutError
            connection.recv()
        except (EOFError, OSError):
            self._stop()
            raise ChildProcessError("the worker that reads attachments did not start") from None
        return connection

    def _stop(self) -> None:
        if self._running:
            (process, connection), self._running = self._running, None
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            connection.close()

    def _connect(self, budget: Budget) -> Connection:
        if self._running and self._running[0].poll() is None and self._jobs < _JOBS_PER_PROCESS:
            return self._running[1]
        started = time.monotonic()
        self._stop()
        connection = self._start()
        budget.pause(time.monotonic() - started)
        return connection

    def run(self, budget: Budget, job: str, content: bytes, *arguments: Any) -> Parsed:
        """Blocks. A hang or a crash is the file's `problem`; the fast lane hands both on."""
        with self._lock:
            connection = self._connect(budget)
            if not (seconds := budget.seconds_for_job()):
                return Parsed(problem="No time was left to read it.")
            self._jobs += 1
            try:
                connection.send((job, seconds, arguments))
                connection.send_bytes(content)
                if connection.poll(seconds):
                    parsed: Parsed = connection.recv()
                    return parsed
                problem = f"Reading it took more than {seconds:.3g} s."
            except (EOFError, OSError):
                problem = "It crashed the program that reads it, or needs too much memory."
            self._stop()
        budget.need_slow_lane()
        budget.seconds_for_job()  # notes the ticket's limit, if that is what ended the job
        return Parsed(problem=problem)

    def close(self) -> None:
        """Does not wait for a job in progress, which then ends as a crash."""
        if self._lock.acquire(blocking=False):
            self._stop()
            self._lock.release()
        elif running := self._running:
            running[0].kill()
