"""What a reply to one ticket may rest on."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from triage_schemas.findings import Receipt
from triage_schemas.reply import Action, ActionState, Fact, Sentence


class Grounds(NamedTuple):
    sender: str
    fields: Mapping[str, tuple[str, ...]]
    receipts: tuple[Receipt, ...]
    facts: tuple[Fact, ...]
    actions: tuple[Action, ...]
    state: ActionState = "proposed"
    worded: Sequence[Sentence] = ()  # the profile's own sentences for this ticket
    said: str = ""  # the customer's words, which only a reviewer may draw on

    def wordings(self) -> list[str]:
        return [a.wording[self.state] for a in self.actions if self.state in a.wording]

    def records(self) -> str:
        results = [receipt.result for receipt in self.receipts if receipt.status == "ok"]
        return json.dumps(results, ensure_ascii=False).replace("\\n", " ")
