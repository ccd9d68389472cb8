"""Parses the times in exports. An ambiguous date is never guessed."""

import re
import warnings
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

from triage_cli import bootstrap
from triage_cli.settings import DateOrder
from triage_shared.errors import UserError
from triage_shared.profile.locales import Locale

_ORDERS: dict[bool | None, DateOrder | None] = {True: "dmy", False: "mdy", None: None}
_NUMERIC = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d\d){1,2}(?!\d)")
_NUMBER = re.compile(r"\d{5}(?:[.,]\d+)?|\d{10}(?:\d{3}|\.\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"CET": 1, "CEST": 2, "BST": 1, "JST": 9}
# dateutil would reverse the sign of an offset such as `GMT+2`.
_GMT_OFFSET = re.compile(r"\b(?:GMT|UTC)(?=[+-]\d)")


def order_shown(values: Iterable[str]) -> DateOrder | None:
    """Returns the order of day and month, or None unless these dates allow only one."""
    orders: set[DateOrder] = set()
    for match in filter(None, map(_NUMERIC.match, values)):
        if int(match[1]) > 12 or (match[2] == "." and int(match[3]) <= 12):
            orders.add("dmy")
        elif int(match[3]) > 12:
            orders.add("mdy")
    return orders.pop() if len(orders) == 1 else None


def _from_number(number: float) -> datetime:
    if number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
    return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)


def _from_words(value: str, day_first: bool) -> datetime:
    from dateutil import parser

    zones = {name: hours * 3600 for name, hours in _ZONES.items()}
    with warnings.catch_warnings(action="error"):  # dateutil only warns of an unknown time zone.
        one, other = (
            parser.parse(
                _GMT_OFFSET.sub("", value), dayfirst=day_first, tzinfos=zones, default=default
            )
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    if one != other:
        raise ValueError("part of the date is missing")
    return one


def read_time(value: str, file_order: Callable[[], DateOrder | None], locale: Locale) -> datetime:
    """Parses a time. One with no offset is in the business's own zone.

    For an ambiguous date, `file_order` and then the locale decide whether the day comes first.
    """
    moment = _read_time(value, lambda: file_order() or _ORDERS[locale.day_first])
    return moment if moment.tzinfo else moment.replace(tzinfo=locale.zone)


def _read_time(value: str, file_order: Callable[[], DateOrder | None]) -> datetime:
    order = order_shown([value])
    numeric = _NUMERIC.match(value)
    ambiguous = numeric and not order and int(numeric[1]) != int(numeric[3])
    if ambiguous and not (order := bootstrap.input_settings().date_order or file_order()):
        raise UserError(
            f"received_at: {value[:40]!r} could be day/month or month/day; "
            "write it as YYYY-MM-DD, give the profile a `locale`, "
            "or set TRIAGE_DATE_ORDER to dmy or mdy"
        )
    try:
        if _NUMBER.fullmatch(value):
            return _from_number(float(value.replace(",", ".")))
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            return _from_words(value[:100], order == "dmy")
    except (ValueError, OverflowError, Warning):
        raise UserError(f"received_at: {value[:40]!r} is no date; write it as YYYY-MM-DD") from None
