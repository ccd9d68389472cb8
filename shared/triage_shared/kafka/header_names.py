"""Reads records whose header names are not UTF-8.

A broker takes such a record from any C client. aiokafka then raises at every fetch of its batch,
and has no option for it, so one record would block its partition for good.
"""

from collections import deque
from typing import Any

from aiokafka.consumer import fetcher
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import MemoryRecords, _MemoryRecordsPy


class _Bytes(bytearray):
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _Bytes(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _Batch(_DefaultRecordBatchPy):  # type: ignore[misc]
    _buffer: bytearray

    def _maybe_uncompress(self) -> None:
        super()._maybe_uncompress()
        self._buffer = _Bytes(self._buffer)


class _Batches(_MemoryRecordsPy):  # type: ignore[misc]
    def next_batch(self) -> _Batch:
        batch = _Batch(self._next_slice)
        self._cache_next()
        return batch


def _batches(fetched: bytes) -> Any:
    """aiokafka's fast reader where a trial shows that it can cope, else its slow one, mended."""
    trial = MemoryRecords(fetched)
    try:
        while trial.has_next():
            deque(trial.next_batch(), maxlen=0)
    except UnicodeDecodeError:
        return _Batches(fetched)
    return MemoryRecords(fetched)


def tolerate_any_header_name() -> None:
    fetcher.MemoryRecords = _batches
