"""Every patch to a library's internals. Each names the test that fails without it."""

import imaplib
from collections import deque
from collections.abc import Mapping
from typing import Any

from aiokafka.consumer import fetcher
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import MemoryRecords, _MemoryRecordsPy
from redis._parsers import BaseParser
from redis.exceptions import ResponseError


class _LenientBytes(bytearray):
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _LenientBytes(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _LenientBatch(_DefaultRecordBatchPy):  # type: ignore[misc]
    _buffer: bytearray

    def _maybe_uncompress(self) -> None:
        super()._maybe_uncompress()
        self._buffer = _LenientBytes(self._buffer)


class _LenientBatches(_MemoryRecordsPy):  # type: ignore[misc]
    def next_batch(self) -> _LenientBatch:
        batch = _LenientBatch(self._next_slice)
        self._cache_next()
        return batch


def _batches(fetched: bytes) -> Any:
    """Returns aiokafka's fast reader if it can read these records, or else the lenient one."""
    trial = MemoryRecords(fetched)
    try:
        while trial.has_next():
            deque(trial.next_batch(), maxlen=0)
    except UnicodeDecodeError:
        return _LenientBatches(fetched)
    return MemoryRecords(fetched)


def tolerate_any_header_name() -> None:
    """aiokafka raises on a header name that is not UTF-8, which blocks its partition for good.

    See `test_odd_headers_and_every_compression_are_read`.
    """
    fetcher.MemoryRecords = _batches


def classify_redis_errors(classes: Mapping[str, type[ResponseError]]) -> None:
    """redis-py raises one class for all unknown error codes, so an outage would look like a bug.

    See `test_redis_that_refuses_writes_counts_as_unavailable`.
    """
    BaseParser.EXCEPTION_CLASSES |= classes


def allow_long_imap_lines() -> None:
    """Raises imaplib's line limit, which fits a search result of only about 140,000 messages.

    See `test_a_search_of_a_very_large_mailbox_is_read`.
    """
    imaplib._MAXLINE = 100_000_000  # type: ignore[attr-defined]
