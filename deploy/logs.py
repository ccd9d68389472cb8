"""Rotates a log that a running process appends to."""

import os
import shutil
from itertools import pairwise
from pathlib import Path

LARGEST_BYTES = 20 * 2**20
KEPT = 4


def rotate(log: Path, largest: int = LARGEST_BYTES) -> None:
    """Moves the log's lines to `log.1`, and older ones up to `log.4`. The log stays open."""
    if log.stat().st_size <= largest:
        return
    older = [log.with_name(f"{log.name}.{number}") for number in range(KEPT, 0, -1)]
    for target, source in pairwise(older):
        if source.exists():
            source.replace(target)
    with log.open("rb") as source_file, older[-1].open("wb") as copy:
        shutil.copyfileobj(source_file, copy)
        os.truncate(log, 0)
