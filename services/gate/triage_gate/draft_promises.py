"""Whether a sentence promises more than its ticket's actions allow."""

import re

from triage_gate.figures import MONEY, quantities
from triage_gate.grounds import Grounds
from triage_gate.promises import ORDER, Promise, find_promise, kinds_in
from triage_schemas.reply import Caution, Fact


def restates(promise: Promise, cited: list[Fact], grounds: Grounds) -> bool:
    """A policy's own "if", or what the records show of an earlier refund, promises nothing new."""
    if not (grounds.actions or promise.about_money) and promise.kinds == {"cancellation"}:
        return bool(re.search(r': "cancell?ed"', grounds.records(), re.IGNORECASE))
    for fact in cited:
        if fact.is_policy:
            if promise.conditional and promise.state == "approved":
                return True
        elif not grounds.actions and (shown := find_promise(fact.text)):
            return ORDER.index(promise.state) <= ORDER.index(shown.state)
    return False


def unapproved(text: str, promise: Promise, grounds: Grounds) -> Caution | None:
    actions = grounds.actions
    covered = kinds_in(" ".join(f"{a.type} {' '.join(a.wording.values())}" for a in actions))
    amounts = [action.amount for action in actions if action.amount]
    sums = [figure for figure in quantities(text) if figure.kind in MONEY]
    if not actions:
        now = "nothing has been proposed"
    elif other := promise.kinds - covered:
        now = f"no {min(other)} has been proposed"
    elif promise.about_money and not amounts:
        now = "no money has been proposed"
    elif sums and amounts and not any(figure.size in amounts for figure in sums):
        now = f"the amount is {amounts[0]}, not {sums[0].words}"
    elif ORDER.index(promise.state) > ORDER.index(grounds.state):
        now = f"it is only {grounds.state}"
    else:
        return None
    return Caution(
        code="unapproved_promise",
        detail=f"“{text}” reads as {promise.state}, but {now}.",
        suggestion=" ".join(grounds.wordings())
        or "I've passed your request to a colleague for review.",
    )
