"""What one ticket may still spend, and the limits that it went past."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from triage_schemas.base import Reason, ReasonCode
from triage_shared.limits import Limits

Resource = Literal["parts", "attachments", "pages", "scans", "unpacked", "body", "file_text"]

_LEAST_KEPT = 2000  # bytes at each end of a text, even when the limit is already spent


class TooSlowError(Exception):
    """The ticket belongs in the slow lane."""


@dataclass(frozen=True)
class Lane:
    """The fast lane gives a ticket up, with `TooSlowError`, once it needs more than this."""

    fast: bool
    seconds: float = 0.5
    size: int = 512 * 1024
    pages: int = 10


class Budget:
    def __init__(self, limits: Limits, lane: Lane) -> None:
        self.limits = limits
        self.lane = lane
        self._spent: Counter[Resource] = Counter()
        self._failures: dict[str, ReasonCode] = {}
        self._seconds = min(limits.max_ticket_seconds, lane.seconds if lane.fast else float("inf"))
        self._deadline = time.monotonic() + self._seconds

    @property
    def failures(self) -> tuple[Reason, ...]:
        return tuple(Reason(code=code, detail=detail) for detail, code in self._failures.items())

    def fail(self, detail: str, code: ReasonCode = "over_size") -> None:
        self._failures[detail] = code

    def need_slow_lane(self) -> None:
        if self.lane.fast:
            raise TooSlowError

    def _limit(self, resource: Resource) -> tuple[int, str]:
        limits = self.limits
        return {
            "parts": (limits.max_mime_parts, "MIME parts"),
            "attachments": (limits.max_attachments, "attachments"),
            "pages": (limits.max_text_pages, "PDF pages"),
            "scans": (limits.max_ocr_pages, "scanned pages and photos"),
            "unpacked": (2 * limits.max_message_bytes, "bytes of files, once unpacked"),
            "body": (limits.max_body_bytes, "bytes of body text"),
            "file_text": (limits.max_body_bytes, "bytes of text in its attachments"),
        }[resource]

    def left(self, resource: Resource) -> int:
        return max(self._limit(resource)[0] - self._spent[resource], 0)

    def spend(self, resource: Resource, amount: int = 1) -> bool:
        """False, with the failure noted, if that passes the limit."""
        self._spent[resource] += amount
        limit, what = self._limit(resource)
        if self._spent[resource] > limit:
            self.fail(f"The message has more than {limit:,} {what}, so not all of it was read.")
        return self._spent[resource] <= limit

    def clip(self, resource: Resource, text: str) -> str:
        """Past the limit, the start and the end are kept: a request or a hazard stands there."""
        left, size = self.left(resource), len(text) if text.isascii() else len(text.encode())
        if self.spend(resource, size):
            return text
        if size <= 2 * (half := max(left // 2, _LEAST_KEPT)):
            return text
        start, end = text[:half].encode()[:half], text[-half:].encode()[-half:]
        return (start + b"\n[...]\n" + end).decode(errors="ignore")

    def allow_depth(self, depth: int) -> bool:
        if depth > (limit := self.limits.max_mime_depth):
            self.fail(f"The message has more than {limit} levels, so not all of it was read.")
        return depth <= limit

    def pause(self, seconds: float) -> None:
        """Time that was not the ticket's doing, such as a worker's start."""
        self._deadline += seconds

    def seconds_for_job(self) -> float:
        """At most a third of the ticket's time, so that one file cannot cost the others theirs."""
        left = self._deadline - time.monotonic()
        if left <= 0:
            self.need_slow_lane()
            self.fail(f"Its attachments take more than {self._seconds:g} s, so not all were read.")
        return max(min(left, self.limits.max_ticket_seconds / 3), 0)
