"""What a profile's conditions and templates can say about one ticket."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from jinja2 import StrictUndefined, UndefinedError

from triage_schemas.findings import Classification, Receipt
from triage_schemas.reading import Reading
from triage_schemas.ticket import Ticket
from triage_shared.profile import Profile
from triage_shared.profile.fields import settle_fields
from triage_shared.profile.model import BUILT_IN_SIGNALS
from triage_shared.reader.details import Details
from triage_shared.reader.general import read_text
from triage_shared.reader.item_names import Item
from triage_shared.reader.items import pick_items

_GIVEN_NAME = re.compile(r"(?!(?:Mrs?|Ms|Miss|Dr|The) )([A-ZÀ-Þ][a-zß-ž]{1,19})(?: [^,@]+)?")


class Scope(dict[str, Any]):
    """Values are worked out when first asked for.

    A field is None unless it has exactly one value, and a lookup is None unless it found a record
    that the sender may see. A value that rests on something absent fails only where it is used.
    """

    def __init__(self, profile: Profile, ticket: Ticket) -> None:
        self.profile, self.config, self.ticket = profile, profile.config, ticket
        self.locale = self.config.local
        self.found = ticket.classification or Classification(
            category=profile.fallback_category, confidence=0, priority="normal"
        )
        self.reading = self._reading()
        self.details = Details(self.reading, self.config.currency)
        self._fields: dict[str, tuple[str, ...]] | None = None
        self.receipts = {receipt.id: receipt for receipt in ticket.receipts}
        self.signals = {mark.name: mark for mark in self.found.signals}
        super().__init__(
            sender=ticket.message.sender,
            category=self.found.category,
            priority=self.found.priority,
            today=self.locale.today(ticket.received_at),
            currency=self.config.currency,
            answers=self.found.answers,
        )

    def _reading(self) -> Reading:
        """Returns the ticket's reading, or reads its text if it was classified without one."""
        if self.found.reading or not self.found.confidence or self.ticket.message.automated:
            return self.found.reading or Reading()
        return read_text(f"{self.ticket.message.subject}\n\n{self.ticket.message.text}")

    @property
    def fields(self) -> dict[str, tuple[str, ...]]:
        if self._fields is None:
            self._fields = settle_fields(self.config, self.ticket, self.found.category)
        return self._fields

    def __missing__(self, name: str) -> Any:
        config = self.config
        if name in config.lookups:
            return receipt.result if (receipt := self.receipts.get(name)) else None
        if name in config.signals or name in BUILT_IN_SIGNALS:
            return name in self.signals
        if name in config.fields:
            if len(values := self.fields[name]) != 1:
                return None
            textual = config.fields[name].kind in ("identifier", "date")
            return values[0] if textual else Decimal(values[0])
        if name not in config.values:
            return getattr(self, f"_{name}")()
        try:
            self[name] = config.values[name](self)
        except (UndefinedError, TypeError, ValueError) as error:
            self[name] = StrictUndefined(hint=f"`{name}` has no value here: {error}")
        return self[name]

    def add(self, receipt: Receipt) -> None:
        self.receipts[receipt.id] = receipt
        for name in self.config.values:
            self.pop(name, None)

    def arguments_for(self, name: str) -> dict[str, Any] | None:
        """Returns a lookup's arguments, or None if it does not apply to this ticket."""
        lookup = self.config.lookups[name]
        if lookup.when and not lookup.when(self):
            return None
        return self.arguments_of(name)

    def arguments_of(self, name: str) -> dict[str, Any] | None:
        """Returns a lookup's arguments regardless of its `when` condition."""
        lookup = self.config.lookups[name]
        arguments = {key: value(self) for key, value in lookup.arguments.items()}
        if None in arguments.values():
            return None
        return {k: str(v) if isinstance(v, Decimal | date) else v for k, v in arguments.items()}

    def account_id(self) -> str | None:
        account = self.config.account
        return str(account.id(self)) if account and self[account.lookup] else None

    def missing(self) -> tuple[str, ...]:
        """Returns the fields that the category needs and the ticket does not give."""
        category = self.config.categories[self.found.category]
        absent = tuple(name for name in category.needs if not self.fields[name])
        return () if absent and category.unless and category.unless(self) else absent

    def latest_receipt_behind(self, names: Iterable[str]) -> Receipt | None:
        """Returns the last successful tool call that these names depend on, directly or not."""
        reached = self.config.names_behind(names)
        behind = [r for r in self.receipts.values() if r.id in reached and r.status == "ok"]
        return behind[-1] if behind else None

    def _first_name(self) -> str:
        account, name = self.config.account, self.ticket.message.sender_name
        if account and account.name and self[account.lookup]:
            name = str(account.name(self))
        return given[1] if (given := _GIVEN_NAME.fullmatch(name)) else ""

    def _withheld(self) -> list[str]:
        return [name for name, receipt in self.receipts.items() if receipt.status == "withheld"]

    def _every(self) -> Any:
        return self.fields.get

    def _days_since(self) -> Any:
        return lambda when: (self["today"] - self.locale.day(when)).days

    def _details(self) -> Any:
        details = self.details
        amount = details.sums[0].amount if len(details.sums) == 1 else None
        return {"address": details.address, "date": details.date, "amount": amount}

    def _says(self) -> Any:
        return lambda *tags: self.reading.score(*tags) >= 0.5

    def _pick_items(self) -> Any:
        def pick(items: list[Item], returned: Iterable[Item] = ()) -> Mapping[str, Any]:
            message = self.ticket.message
            words = f"{message.subject}\n{message.text}"
            return pick_items(self.reading, words, items, returned, self.config.products)

        return pick


class ExtendedScope(dict[str, Any]):
    """A scope with some extra names."""

    def __init__(self, scope: Scope, **names: Any) -> None:
        super().__init__(names)
        self._scope, self.locale = scope, scope.locale

    def __missing__(self, name: str) -> Any:
        return self._scope[name]
