"""How a business writes money, dates and replies, and when its days begin."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, lru_cache
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import babel
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal

from triage_shared.profile.languages import ENGLISH, Language, reply_language

_DEFAULT = "en_US"


def decimal(value: Any) -> Decimal:
    return value if isinstance(value, Decimal) else Decimal(str(value))


def cents(value: Any) -> Decimal:
    return decimal(value).quantize(Decimal("0.01"), ROUND_HALF_UP)


@cache
def parse_locale(name: str) -> babel.Locale:
    """Takes `en-GB` or `en_GB`. Raises `ValueError` for a locale that Unicode does not define."""
    try:
        return babel.Locale.parse(name.replace("-", "_"))
    except (babel.UnknownLocaleError, ValueError):
        raise ValueError(f"`{name[:40]}` is no locale; write one such as en-GB or en-US") from None


def parse_timezone(name: str) -> ZoneInfo:
    """Raises `ValueError` for a name that is not in the IANA database."""
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        example = "Europe/London or America/Los_Angeles"
        raise ValueError(f"`{name[:40]}` is no time zone; write one such as {example}") from None


@cache
def usual_locale(currency: str) -> str:
    """Returns the English locale of the currency's country, which starts its ISO 4217 code."""
    name = "en_IE" if currency == "EUR" else f"en_{currency[:2]}"
    return name if babel.localedata.exists(name) else _DEFAULT


@lru_cache(4096)
def _written_sum(digits: str, currency: str, formats: babel.Locale) -> str:
    """Formats a sum. It is cached, because Babel is slow and a business has few prices."""
    amount = Decimal(digits)
    if not currency:
        return format_decimal(amount, "#,##0.00", formats)
    whole = amount == amount.to_integral_value()
    return format_currency(amount, currency, locale=formats, currency_digits=whole)


@dataclass(frozen=True)
class Locale:
    """Without a `name`, the currency's usual locale applies. Without a `timezone`, UTC does."""

    currency: str = "USD"
    name: str | None = None
    timezone: str | None = None
    language: str = ENGLISH

    @property
    def words(self) -> Language:
        return reply_language(self.language)

    @property
    def zone(self) -> tzinfo:
        return parse_timezone(self.timezone) if self.timezone else UTC

    @property
    def day_first(self) -> bool | None:
        """Returns whether 03/04 is in April, or None unless the profile's locale settles it."""
        pattern = self._formats.date_formats["short"].pattern
        return {"d": True, "M": False}.get(pattern[0]) if self.name else None

    @property
    def _formats(self) -> babel.Locale:
        return parse_locale(self.name or usual_locale(self.currency))

    def money(self, value: Any, currency: str | None = None) -> str:
        """Formats a sum. A currency without cents, such as the yen, shows them only if not zero."""
        currency = self.currency if currency is None else currency
        return _written_sum(str(cents(value)), currency, self._formats)

    def today(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def day(self, value: Any) -> date:
        """Returns the date in the business's time zone. A value with no offset keeps its date."""
        text = str(value)
        if self.timezone:
            with suppress(ValueError):
                if (moment := datetime.fromisoformat(text)).tzinfo:
                    return self.today(moment)
        return date.fromisoformat(text[:10])

    def written_date(self, value: Any) -> str:
        return format_date(self.day(value), "long", self._formats)
