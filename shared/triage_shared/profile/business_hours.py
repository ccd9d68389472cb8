"""Counts time only while a business is open."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal, get_args

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Spans = tuple[tuple[int, int], ...]  # Each span has a start and an end, in minutes after midnight.

_SPAN = re.compile(r"(\d\d?):([0-5]\d) ?[-–] ?(\d\d?):([0-5]\d)")


def parse_spans(text: object) -> Spans:
    """Takes `09:00-17:00`, or several with commas. Raises `ValueError` for anything else."""
    spans, last = [], 0
    for part in str(text).split(","):
        if not (found := _SPAN.fullmatch(part.strip())):
            raise ValueError("write hours as 09:00-17:00, or as 09:00-12:00, 13:00-17:00")
        start, end = (int(found[n]) * 60 + int(found[n + 1]) for n in (1, 3))
        if not last <= start < end <= 24 * 60:
            raise ValueError("hours must be in order, and end by 24:00")
        spans.append((start, last := end))
    return tuple(spans)


@dataclass(frozen=True)
class BusinessHours:
    """With no `week`, every day is open all day. Times are seconds since the epoch."""

    zone: tzinfo
    week: Mapping[Weekday, Spans]
    holidays: Collection[date] = ()

    def _open_from(self, start: float) -> Iterator[tuple[float, float]]:
        day = datetime.fromtimestamp(start, self.zone).date()
        while True:
            weekday, midnight = (
                get_args(Weekday)[day.weekday()],
                datetime.combine(day, time(), self.zone),
            )
            spans = self.week.get(weekday, ()) if self.week else ((0, 24 * 60),)
            for span in () if day in self.holidays else spans:
                opens, closes = ((midnight + timedelta(minutes=m)).timestamp() for m in span)
                if closes > max(opens, start):
                    yield max(opens, start), closes
            day += timedelta(days=1)

    def after(self, start: float, seconds: float) -> float:
        """Returns the time at which this many business seconds will have passed."""
        if seconds <= 0 or not (self.week or self.holidays):
            return start + max(seconds, 0)
        for opens, closes in self._open_from(start):
            if seconds <= closes - opens:
                break
            seconds -= closes - opens
        return opens + seconds

    def between(self, start: float, end: float) -> float:
        """Returns for how many seconds the business is open between `start` and `end`."""
        if not (self.week or self.holidays):
            return max(end - start, 0)
        total = 0.0
        for opens, closes in self._open_from(start):
            if opens >= end:
                break
            total += min(closes, end) - opens
        return total
