"""A new profile's currency, locale and time zone: as given, or as its own texts suggest."""

import re
from collections import Counter
from collections.abc import Iterable

from babel.core import get_global
from babel.numbers import get_territory_currencies

from triage_shared.errors import UserError
from triage_shared.profile.locales import parse_locale, parse_timezone, usual_locale

_SIGNS = {"$": "USD", "US$": "USD", "£": "GBP", "€": "EUR", "₹": "INR", "¥": "JPY", "R$": "BRL"}
_SIGNS |= {"A$": "AUD", "AU$": "AUD", "C$": "CAD", "CA$": "CAD", "NZ$": "NZD", "S$": "SGD"}
_CODES = "|".join({*_SIGNS.values(), "CHF", "SEK", "NOK", "DKK", "PLN", "ZAR", "AED", "HKD"})
_SUM = re.compile(rf"((?:\b[A-Z]{{1,2}})?\$|[£€₹¥]|\b(?:{_CODES})) ?\d|\d ?(€|(?:{_CODES})\b)")


def check_region(locale: str | None, timezone: str | None) -> None:
    try:
        parse_locale(locale or "en")
        parse_timezone(timezone or "UTC")
    except ValueError as error:
        raise UserError(str(error)) from None


def region_settings(
    texts: Iterable[str], locale: str | None, timezone: str | None
) -> dict[str, str]:
    """Returns the currency, locale and time zone. A zone is guessed only if a country has one."""
    signs = Counter(before or after for text in texts for before, after in _SUM.findall(text))
    sign = next((s for s, _ in signs.most_common() if s in _SIGNS or s.isalpha()), None)
    country = parse_locale(locale).territory if locale else None
    local = next(iter(get_territory_currencies(country)), None) if country else None
    # In a country with its own dollar, `$` means that dollar.
    shared_sign = sign == "$" and local is not None and local.endswith("D")
    currency = local if local and (shared_sign or not sign) else _SIGNS.get(sign or "$", sign or "")
    # Many countries use these two currencies, so they do not suggest a locale.
    if not locale and currency not in ("USD", "EUR"):
        country = currency[:2]
        locale = usual if (usual := usual_locale(currency)).endswith(country) else None
    zones = get_global("territory_zones").get(country or "", [])
    found = {
        "currency": currency,
        "locale": locale and locale.replace("_", "-"),
        "timezone": timezone or (zones[0] if len(zones) == 1 else None),
    }
    return {key: value for key, value in found.items() if value}
