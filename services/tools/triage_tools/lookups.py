"""Runs a ticket's lookups in the profile's order, and leaves a receipt for each."""

import asyncio
import itertools
import time
from typing import Any

from jinja2 import UndefinedError

from triage_schemas.findings import Receipt
from triage_shared.profile.model import Lookup
from triage_shared.profile.scope import ExtendedScope, Scope
from triage_tools.caller import Caller
from triage_tools.failure import ToolFailureError
from triage_tools.results import is_absent, says_absent, storable

_ANSWERED_ATTEMPTS = 3  # A server that answers with an error is not down, so it gets few tries.


async def look_up(caller: Caller, scope: Scope, urgent: bool) -> tuple[Receipt, ...]:
    for name in scope.config.lookups:
        if (arguments := scope.arguments_for(name)) is not None:
            receipt = await _fetch(caller, scope, name, arguments, urgent)
            scope.add(receipt)
            if receipt.status == "failed":
                break
    return tuple(scope.receipts.values())


async def _fetch(
    caller: Caller, scope: Scope, name: str, arguments: dict[str, Any], urgent: bool
) -> Receipt:
    lookup, started = scope.config.lookups[name], time.monotonic()
    for attempt in itertools.count(1):
        blank = Receipt(
            id=name, tool=lookup.tool, arguments=arguments, status="not_found", attempts=attempt
        )
        try:
            return _read(scope, lookup, blank, await caller.call(lookup.tool, arguments, urgent))
        except ToolFailureError as failure:
            error, down = failure.error, failure.is_outage
        if error.kind == "refused" and says_absent(lookup, error.message):
            return blank
        if (
            urgent
            or not caller.worth_retrying(started)
            or not (down or attempt < _ANSWERED_ATTEMPTS)
        ):
            break
        await asyncio.sleep(min(0.1 * 2**attempt, 2))
    return blank.model_copy(update={"status": "failed", "error": error})


def _read(scope: Scope, lookup: Lookup, blank: Receipt, result: Any) -> Receipt:
    """Returns the receipt for a result. It holds the record unless that is absent or withheld."""
    if is_absent(lookup, result):
        return blank
    try:
        if not (
            record := lookup.record(ExtendedScope(scope, result=result))
            if lookup.record
            else result
        ):
            return blank
        receipt = blank.model_copy(update={"status": "ok", "result": storable(record)})
        scope.add(receipt)
        if lookup.expect and not lookup.expect(scope):
            return blank  # A near match does not count.
        account = scope.config.account
        if account and account.lookup == blank.id and str(account.id(scope)) in ("", "None"):
            raise ToolFailureError("bad_result", "the account has no id")
        if lookup.owner and not _is_sender(scope, str(lookup.owner(scope))):
            return blank.model_copy(update={"status": "withheld"})
    except (UndefinedError, TypeError, ValueError, ArithmeticError) as error:
        # The record may be someone else's, and only Jinja's message is sure not to quote it.
        why = error if isinstance(error, UndefinedError) else type(error).__name__
        raise ToolFailureError("bad_result", f"the result has another shape: {why}") from None
    return receipt


def _is_sender(scope: Scope, owner: str) -> bool:
    """Returns whether the sender is the owner: by account id, or by address without accounts."""
    if scope.config.account:
        return owner == scope.account_id()
    return owner.lower() == scope.ticket.message.sender
