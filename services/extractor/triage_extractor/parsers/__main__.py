"""A worker: answers one job after another until its parent goes away."""

import importlib
import math
import os
import resource
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from triage_extractor.parsers import Parsed, UnreadableError, pdf

JOBS = {
    "pdf": ("pdf", "read_pdf"),
    "image": ("ocr", "measure_image"),
    "scan_pdf": ("ocr", "scan_pdf_page"),
    "scan_image": ("ocr", "scan_image_page"),
    "zip": ("office", "read_zip"),
    "rtf": ("office", "read_rtf"),
}


def _run(job: str, content: bytes, arguments: tuple[Any, ...]) -> Parsed:
    module, function = JOBS[job]
    parser = getattr(importlib.import_module(f"{pdf.__package__}.{module}"), function)
    try:
        parsed: Parsed = parser(content, *arguments)
    except UnreadableError as error:
        return Parsed(problem=str(error))
    except MemoryError:
        return Parsed(problem="It needs too much memory to read.")
    except Exception as error:  # each library has errors of its own for a damaged file
        return Parsed(problem=f"It is damaged ({type(error).__name__}).")
    return parsed


def main(descriptor: int, memory: int, niceness: int) -> None:
    os.nice(niceness)
    with suppress(OSError):  # Linux shares the CPU among sessions first, and we have our own
        Path("/proc/self/autogroup").write_text(str(niceness))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":  # macOS refuses this limit
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    parent = Connection(descriptor)
    parent.send(None)
    while True:
        try:
            job, seconds, arguments = parent.recv()
        except EOFError:
            return
        signal.alarm(math.ceil(seconds) + 5)  # ends a hung worker whose parent was killed
        parent.send(_run(job, parent.recv_bytes(), arguments))
        signal.alarm(0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
