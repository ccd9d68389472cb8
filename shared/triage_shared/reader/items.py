"""Works out which of an order's items a customer means, from the mentions in their ticket."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from triage_schemas.reading import Mention, Reading
from triage_shared.profile.locales import decimal
from triage_shared.reader.details import SURE
from triage_shared.reader.item_counts import Counted, smaller_number_in, units_meant
from triage_shared.reader.item_names import Item, ItemNames, Products

_ITEMS, _COUNTS = ("wanted", "kept", "named"), ("count", "kept_count")
# An item is clearly in or out of the request from these likelihoods of its role.
_CLEARLY_WANTED, _CLEARLY_NOT = 0.9, 0.7
_PERHAPS_PARTIAL = 0.05  # From this likelihood, a request that names no item may not mean all.


class _Selection:
    """An item counts only where it is clearly included. Otherwise the choice is `unsure`."""

    def __init__(
        self, reading: Reading, text: str, ordered: dict[str, int], names: ItemNames
    ) -> None:
        self._ordered, self.unsure = ordered, False
        self._mentions: dict[str, list[Counted]] = defaultdict(list)
        self._counts: list[Counted] = []
        self.unmatched: list[Mention] = []  # These items are wanted, but are not on the order.
        for statement in reading.statements:
            for mention in statement.mentions:
                if mention.role in _COUNTS:
                    self._counts.append(Counted(mention, statement))
                elif mention.role in _ITEMS:
                    skus = names.meant_by(mention.text)
                    self.unsure |= len(skus) > 1 and mention.role != "named"
                    if not skus and mention.role == "wanted":
                        self.unmatched.append(mention)
                    for sku in skus:
                        self._mentions[sku].append(Counted(mention, statement))
        for mentions in self._mentions.values():
            # A subject such as "Mugs and board" names items without saying which is wanted.
            mentions[:] = [m for m in mentions if m.statement.place != "subject"] or mentions
        # A number, as in "the cheaper one", may point at an item that the reader did not mark.
        asking = [s.text for s in reading.statements if s.score("do") >= 0.5 > s.score("cancel")]
        pointed = smaller_number_in(" ".join(asking), sum(ordered.values()))
        self._partial = pointed or reading.score("partial") > _PERHAPS_PARTIAL
        self._everything = max((m.confidence for m in reading.mentions("all")), default=0)
        self._asks = reading.score("do") >= 0.5
        self._overlooked = names.named_in(text) - self._mentions.keys()
        self.named = bool(self._overlooked) or any(
            max(self._sure(sku, "wanted"), self._sure(sku, "named")) >= SURE for sku in ordered
        )
        chosen = self._chosen()
        counts = self._counts_by_item(chosen)
        self.units = {
            sku: units_meant(ordered[sku], self._wanted(sku), counts[sku], text) for sku in chosen
        }
        self.unsure |= not chosen or None in self.units.values()

    def _wanted(self, sku: str) -> list[Counted]:
        return [found for found in self._mentions.get(sku, ()) if found.mention.role == "wanted"]

    def _sure(self, sku: str, role: str) -> float:
        """Returns how likely the item is to have this role, at its clearest mention."""
        mentions = (found.mention for found in self._mentions.get(sku, ()))
        return max((mention.confidence for mention in mentions if mention.role == role), default=0)

    def _chosen(self) -> set[str]:
        skus = set(self._ordered)
        wanted = {sku for sku in skus if self._sure(sku, "wanted")}
        kept = {sku for sku in skus if self._sure(sku, "kept")}
        # Keeping some units of an item is no contradiction, where a count says how many.
        both = {sku for sku in wanted & kept if self._ordered[sku] == 1 or not self._counts}
        self.unsure |= bool(both)
        if len(skus) == 1:
            self.unsure |= bool(kept - wanted) and not self._counts
            return skus
        if self._everything >= SURE:
            self.unsure |= any(self._sure(sku, "kept") < SURE for sku in kept - wanted)
            self.unsure |= bool(self._overlooked)
            # "Return my order" beside one faulty item may mean that item, or all.
            self.unsure |= bool(wanted) and not kept and wanted != skus
            # "Everything else" may leave out the one item that the ticket names.
            self.unsure |= bool(self._mentions.keys() - wanted - kept) and skus != {*self._mentions}
            return skus - (kept - wanted)
        unknown = [m for m in self.unmatched if m.confidence >= SURE or not wanted]
        self.unsure |= bool(unknown or self._overlooked)
        if wanted:
            self.unsure |= self._everything > 0 and wanted != skus
            for sku in self._mentions:
                roles = ("wanted",) if sku in wanted else ("kept", "named")
                least = _CLEARLY_WANTED if sku in wanted else _CLEARLY_NOT
                self.unsure |= max(self._sure(sku, role) for role in roles) < least
            return wanted
        # Naming no item means all of them, but a bare complaint may be about one that was missed.
        self.unsure |= bool(self._mentions or self._counts) or self._partial or not self._asks
        return skus - kept

    def _is_all_kept(self, chosen: set[str]) -> bool:
        return all(self._sure(sku, "kept") >= SURE for sku in self._mentions.keys() - chosen)

    def _counts_by_item(self, chosen: set[str]) -> dict[str, list[Counted]]:
        """Assigns each count to the nearest item in its sentence, or to the only possible one."""
        counts: dict[str, list[Counted]] = defaultdict(list)
        several = [sku for sku in chosen if self._ordered[sku] > 1]
        for count in self._counts:
            start = count.mention.start
            near = [
                (abs(found.mention.start - start) * (1 if found.mention.start > start else 3), sku)
                for sku, mentions in self._mentions.items()
                for found in mentions
                if found.statement is count.statement and sku in chosen
            ]
            of_another = any(self._ordered[sku] > 1 for sku in self._mentions.keys() - chosen)
            if not several and of_another and not self._is_all_kept(chosen):
                self.unsure = True  # The count may belong to an item that seemed only to be named.
            elif near or len(several) == 1:
                counts[min(near)[1] if near else several[0]].append(count)
            else:
                self.unsure |= bool(several)
        return counts


def _merged(items: list[Item]) -> list[Item]:
    """Merges the order lines that have the same SKU and price."""
    lines: dict[object, Item] = {}
    for item in items:
        key = item["sku"], decimal(item["unit_price"])
        earlier = int(lines[key]["quantity"]) if key in lines else 0
        lines[key] = {**item, "quantity": earlier + int(item["quantity"])}
    return list(lines.values())


def pick_items(
    reading: Reading, text: str, items: list[Item], returned: Iterable[Item], products: Products
) -> dict[str, Any]:
    """Returns the order lines that the customer means, with their units and price.

    No item named means all of them; no quantity means every unit that is not yet `returned`.

    If no ordered item is named, `strangers` counts the wanted `products` that were not ordered.
    """
    items = _merged(items)
    ordered = {item["sku"]: int(item["quantity"]) for item in items}
    names = ItemNames(items, products)
    choice = _Selection(reading, text[:20_000], ordered, names)
    gone: defaultdict[str, int] = defaultdict(int)
    for line in returned:
        gone[line["sku"]] += int(line["quantity"])
    lines = []
    for item in items:
        if (sku := item["sku"]) in choice.units:
            left = max(ordered[sku] - gone[sku], 0)
            lines.append({**item, "units": min(choice.units[sku] or left, left)})
    lines = [line for line in lines if line["units"]] or lines
    strangers = names.other_products_in(" ; ".join(mention.text for mention in choice.unmatched))
    return {
        "lines": lines,
        "names": [
            f"{line['units']} × {line['name']}" if ordered[line["sku"]] > 1 else line["name"]
            for line in lines
        ],
        "price": sum((decimal(line["unit_price"]) * line["units"] for line in lines), Decimal(0)),
        "whole_order": sum(line["units"] for line in lines) == sum(ordered.values()),
        "order_price": sum(
            (decimal(item["unit_price"]) * item["quantity"] for item in items), Decimal(0)
        ),
        "named": choice.named,
        "unsure": choice.unsure or len(ordered) < len(items),
        "strangers": 0 if choice.named else len(strangers),
    }
